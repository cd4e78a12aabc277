#pragma once

#include "core/compute/host_device.h"

namespace mscred::fused {

/// A chunk is eight float16 channels, the 16 bytes that one thread loads or stores with one
/// instruction. Channel counts are padded to a multiple of it.
inline constexpr int kChunkSize = 8;
/// The main loop of a GEMM advances through the k dimension in stages of this many elements.
inline constexpr int kStageDepth = 64;
inline constexpr int kChunksPerStage = kStageDepth / kChunkSize;
/// A warp group is four warps that together multiply a tile of 64 rows.
inline constexpr int kWarpGroupThreadCount = 128;
inline constexpr int kWarpGroupRowCount = 64;

inline constexpr int kRowBytes = 128;
inline constexpr int kPanelBytes = kStageDepth * kRowBytes;

/// Returns the byte offset of `chunk` of `row` in a shared-memory tile. The chunk index is XORed
/// with a function of the row, so that the same chunk of eight consecutive rows causes no bank
/// conflict.
template <int kChunksPerRow = kChunksPerStage>
MSCRED_HOST_DEVICE constexpr uint32_t getSwizzledOffset(uint32_t row, uint32_t chunk) {
    return (row * kChunksPerRow +
            (chunk ^ (row * kChunksPerRow / kChunksPerStage % kChunksPerRow))) *
           16;
}

/// The permutation of the weights' columns. Tensor cores give a thread two of every eight columns
/// of the result. The weights are permuted so that those columns form vectors of consecutive
/// channels, with all outputs of each channel. For a ConvLSTM, one thread thus holds all four gates
/// of the cells it updates.
struct ColumnPermutation {
    int columnCount;
    int outputsPerChannel;

    MSCRED_HOST_DEVICE constexpr int getChannelCount() const {
        return columnCount / outputsPerChannel;
    }
    /// Returns the number of consecutive channels in one of a thread's vectors.
    MSCRED_HOST_DEVICE constexpr int getVectorWidth() const {
        return getChannelCount() < 4 * kChunkSize ? getChannelCount() / 4 : kChunkSize;
    }
    MSCRED_HOST_DEVICE constexpr int getVectorsPerRow() const {
        return getChannelCount() / (4 * getVectorWidth());
    }

    /// `slot` is an index into one thread's columns, and `quadLane` is its lane index modulo 4.
    MSCRED_HOST_DEVICE constexpr int getOutputIndex(int slot) const {
        return slot / getVectorWidth() % outputsPerChannel;
    }
    MSCRED_HOST_DEVICE constexpr int getChannelIndex(int slot, int quadLane) const {
        return (slot / (getVectorWidth() * outputsPerChannel) * 4 + quadLane) * getVectorWidth() +
               slot % getVectorWidth();
    }
};

}  // namespace mscred::fused
