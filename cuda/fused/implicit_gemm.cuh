#pragma once

#include "cuda/fused/row_loaders.cuh"
#include "cuda/fused/row_pipeline.cuh"
#include "cuda/fused/tile_accumulators.cuh"
#include "cuda/fused/weight_ring_buffer.cuh"

// One kernel computes the forward pass and the input gradient of the convolutions:
//
//   accumulators[rows, columns] = im2col[rows, depth] * weights[depth, columns]
//
// The rows (row_loaders.cuh) and the weights (weight_ring_buffer.cuh) are prefetched into shared
// memory. The accumulators are never stored: an epilogue reads them from registers
// (tile_accumulators.cuh).

namespace mscred::fused {

struct GemmArguments {
    RowLoaderArguments rowArguments;
    const uint4* weights;
    int packedStageCount;
    int columnTileCount;
    int rowTilesPerBlock;  ///< The first `extraTileBlockCount` blocks compute one more.
    int extraTileBlockCount;
    bool canPrefetchWeights;
};

/// Accumulates the product of one tile over all stages. The loops are do-while loops because, if
/// they could run zero times, the compiler would serialise the asynchronous matrix instructions.
template <int N, typename RowLoader>
__device__ __forceinline__ void multiplyTile(float (&accumulators)[N / 2],
                                             const RowLoader& rowLoader,
                                             RowPipeline<RowLoader>& pipeline,
                                             WeightRingBuffer<N * kRowBytes>& weights) {
    beginAccumulation(accumulators);
    Fragments a[2];
    int segment = 0;
#pragma unroll 1
    do {
        const uint32_t buffer = pipeline.acquireNextBuffer();
        int stage = 0;
#pragma unroll 1
        do {
            const uint32_t b = weights.getCurrentSlotAddress();
#pragma unroll
            for (int half = 0; half < 2; ++half) {
#pragma unroll
                for (int i = 0; i < kMmaStepsPerHalfStage; ++i) {
                    loadMatrices<false>(
                        a[half][i], rowLoader.getFragmentAddress(buffer, stage,
                                                                 half * kMmaStepsPerHalfStage + i));
                }
                multiplyHalfStage<N, OperandLayout::KMajor>(accumulators, a[half], b, half);
            }
            weights.advanceStage();
        } while (++stage < rowLoader.getStagesPerSegment());
    } while (++segment < rowLoader.getSegmentCount());
    waitForAccumulators(accumulators);
}

/// Computes tiles of N columns, and passes each tile's accumulators to `epilogue`.
template <int N, typename RowLoader, typename Epilogue>
__global__ void __launch_bounds__(4 * kWarpGroupThreadCount, N <= 32 ? 2 : 1)
    computeImplicitGemm(const __grid_constant__ GemmArguments arguments,
                        const __grid_constant__ Epilogue epilogue) {
    constexpr int kStageBytes = N * kRowBytes;
    const BlockConfig& config = arguments.rowArguments.config;
    const int totalRowCount = arguments.rowArguments.im2col.rowCount;
    const int threadGroup =
        config.threadGroupCount == 1 ? 0 : makeWarpUniform(threadIdx.x / kWarpGroupThreadCount);
    const ThreadCoordinates coordinates{threadIdx.x - threadGroup * kWarpGroupThreadCount};
    // Consecutive blocks read the same rows, so that those reads hit the L2 cache.
    const int columnTile = blockIdx.x % arguments.columnTileCount;
    const int rowStride = blockDim.x / 2;
    const int rowBlock = blockIdx.x / arguments.columnTileCount;
    const auto getFirstRow = [&](int block) {
        return (block * arguments.rowTilesPerBlock + min(block, arguments.extraTileBlockCount)) *
               (config.threadsPerGroup / 2);
    };
    const int blockFirstRow = getFirstRow(rowBlock);
    const int endRow = min(getFirstRow(rowBlock + 1), totalRowCount);
    const int groupFirstRow = blockFirstRow + threadGroup * kWarpGroupRowCount;
    const int tileCount = ceilDiv(max(endRow - groupFirstRow, 0), rowStride);

    const SharedMemoryLayout sharedLayout(config, kStageBytes, threadGroup);
    WeightRingBuffer<kStageBytes> weights(
        arguments.weights + int64_t{columnTile} * arguments.packedStageCount * kStageBytes / 16,
        arguments.rowArguments.channelBlockCount * arguments.rowArguments.stagesPerChannelBlock,
        tileCount, sharedLayout.weightsAddress, config.slotCount, sharedLayout.barriersAddress);
    RowLoader rowLoader(arguments.rowArguments, coordinates, sharedLayout.zeroRowAddress,
                        sharedLayout.columnTable);
    __syncthreads();
    if (arguments.canPrefetchWeights) weights.fetchInitialStages();
    synchroniseGridDependency();
    if (!arguments.canPrefetchWeights) weights.fetchInitialStages();
    // Only the backward pass of a ConvLSTM's last step has no operands to multiply.
    const bool hasOperands = Epilogue::kOutputsPerChannel != 2 || rowLoader.getSegmentCount() > 0;
    RowPipeline pipeline(rowLoader, config, threadGroup, sharedLayout.buffersAddress,
                         {groupFirstRow, rowStride, hasOperands ? tileCount : 0});
    weights.waitForInitialStages();

    for (int row = groupFirstRow; row < endRow; row += rowStride) {
        EpilogueRunner<N, Epilogue> epilogueRunner(epilogue, coordinates.threadIndex, row,
                                                   totalRowCount, columnTile);
        TileAccumulators<N, Epilogue::kOutputsPerChannel> accumulators;
        epilogueRunner.initialiseAccumulators(accumulators);
        epilogueRunner.prefetchNextTile(rowStride);
        rowLoader.beginTile(row);
        if (hasOperands) multiplyTile<N>(accumulators.values, rowLoader, pipeline, weights);
        epilogueRunner.storeResults(accumulators);
    }
}

template <typename RowLoader, typename Epilogue>
auto selectWideGemmKernel(int columnCount) {
    if (columnCount == 32) return computeImplicitGemm<32, RowLoader, Epilogue>;
    return columnCount == 64 ? computeImplicitGemm<64, RowLoader, Epilogue>
                             : computeImplicitGemm<128, RowLoader, Epilogue>;
}

/// Returns the kernel for `plan`. Only the combinations that a plan can select are instantiated.
template <typename Epilogue>
auto selectGemmKernel(const GemmPlan& plan) {
    constexpr int kOutputsPerChannel = Epilogue::kOutputsPerChannel;
    if constexpr (kOutputsPerChannel == 1) {
        if (!plan.usesHalo)
            return selectWideGemmKernel<GatherRowLoader, Epilogue>(plan.permutation.columnCount);
    }
    if constexpr (kOutputsPerChannel != 2) {
        if (plan.im2col.chunksPerChannelBlock == 2)
            return computeImplicitGemm<getNarrowTileColumnCount(2, kOutputsPerChannel),
                                       HaloRowLoader<2>, Epilogue>;
    }
    if (plan.im2col.chunksPerChannelBlock == 4)
        return computeImplicitGemm<getNarrowTileColumnCount(4, kOutputsPerChannel),
                                   HaloRowLoader<4>, Epilogue>;
    return selectWideGemmKernel<HaloRowLoader<8>, Epilogue>(plan.permutation.columnCount);
}

struct GemmOperands {
    /// Trailing sources may have a null pointer, and are then treated as zeros.
    PlanarMatrix sources[2];
    int rowCount;
    const void* packedWeights;
    int firstStage = 0;  ///< The first stage of `packedWeights` that is multiplied.
    /// True if the preceding kernel cannot have written `packedWeights`, so that they may be loaded
    /// before synchroniseGridDependency().
    bool canPrefetchWeights = false;
};

inline RowLoaderArguments makeRowLoaderArguments(const CudaBackend& gpu, const GemmPlan& plan,
                                                 const GemmOperands& operands) {
    Im2colLayout im2col = plan.im2col;
    im2col.rowCount = operands.rowCount;
    im2col.pitch = 2 * operands.sources[0].pitch / kChunkSize;
    im2col.sourceCount =
        (operands.sources[0].data != nullptr) + (operands.sources[1].data != nullptr);
    RowLoaderArguments arguments{im2col,
                                 {operands.sources[0], operands.sources[im2col.sourceCount > 1]},
                                 selectBlockConfig(gpu, plan, im2col),
                                 im2col.getChannelBlockCount(),
                                 im2col.getStagesPerChannelBlock()};
    for (int tap = 0; tap < kMaxHaloTapCount; ++tap) {
        const int y = tap / im2col.x.tapCount;
        const int x = tap % im2col.x.tapCount;
        arguments.taps[tap] =
            y < im2col.y.tapCount
                ? Im2colIndex{y * arguments.config.linePitch + x, Im2colIndex::getTapMask(y, x)}
                : Im2colIndex{0, Im2colIndex::kPaddingBit};
    }
    return arguments;
}

template <typename Epilogue>
void launchImplicitGemm(const CudaBackend& gpu, const GemmPlan& plan, const GemmOperands& operands,
                        const Epilogue& epilogue) {
    const RowLoaderArguments rowArguments = makeRowLoaderArguments(gpu, plan, operands);
    const auto kernel = selectGemmKernel<Epilogue>(plan);
    const int threadCount =
        rowArguments.config.threadGroupCount * rowArguments.config.threadsPerGroup;
    const int rowTileCount = ceilDiv(operands.rowCount, rowArguments.config.threadsPerGroup / 2);
    const int rowBlockCount = std::clamp(
        getResidentBlockCount(gpu, kernel, threadCount, rowArguments.config.sharedBytes) /
            plan.columnTileCount,
        1, ceilDiv(rowTileCount, rowArguments.config.threadGroupCount));
    const auto* packedWeights = static_cast<const std::byte*>(operands.packedWeights);
    const GemmArguments arguments{.rowArguments = rowArguments,
                                  .weights = reinterpret_cast<const uint4*>(
                                      packedWeights + operands.firstStage * plan.getStageBytes()),
                                  .packedStageCount = plan.im2col.getStageCount(),
                                  .columnTileCount = plan.columnTileCount,
                                  .rowTilesPerBlock = rowTileCount / rowBlockCount,
                                  .extraTileBlockCount = rowTileCount % rowBlockCount,
                                  .canPrefetchWeights = operands.canPrefetchWeights};
    launchKernel(gpu, kernel, rowBlockCount * plan.columnTileCount, threadCount,
                 rowArguments.config.sharedBytes, arguments, epilogue);
}

}  // namespace mscred::fused
