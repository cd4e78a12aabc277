// Access policies, which define how a SIMD vector maps to the channels of matrix rows. Each loop is
// written once as a template over the policy.

/// Accesses kLaneCount consecutive floats of one row.
struct FullVectorAccess {
    static constexpr int kRowCount = 1;
    static constexpr int kChannelCount = kLaneCount;

    HWY_INLINE FullVectorAccess limitToRows(int64_t /*remainingRowCount*/) const { return *this; }
    HWY_INLINE Vec getLaneChannels() const { return hn::Iota(kFullTag, 0); }
    HWY_INLINE FloatVector readVector(const float* source, ptrdiff_t /*pitch*/ = 0) const {
        return {loadVector(source)};
    }
    HWY_INLINE void writeVector(FloatVector value, float* destination,
                                ptrdiff_t /*pitch*/ = 0) const {
        storeVector(value.v, destination);
    }
};

/// Accesses the first `elementCount` floats of one row and no memory beyond them. The remaining
/// lanes read as zero.
struct MaskedVectorAccess : FullVectorAccess {
    HWY_INLINE explicit MaskedVectorAccess(int elementCount)
        : elementCount_(elementCount), mask_(hn::FirstN(kFullTag, elementCount)) {}

    HWY_INLINE MaskedVectorAccess limitToRows(int64_t /*remainingRowCount*/) const { return *this; }
    HWY_INLINE FloatVector readVector(const float* source, ptrdiff_t /*pitch*/ = 0) const {
        if constexpr (kHasMaskedMemory) return {hn::MaskedLoad(mask_, kFullTag, source)};
        float lanes[kLaneCount] = {};
        std::copy_n(source, elementCount_, lanes);
        return {loadVector(lanes)};
    }
    HWY_INLINE void writeVector(FloatVector value, float* destination,
                                ptrdiff_t /*pitch*/ = 0) const {
        if constexpr (kHasMaskedMemory)
            return hn::BlendedStore(value.v, mask_, kFullTag, destination);
        float lanes[kLaneCount];
        storeVector(value.v, lanes);
        std::copy_n(lanes, elementCount_, destination);
    }

private:
    static constexpr bool kHasMaskedMemory = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2;
    int elementCount_;
    hn::Mask<FullTag> mask_;
};

#if HWY_TARGET == HWY_AVX3
/// Accesses two rows, one in each half of the vector. A final unpaired row fills both halves, so
/// that all rows execute the same instructions.
struct RowPairAccess {
    static constexpr int kRowCount = 2;
    static constexpr int kChannelCount = kNarrowLaneCount;

    HWY_INLINE RowPairAccess limitToRows(int64_t remainingRowCount) const {
        return {remainingRowCount > 1 ? 1 : 0};
    }
    HWY_INLINE Vec getLaneChannels() const {
        return hn::Combine(kFullTag, hn::Iota(NarrowTag(), 0), hn::Iota(NarrowTag(), 0));
    }
    HWY_INLINE FloatVector readVector(const float* source, ptrdiff_t pitch) const {
        return {hn::Combine(kFullTag, hn::LoadU(NarrowTag(), source + secondRowOffset * pitch),
                            hn::LoadU(NarrowTag(), source))};
    }
    HWY_INLINE void writeVector(FloatVector value, float* destination, ptrdiff_t pitch) const {
        hn::StoreU(hn::LowerHalf(NarrowTag(), value.v), NarrowTag(), destination);
        hn::StoreU(hn::UpperHalf(NarrowTag(), value.v), NarrowTag(),
                   destination + secondRowOffset * pitch);
    }

    ptrdiff_t secondRowOffset = 1;
};
#else
using RowPairAccess = FullVectorAccess;
#endif

/// Calls visit(access, offset) for each vector of `elementCount` consecutive floats.
template <typename Visit>
HWY_INLINE void forEachVector(int64_t elementCount, const Visit& visit) {
    int64_t offset = 0;
    for (; offset + kLaneCount <= elementCount; offset += kLaneCount)
        visit(FullVectorAccess(), offset);
    if (offset < elementCount) visit(MaskedVectorAccess(elementCount - offset), offset);
}

/// Calls visit(access, row, channel) for each vector of a [rowCount, channelCount] matrix. Rows are
/// often no longer than one vector, so those cases have specialised loops.
template <typename Visit>
HWY_INLINE void forEachVector(int64_t rowCount, int channelCount, const Visit& visit) {
    const auto visitStrip = [&](auto access, int channel) {
        for (int64_t row = 0; row < rowCount; row += access.kRowCount) {
            visit(access.limitToRows(rowCount - row), row, channel);
        }
    };
    if (channelCount == kNarrowLaneCount) return visitStrip(RowPairAccess(), 0);
    const int fullVectorChannelCount = channelCount / kLaneCount * kLaneCount;
    for (int64_t row = 0; fullVectorChannelCount > 0 && row < rowCount; ++row) {
        for (int channel = 0; channel < fullVectorChannelCount; channel += kLaneCount)
            visit(FullVectorAccess(), row, channel);
    }
    if (fullVectorChannelCount < channelCount)
        visitStrip(MaskedVectorAccess(channelCount - fullVectorChannelCount),
                   fullVectorChannelCount);
}
