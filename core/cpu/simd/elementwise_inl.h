// Element-wise loops and reductions.

HWY_FLATTEN void storeRows(ConstMatrixView source, MatrixView destination, int64_t rowCount,
                           int channelCount, const Epilogue& epilogue) {
    const Epilogue localEpilogue = epilogue;  // The stores below cannot alias this local copy.
    if (!localEpilogue.hasSelu && localEpilogue.seluDerivativeChannelCount == 0 &&
        !localEpilogue.accumulate) {
        return forEachVector(rowCount, channelCount, [=](auto access, int64_t row, int c) {
            access.writeVector(access.readVector(source.getRow(row) + c, source.pitch),
                               destination.getRow(row) + c, destination.pitch);
        });
    }
    forEachVector(rowCount, channelCount, [=](auto access, int64_t row, int c) {
        FloatVector value = access.readVector(source.getRow(row) + c, source.pitch);
        if (localEpilogue.hasSelu) value = computeSelu<VectorMath>(value);
        if (c < localEpilogue.seluDerivativeChannelCount) {
            const FloatVector output = access.readVector(localEpilogue.seluOutputs.getRow(row) + c,
                                                         localEpilogue.seluOutputs.pitch);
            const FloatVector remainingChannels =
                VectorMath::splat(localEpilogue.seluDerivativeChannelCount - c) -
                FloatVector{access.getLaneChannels()};
            value = VectorMath::selectIfPositive(
                remainingChannels, value * computeSeluDerivative<VectorMath>(output), value);
        }
        if (localEpilogue.accumulate)
            value = value + access.readVector(destination.getRow(row) + c, destination.pitch);
        access.writeVector(value, destination.getRow(row) + c, destination.pitch);
    });
}

void padRows(ConstMatrixView source, MatrixView destination, int64_t rowCount, int channelCount) {
    if (destination.pitch > channelCount)
        std::fill_n(destination.data, rowCount * destination.pitch, 0.0F);
    storeRows(source, destination, rowCount, channelCount, {});
}

HWY_FLATTEN float computeDotProduct(const float* a, const float* b, int64_t elementCount) {
    constexpr int kAccumulatorCount = 4;
    constexpr int kStride = kAccumulatorCount * kLaneCount;
    // Attention exponentiates these dot products, which amplifies their rounding error, so the
    // partial sums of the segments are accumulated in double precision.
    constexpr int64_t kSegmentLength = 32 * kStride;
    double total = 0;
    for (int64_t i = 0; i < elementCount;) {
        const int64_t end = std::min(i + kSegmentLength, elementCount);
        Vec sums[kAccumulatorCount] = {hn::Zero(kFullTag), hn::Zero(kFullTag), hn::Zero(kFullTag),
                                       hn::Zero(kFullTag)};
        for (; i + kStride <= end; i += kStride) {
#pragma GCC unroll 4
            for (int k = 0; k < kAccumulatorCount; ++k) {
                sums[k] = hn::MulAdd(loadVector(a + i + k * kLaneCount),
                                     loadVector(b + i + k * kLaneCount), sums[k]);
            }
        }
        forEachVector(end - i, [&](auto access, int64_t offset) {
            sums[0] = hn::MulAdd(access.readVector(a + i + offset).v,
                                 access.readVector(b + i + offset).v, sums[0]);
        });
        i = end;
        const Vec sum = hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3]));
        total += hn::GetLane(hn::SumOfLanes(kFullTag, sum));
    }
    return static_cast<float>(total);
}

HWY_FLATTEN void computeWeightedSum(const float* const* terms, const float* weights, int termCount,
                                    float* sum, int64_t elementCount) {
    forEachVector(elementCount, [=](auto access, int64_t offset) {
        Vec value = hn::Zero(kFullTag);
        for (int k = 0; k < termCount; ++k) {
            value = hn::MulAdd(access.readVector(terms[k] + offset).v,
                               hn::Set(kFullTag, weights[k]), value);
        }
        access.writeVector({value}, sum + offset);
    });
}

HWY_FLATTEN void applyAdamStep(const AdamStep& step, const float* gradients, float* weights,
                               float* firstMoments, float* secondMoments, int64_t elementCount) {
    forEachVector(elementCount, [=](auto access, int64_t offset) {
        FloatVector weight = access.readVector(weights + offset);
        FloatVector firstMoment = access.readVector(firstMoments + offset);
        FloatVector secondMoment = access.readVector(secondMoments + offset);
        applyAdamUpdate<VectorMath>(step, access.readVector(gradients + offset), weight,
                                    firstMoment, secondMoment);
        access.writeVector(weight, weights + offset);
        access.writeVector(firstMoment, firstMoments + offset);
        access.writeVector(secondMoment, secondMoments + offset);
    });
}
