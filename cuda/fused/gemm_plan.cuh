#pragma once

#include "cuda/fused/im2col_layout.h"
#include "cuda/fused/launch.cuh"
#include "cuda/fused/planar_matrix.cuh"

namespace mscred::fused {

/// The maximum number of taps that HaloRowLoader supports.
inline constexpr int kMaxHaloTapCount = 16;
inline constexpr int kMaxBufferCount = 4;

/// The address from which HaloRowLoader reads one channel chunk of every pixel. `pixelCount` is 0
/// for a chunk of padding or of an absent source.
struct alignas(16) HaloColumn {
    const __half* data;
    Half2Offset pitch;
    uint32_t pixelCount;
};

/// Returns the number of columns in a tile if a channel block has fewer than eight chunks. Those
/// kernels are compiled for only this tile width.
constexpr int getNarrowTileColumnCount(int chunksPerChannelBlock, int outputsPerChannel) {
    if (chunksPerChannelBlock == 2 || outputsPerChannel == 1) return 32;
    return outputsPerChannel == 2 ? 16 : 64;
}

/// The tiling of one implicit GEMM. It affects the speed but not the result, which is bit-identical
/// because every dot product accumulates the stages in the same order.
struct GemmPlan {
    /// The result of the GEMM has `outputsPerChannel` * `channelCount` columns.
    GemmPlan(const CudaBackend& gpu, const Im2colLayout& untrimmedLayout, int outputsPerChannel,
             int channelCount);

    /// The packed weights are [column tiles, stages, columns, kStageDepth], which is their layout
    /// in shared memory. Space for a bias [outputsPerChannel, channels] follows them.
    size_t getStageBytes() const {
        return static_cast<size_t>(permutation.columnCount) * kRowBytes;
    }
    size_t getBiasOffset() const {
        return getStageBytes() * im2col.getStageCount() * columnTileCount;
    }
    const __half* getBias(const void* packedWeights) const {
        return reinterpret_cast<const __half*>(static_cast<const char*>(packedWeights) +
                                               getBiasOffset());
    }
    size_t getPackedBytes() const {
        return getBiasOffset() + roundUp(sizeof(__half) * permutation.columnCount * columnTileCount,
                                         kBufferAlignment);
    }

    Im2colLayout im2col;
    /// Whether the grid equals the source's, so that each tap has a constant pixel offset.
    bool usesHalo;
    ColumnPermutation permutation;
    int columnTileCount;
};

/// The division of a block's threads and shared memory. Shared memory holds, in order: the weight
/// slots, each thread group's row buffers, a row of zeros, the slots' barriers, and the column
/// table.
struct BlockConfig {
    /// Each thread group computes its own rows. There are several only if the weights are resident.
    int threadGroupCount;
    /// Two threads for each row of a tile.
    int threadsPerGroup;
    /// A slot holds one stage of weights. If every stage has a slot, the weights are resident.
    int slotCount;
    /// The number of row buffers of each thread group.
    int bufferCount;
    /// Further shared memory for each thread group, after its row buffers.
    int extraBytes = 0;

    int bufferBytes = 0;
    /// A tile with its halo is one contiguous span of pixels, or one per kernel row on a wide map.
    int spanCount = 0;
    int spanRowCount = 0;
    int linePitch = 0;  ///< The number of buffer rows between vertically adjacent pixels.
    int bytesPerGroup = 0;
    size_t sharedBytes = 0;

    /// Sets `bytesPerGroup` and `sharedBytes` from the other members.
    void computeSharedBytes(size_t stageBytes, size_t columnTableBytes) {
        bytesPerGroup = bufferCount * bufferBytes + extraBytes;
        sharedBytes = slotCount * stageBytes +
                      static_cast<size_t>(threadGroupCount) * bytesPerGroup + kRowBytes +
                      roundUp(slotCount, 2) * sizeof(uint64_t) + columnTableBytes;
    }
};

/// Returns `config` with the members from `bufferBytes` onwards computed from the preceding ones.
BlockConfig computeBlockLayout(const GemmPlan& plan, const Im2colLayout& im2col,
                               BlockConfig config);

/// `im2col` is the plan's layout, except that it may have another row count or fewer sources.
BlockConfig selectBlockConfig(const CudaBackend& gpu, const GemmPlan& plan,
                              const Im2colLayout& im2col);

}  // namespace mscred::fused
