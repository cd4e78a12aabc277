#include "cuda/fused/gemm_plan.cuh"

#include <algorithm>
#include <bit>

namespace mscred::fused {
namespace {

bool canUseHalo(const Im2colLayout& im2col) {
    return im2col.stride == 1 && im2col.y.gridSize.value == im2col.y.sourceSize &&
           im2col.x.gridSize.value == im2col.x.sourceSize && im2col.y.tapCount <= 3 &&
           im2col.getTapCount() <= kMaxHaloTapCount;
}

/// Returns the mean number of 64-row tiles for each multiprocessor.
double computeTilesPerMultiprocessor(const CudaBackend& gpu, const Im2colLayout& im2col,
                                     int columnTileCount) {
    return static_cast<double>(columnTileCount) * ceilDiv(im2col.rowCount, kWarpGroupRowCount) /
           gpu.getDevice().multiprocessorCount;
}

}  // namespace

GemmPlan::GemmPlan(const CudaBackend& gpu, const Im2colLayout& untrimmedLayout,
                   int outputsPerChannel, int channelCount)
    : im2col(untrimmedLayout.removePaddingTaps()),
      usesHalo(canUseHalo(im2col)),
      permutation{128, outputsPerChannel} {
    const auto countColumnTiles = [&] {
        return ceilDiv(channelCount, permutation.getChannelCount());
    };
    if (usesHalo) {
        const auto chunkCount = static_cast<unsigned>(im2col.sourceCount * im2col.chunksPerPixel);
        im2col.chunksPerChannelBlock =
            std::clamp(static_cast<int>(std::bit_ceil(chunkCount)), 2, kChunksPerStage);
    }
    if (usesHalo && im2col.chunksPerChannelBlock < kChunksPerStage) {
        permutation.columnCount =
            getNarrowTileColumnCount(im2col.chunksPerChannelBlock, outputsPerChannel);
    } else {
        // Wide tiles reuse each row most, but a small GEMM needs narrow ones to occupy the device.
        while (permutation.columnCount > 32 &&
               (permutation.getChannelCount() >= 2 * channelCount ||
                computeTilesPerMultiprocessor(gpu, im2col, countColumnTiles()) < 0.75)) {
            permutation.columnCount /= 2;
        }
    }
    columnTileCount = countColumnTiles();
}

BlockConfig computeBlockLayout(const GemmPlan& plan, const Im2colLayout& im2col,
                               BlockConfig config) {
    const int rowCount = config.threadsPerGroup / 2;
    size_t tableBytes = 0;
    if (plan.usesHalo) {
        const int rowsPerSpan = rowCount + im2col.x.tapCount - 1;
        const bool hasSeparateSpans = im2col.x.sourceSize > roundUp(rowsPerSpan, 8);
        config.linePitch = hasSeparateSpans ? roundUp(rowsPerSpan, 8) : im2col.x.sourceSize;
        const int bufferRowCount = rowsPerSpan + (im2col.y.tapCount - 1) * config.linePitch;
        config.spanCount = hasSeparateSpans ? im2col.y.tapCount : 1;
        config.spanRowCount = hasSeparateSpans ? rowsPerSpan : bufferRowCount;
        config.bufferBytes = roundUp(bufferRowCount * im2col.chunksPerChannelBlock * 16, kRowBytes);
        tableBytes =
            sizeof(HaloColumn) * im2col.getChannelBlockCount() * im2col.chunksPerChannelBlock;
    } else {
        config.bufferBytes = rowCount * kRowBytes;
        tableBytes = sizeof(Im2colIndex) * im2col.getStageCount() * kChunksPerStage;
    }
    config.computeSharedBytes(plan.getStageBytes(), tableBytes);
    return config;
}

BlockConfig selectBlockConfig(const CudaBackend& gpu, const GemmPlan& plan,
                              const Im2colLayout& im2col) {
    constexpr size_t kWeightRingBytes = 64 << 10;
    const size_t maxSharedBytes = getMaxDynamicSharedBytes(gpu);
    const int stageCount = im2col.getStageCount();
    const double tilesPerMultiprocessor =
        computeTilesPerMultiprocessor(gpu, im2col, plan.columnTileCount);
    const int warpGroupCount =
        tilesPerMultiprocessor >= 8 ? 4 : (tilesPerMultiprocessor >= 2 ? 2 : 1);
    // Rows are prefetched further ahead if no other warp group can hide the memory latency.
    const int prefetchStageCount = warpGroupCount == 1 ? 8 : 4;
    const int maxBufferCount = std::min(
        1 + ceilDiv(prefetchStageCount, plan.usesHalo ? im2col.getStagesPerChannelBlock() : 1),
        kMaxBufferCount);

    // In the fastest configuration the weights are resident in shared memory, and four independent
    // warp groups keep the tensor cores busy. A small GEMM uses less shared memory, so that blocks
    // of other queues can run on the same multiprocessor.
    if (stageCount * plan.getStageBytes() <= (warpGroupCount == 4 ? 2 : 1) * kWeightRingBytes) {
        for (int bufferCount = maxBufferCount; bufferCount >= 2; --bufferCount) {
            const BlockConfig config = computeBlockLayout(
                plan, im2col, {warpGroupCount, kWarpGroupThreadCount, stageCount, bufferCount});
            if (config.sharedBytes <= maxSharedBytes) return config;
        }
    }
    // Otherwise the weights are streamed, and two warp groups share each stage of them. Half of the
    // shared memory is tried first, so that a second block can multiply while the first runs its
    // epilogue.
    const int threadCount = std::min(warpGroupCount, 2) * kWarpGroupThreadCount;
    const int maxSlotCount =
        std::min(stageCount, static_cast<int>(kWeightRingBytes / plan.getStageBytes()));
    for (const size_t sharedBytesBudget : {maxSharedBytes / 2, maxSharedBytes}) {
        for (int bufferCount = maxBufferCount; bufferCount >= 2; --bufferCount) {
            const int minSlotCount = std::min(stageCount, bufferCount > 2 ? 4 : 3);
            for (int slotCount = maxSlotCount; slotCount >= minSlotCount; --slotCount) {
                const BlockConfig config =
                    computeBlockLayout(plan, im2col, {1, threadCount, slotCount, bufferCount});
                if (config.sharedBytes <= sharedBytesBudget) return config;
            }
        }
    }
    return computeBlockLayout(plan, im2col, {1, kWarpGroupThreadCount, std::min(stageCount, 2), 2});
}

}  // namespace mscred::fused
