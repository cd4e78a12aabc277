#pragma once

#include <algorithm>

#include "cuda/fused/tiling.h"

namespace mscred::fused {

/// One thread's accumulators of a tile with N columns. They are accessed as output vectors, each of
/// which holds all kOutputsPerChannel outputs of kVectorWidth consecutive channels of one row.
template <int N, int kOutputsPerChannel>
struct TileAccumulators {
    static constexpr ColumnPermutation kPermutation{N, kOutputsPerChannel};
    static constexpr int kVectorWidth = kPermutation.getVectorWidth();
    static constexpr int kVectorsPerRow = kPermutation.getVectorsPerRow();
    static constexpr int kChannelCount = kPermutation.getChannelCount();
    static constexpr int kVectorCount = 2 * kVectorsPerRow;
    using OutputVector = float[kOutputsPerChannel][kVectorWidth];

    /// These return the row and first channel of an output vector within the tile.
    __device__ static int getRowIndex(uint32_t threadIndex, int vectorIndex) {
        return threadIndex / 32 * 16 + threadIndex % 32 / 4 + vectorIndex / kVectorsPerRow * 8;
    }
    __device__ static int getChannelIndex(uint32_t threadIndex, int vectorIndex) {
        return ColumnPermutation{N, kOutputsPerChannel}.getChannelIndex(
            vectorIndex % kVectorsPerRow * kOutputsPerChannel * kVectorWidth, threadIndex % 4);
    }

    __device__ void setVector(int vectorIndex, const OutputVector& source) {
#pragma unroll
        for (int i = 0; i < kOutputsPerChannel * kVectorWidth; ++i)
            values[getRegisterIndex(vectorIndex, i)] = source[i / kVectorWidth][i % kVectorWidth];
    }

    __device__ void getVector(int vectorIndex, OutputVector& destination) const {
#pragma unroll
        for (int i = 0; i < kOutputsPerChannel * kVectorWidth; ++i)
            destination[i / kVectorWidth][i % kVectorWidth] =
                values[getRegisterIndex(vectorIndex, i)];
    }

    float values[N / 2];

private:
    __device__ static int getRegisterIndex(int vectorIndex, int i) {
        const int slot = vectorIndex % kVectorsPerRow * kOutputsPerChannel * kVectorWidth + i;
        return slot / 2 * 4 + vectorIndex / kVectorsPerRow * 2 + slot % 2;
    }
};

/// Applies an Epilogue to each output vector of a tile. An Epilogue has these members:
///
/// - kOutputsPerChannel is the number of results for each channel, such as four gates.
/// - initialiseAccumulators(row, channel, vector) may replace the initial zeros before the product.
/// - prefetchInitialSums(row, channel) may prefetch what initialiseAccumulators() will read.
/// - loadOperands<kVectorWidth>(row, channel) returns all other inputs of storeResults().
/// - storeResults(operands, row, channel, vector) computes and writes the results.
///
/// Because loads are separate from stores, those of several vectors can be in flight at once.
template <int N, typename Epilogue>
class EpilogueRunner {
public:
    using Accumulators = TileAccumulators<N, Epilogue::kOutputsPerChannel>;

    __device__ EpilogueRunner(const Epilogue& epilogue, uint32_t threadIndex, int firstRow,
                              int rowCount, int columnTile)
        : epilogue_(epilogue),
          threadIndex_(threadIndex),
          firstRow_(firstRow),
          rowCount_(rowCount),
          firstChannel_(columnTile * Accumulators::kChannelCount) {}

    __device__ void initialiseAccumulators(Accumulators& accumulators) {
        if constexpr (kPrefetchesOperands) loadOperandBatch(0);
#pragma unroll
        for (int i = 0; i < Accumulators::kVectorCount; ++i) {
            typename Accumulators::OutputVector outputVector = {};
            epilogue_.initialiseAccumulators(getClampedRowIndex(i), getChannelIndex(i),
                                             outputVector);
            accumulators.setVector(i, outputVector);
        }
    }

    /// Prefetches for the tile that starts `rowStride` rows after this one.
    __device__ void prefetchNextTile(int rowStride) const {
#pragma unroll
        for (int i = 0; i < Accumulators::kVectorCount; ++i) {
            epilogue_.prefetchInitialSums(min(getRowIndex(i) + rowStride, rowCount_ - 1),
                                          getChannelIndex(i));
        }
    }

    __device__ void storeResults(const Accumulators& accumulators) {
#pragma unroll
        for (int i = 0; i < Accumulators::kVectorCount; ++i) {
            if (!kPrefetchesOperands && i % kLoadBatchSize == 0) loadOperandBatch(i);
            typename Accumulators::OutputVector outputVector;
            accumulators.getVector(i, outputVector);
            if (getRowIndex(i) < rowCount_)
                epilogue_.storeResults(operands_[i % kLoadBatchSize], getRowIndex(i),
                                       getChannelIndex(i), outputVector);
        }
    }

private:
    using Operands =
        decltype(std::declval<Epilogue>().template loadOperands<Accumulators::kVectorWidth>(0, 0));
    /// The register budget for operands, in addition to the accumulators. Operands of at most 32
    /// bytes in total are loaded before the product, and stay in registers during it.
    static constexpr int kOperandRegisterBytes = N == 64 ? 256 : (N == 128 ? 128 : 64);
    static constexpr int kLoadBatchSize =
        std::min<int>(kOperandRegisterBytes / sizeof(Operands), Accumulators::kVectorCount);
    static constexpr bool kPrefetchesOperands = Accumulators::kVectorCount * sizeof(Operands) <= 32;

    __device__ int getRowIndex(int vectorIndex) const {
        return firstRow_ + Accumulators::getRowIndex(threadIndex_, vectorIndex);
    }
    __device__ int getClampedRowIndex(int vectorIndex) const {
        return min(getRowIndex(vectorIndex), rowCount_ - 1);
    }
    __device__ int getChannelIndex(int vectorIndex) const {
        return firstChannel_ + Accumulators::getChannelIndex(threadIndex_, vectorIndex);
    }

    __device__ void loadOperandBatch(int firstVector) {
#pragma unroll
        for (int i = 0; i < kLoadBatchSize; ++i) {
            operands_[i] = epilogue_.template loadOperands<Accumulators::kVectorWidth>(
                getClampedRowIndex(firstVector + i), getChannelIndex(firstVector + i));
        }
    }

    const Epilogue& epilogue_;
    uint32_t threadIndex_;
    int firstRow_;
    int rowCount_;
    int firstChannel_;
    Operands operands_[kLoadBatchSize];
};

/// No-op implementations of the optional members of an Epilogue.
struct EpilogueDefaults {
    struct NoOperands {};

    __device__ void initialiseAccumulators(int /*row*/, int /*channel*/, auto& /*vector*/) const {}
    __device__ void prefetchInitialSums(int /*row*/, int /*channel*/) const {}
    template <int kVectorWidth>
    __device__ NoOperands loadOperands(int /*row*/, int /*channel*/) const {
        return {};
    }
};

}  // namespace mscred::fused
