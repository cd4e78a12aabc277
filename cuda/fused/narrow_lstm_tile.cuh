#pragma once

#include "cuda/fused/lstm_epilogues.cuh"
#include "cuda/fused/row_loaders.cuh"

// One step of one tile of a ConvLSTM with 8, 16 or 32 channels, for the kernels that run all steps
// of a sequence. The frame, the previous hidden state and all weights are in shared memory.

namespace mscred::fused {

inline constexpr int kLstmTapCount = kLstmKernelSize * kLstmKernelSize;

/// Returns whether the forward layout `im2col` of a ConvLSTM has the form that this file requires:
/// all four taps, and one channel block that holds both sources without padding.
inline bool isNarrowLstm(const Im2colLayout& im2col) {
    return im2col.getTapCount() == kLstmTapCount &&
           im2col.chunksPerChannelBlock == 2 * im2col.chunksPerPixel;
}

/// The addresses that one lane passes to ldmatrix for each tap of a tile. A tap has the frame's
/// channels and then the hidden state's. With eight channels each, both are in the same fragment.
template <int kChunkCount>
struct TapAddressTable {
    /// `rowMask` is the Im2colIndex::mask of this lane's row.
    __device__ static bool isTapInBounds(int tap, uint32_t rowMask) {
        return (Im2colIndex::getTapMask(tap / kLstmKernelSize, tap % kLstmKernelSize) & ~rowMask) ==
               0;
    }

    /// Returns the chunk of the row whose offset this lane must store in the arrays below.
    __device__ int getFirstChunk() const { return fragmentHalf % kChunkCount; }

    __device__ uint32_t getFragmentAddress(uint32_t frameAddress, uint32_t hiddenAddress,
                                           bool hasHidden, int fragment) const {
        const int tap = fragment / kChunkCount;
        const int chunk = 2 * (fragment % kChunkCount);
        const bool isHidden = chunk + (kChunkCount == 1 ? fragmentHalf : 0) >= kChunkCount;
        const uint32_t sharedAddress = (isHidden ? hiddenAddress : frameAddress) +
                                       (isHidden ? hiddenOffsets[tap] : frameOffsets[tap]);
        const bool hasValue = isInBounds[tap] && (hasHidden || !isHidden);
        return (hasValue ? sharedAddress : zeroRowAddress | sharedAddress % kRowBytes) ^
               (chunk % kChunkCount * 16);
    }

    uint32_t zeroRowAddress;
    uint32_t fragmentHalf;
    bool isInBounds[kLstmTapCount];
    uint32_t frameOffsets[kLstmTapCount];
    uint32_t hiddenOffsets[kLstmTapCount];
};

/// One thread's gate pre-activations, for kVectorWidth channels of each of two rows.
template <int kChunkCount>
class NarrowLstmTile {
public:
    static constexpr int kChannelCount = kChunkCount * kChunkSize;
    static constexpr int N = kGateCount * kChannelCount;
    static constexpr int kStageBytes = N * kRowBytes;
    static constexpr int kStageCount = 2 * kLstmTapCount * kChannelCount / kStageDepth;
    using Accumulators = TileAccumulators<N, kGateCount>;
    using StateVector = HalfVector<Accumulators::kVectorWidth>;

    /// Must follow synchroniseGridDependency(), because it may read `bias`.
    __device__ NarrowLstmTile(const __half* bias, uint32_t weightsAddress, uint32_t threadIndex)
        : channel_(Accumulators::getChannelIndex(threadIndex, 0)),
          bias_(bias),
          weightsAddress_(weightsAddress) {
        if constexpr (kKeepsBiasInRegisters) loadBias();
    }

    /// Returns the first channel of this thread's vectors.
    __device__ int getChannel() const { return channel_; }

    /// Computes the pre-activations of `step`. Step 0 does not read `hiddenAddress`.
    __device__ void computeGateSums(int step, const TapAddressTable<kChunkCount>& taps,
                                    uint32_t frameAddress, uint32_t hiddenAddress) {
        if constexpr (!kKeepsBiasInRegisters) loadBias();
#pragma unroll
        for (int i = 0; i < Accumulators::kVectorCount; ++i)
            accumulators_.setVector(i, biasVector_);
        if (step == 0) {
            accumulateProduct<false>(taps, frameAddress, 0);
        } else {
            accumulateProduct<true>(taps, frameAddress, hiddenAddress);
        }
    }

    /// Updates the cell states of one vector, and returns its hidden states.
    __device__ StateVector updateStates(int vectorIndex, StateVector& cells) const {
        typename Accumulators::OutputVector gateSums;
        accumulators_.getVector(vectorIndex, gateSums);
        return updateCells(gateSums, cells);
    }

private:
    /// With 32 channels, the accumulators leave too few registers for the bias.
    static constexpr bool kKeepsBiasInRegisters = kChunkCount < 4;
    /// The number of half stages by which the loads of fragments precede their product. This hides
    /// the latency of ldmatrix, which is long while other warps evaluate their activations.
    static constexpr int kLookAheadCount = 2;

    __device__ void loadBias() { loadGates(bias_, channel_ / 2, kChannelCount / 2, biasVector_); }

    template <bool kHasHidden>
    __device__ __forceinline__ void accumulateProduct(const TapAddressTable<kChunkCount>& taps,
                                                      uint32_t frameAddress,
                                                      uint32_t hiddenAddress) {
        // With 32 channels, every second half stage has only hidden state.
        constexpr int kStride = !kHasHidden && kChunkCount == 4 ? 2 : 1;
        constexpr int kHalfStageCount = 2 * kStageCount / kStride;
        beginAccumulation(accumulators_.values);
        Fragments a[kHalfStageCount];
#pragma unroll
        for (int i = 0; i < kHalfStageCount + kLookAheadCount; ++i) {
#pragma unroll
            for (int j = 0; i < kHalfStageCount && j < kMmaStepsPerHalfStage; ++j) {
                loadMatrices<false>(
                    a[i][j], taps.getFragmentAddress(frameAddress, hiddenAddress, kHasHidden,
                                                     i * kStride * kMmaStepsPerHalfStage + j));
            }
            if (i < kLookAheadCount) continue;
            const int half = (i - kLookAheadCount) * kStride;
            multiplyHalfStage<N, OperandLayout::KMajor>(
                accumulators_.values, a[i - kLookAheadCount],
                weightsAddress_ + half / 2 * kStageBytes, half % 2);
        }
        waitForAccumulators(accumulators_.values);
    }

    int channel_;
    const __half* bias_;
    uint32_t weightsAddress_;
    typename Accumulators::OutputVector biasVector_;
    Accumulators accumulators_;
};

}  // namespace mscred::fused
