#include <algorithm>

#include "cuda/fused/tensor_core.cuh"
#include "cuda/fused/weight_gradient.cuh"

namespace mscred::fused {
namespace {

constexpr int kGradientSlotCount = 3;

struct GradientArguments {
    Im2colLayout im2col;
    WeightShape weightShape;
    const uint4* sources[2];
    PlanarMatrix convOutput;
    int lagRowCount;
    int stagesPerSplit;
    int weightCount;
    float* partialGradients;  // [splitCount, weightCount]
};

/// Loads the operands of one block's tile of the transposed weight gradient. The tile has a warp
/// group for each combination of 64 channels of convOutput and N columns of the im2col matrix.
template <int kColumnGroupCount, int kDepthGroupCount, int N>
struct GradientTileLoader {
    static constexpr int kThreadCount =
        kColumnGroupCount * kDepthGroupCount * kWarpGroupThreadCount;
    static constexpr int kDepthPanelCount = kDepthGroupCount * N / 64;
    /// A slot holds 64 pixels: first the panels of convOutput, then those of the im2col matrix.
    static constexpr int kSlotBytes = (kColumnGroupCount + kDepthPanelCount) * kPanelBytes;

    /// Eight threads copy the eight chunks of a 128-byte row. Each always copies the same columns.
    __device__ explicit GradientTileLoader(const GradientArguments& arguments)
        : arguments(arguments) {
        const int chunk = threadIdx.x % kChunksPerStage;
        for (int group = 0; group < kColumnGroupCount; ++group) {
            const int channel =
                ((blockIdx.y * kColumnGroupCount + group) * kChunksPerStage + chunk) * kChunkSize;
            // Padding reads channel 0, which is harmless because its results are never stored.
            convOutput[group] = arguments.convOutput.getAddress(
                0, arguments.weightShape.getColumnIndex(channel) < 0 ? 0 : channel);
        }
        for (int panel = 0; panel < kDepthPanelCount; ++panel) {
            const Im2colIndex column = arguments.im2col.getColumnIndex(
                (blockIdx.x * kDepthPanelCount + panel) * kChunksPerStage + chunk);
            const bool isSecondSource = (column.mask & Im2colIndex::kSecondSourceBit) != 0;
            convInput[panel] =
                (isSecondSource ? arguments.sources[1] : arguments.sources[0]) + column.offset;
            columnMasks[panel] = column.mask;
        }
    }

    __device__ void fetchStage(int firstRow, uint32_t slotAddress) const {
        constexpr int kRowsPerIteration = kThreadCount / kChunksPerStage;
        const int threadRow = threadIdx.x / kChunksPerStage;
        slotAddress += getSwizzledOffset(threadRow, threadIdx.x % kChunksPerStage);
#pragma unroll
        for (int rowOffset = 0; rowOffset < kStageDepth; rowOffset += kRowsPerIteration) {
            const int row = firstRow + threadRow + rowOffset;
            const uint32_t destination = slotAddress + rowOffset * kRowBytes;
#pragma unroll
            for (int group = 0; group < kColumnGroupCount; ++group) {
                copyChunkAsync<false>(
                    destination + group * kPanelBytes,
                    addOffset(convOutput[group], row * arguments.convOutput.pitch),
                    row < arguments.im2col.rowCount);
            }
            Im2colIndex index = arguments.im2col.getRowIndex(row);
            if (row < arguments.lagRowCount) index.mask &= ~Im2colIndex::kSecondSourceBit;
#pragma unroll
            for (int panel = 0; panel < kDepthPanelCount; ++panel) {
                copyChunkAsync<true>(destination + (kColumnGroupCount + panel) * kPanelBytes,
                                     convInput[panel] + index.offset,
                                     (columnMasks[panel] & ~index.mask) == 0);
            }
        }
    }

    const GradientArguments& arguments;
    const __half* convOutput[kColumnGroupCount];
    const uint4* convInput[kDepthPanelCount];
    uint32_t columnMasks[kDepthPanelCount];
};

template <int kColumnGroupCount, int kDepthGroupCount, int N>
__global__ void __launch_bounds__(kColumnGroupCount * kDepthGroupCount * kWarpGroupThreadCount,
                                  4 / (kColumnGroupCount * kDepthGroupCount))
    computePartialGradients(const __grid_constant__ GradientArguments arguments) {
    using TileLoader = GradientTileLoader<kColumnGroupCount, kDepthGroupCount, N>;
    const Im2colLayout& im2col = arguments.im2col;
    const WeightShape& weightShape = arguments.weightShape;
    const int lane = threadIdx.x % 32;
    const int warp = threadIdx.x / 32 % 4;
    const int group = makeWarpUniform(threadIdx.x / kWarpGroupThreadCount);
    const int columnGroup = group % kColumnGroupCount;
    const int depthGroup = group / kColumnGroupCount;
    const int firstRow = blockIdx.z * arguments.stagesPerSplit * kStageDepth;
    const int stageCount =
        min(arguments.stagesPerSplit, ceilDiv(im2col.rowCount - firstRow, kStageDepth));
    const bool computesBiasGradient = im2col.sourceCount > 1 && blockIdx.x == 0 && depthGroup == 0;
    // Odd warp groups fetch before they multiply and even ones after, so that the two overlap.
    const bool fetchesFirst = group % 2 == 1;

    // For each chunk of the tile, x is the offset of its weights and y its unpadded channel count.
    constexpr int kChunksPerTile = TileLoader::kDepthPanelCount * kChunksPerStage;
    __shared__ int2 destinations[kChunksPerTile];
    if (threadIdx.x < kChunksPerTile) {
        const ChunkCoordinates coordinates =
            im2col.getChunkCoordinates(blockIdx.x * kChunksPerTile + threadIdx.x);
        destinations[threadIdx.x] = {
            weightShape.getRowOffset(coordinates.sourceIndex, coordinates.tapY, coordinates.tapX,
                                     coordinates.chunk * kChunkSize),
            coordinates.sourceIndex < im2col.sourceCount
                ? weightShape.inputChannelCount - coordinates.chunk * kChunkSize
                : 0};
    }
    const TileLoader tileLoader(arguments);
    const uint32_t firstSlot = getDynamicSharedAddress();
    const auto getSlotAddress = [&](uint32_t stage) {
        return firstSlot + stage % kGradientSlotCount * TileLoader::kSlotBytes;
    };
    const auto prefetchStage = [&](int stage) {
        if (stage < stageCount)
            tileLoader.fetchStage(firstRow + stage * kStageDepth, getSlotAddress(stage));
        commitCopyGroup();
    };
    synchroniseGridDependency();
    for (int stage = 0; stage < kGradientSlotCount - 1; ++stage) prefetchStage(stage);

    float accumulators[N / 2] = {};
    float biasGradient[4] = {};
    const uint32_t threadRowOffset =
        columnGroup * kPanelBytes +
        getSwizzledOffset(lane / 16 * 8 + lane % 8, 2 * warp + lane / 8 % 2);
    for (int stage = 0; stage < stageCount; ++stage) {
        waitForCopyGroups<kGradientSlotCount - 2>();
        fenceSharedWrites();
        __syncthreads();
        Fragments a[2];
#pragma unroll
        for (int mmaStep = 0; mmaStep < 2 * kMmaStepsPerHalfStage; ++mmaStep) {
            uint32_t (&fragment)[4] =
                a[mmaStep / kMmaStepsPerHalfStage][mmaStep % kMmaStepsPerHalfStage];
            loadMatrices<true>(fragment,
                               getSlotAddress(stage) + threadRowOffset + 16 * mmaStep * kRowBytes);
        }
        if (fetchesFirst) prefetchStage(stage + kGradientSlotCount - 1);
        if (computesBiasGradient) {
            constexpr uint32_t kHalf2Ones = 0x3C003C00;
#pragma unroll
            for (int mmaStep = 0; mmaStep < 2 * kMmaStepsPerHalfStage; ++mmaStep) {
                accumulateWarpProduct(
                    biasGradient,
                    a[mmaStep / kMmaStepsPerHalfStage][mmaStep % kMmaStepsPerHalfStage], kHalf2Ones,
                    kHalf2Ones);
            }
        }
        const uint32_t b =
            getSlotAddress(stage) + (kColumnGroupCount + depthGroup * N / 64) * kPanelBytes;
        multiplyHalfStage<N, OperandLayout::NMajor>(accumulators, a[0], b, 0);
        multiplyHalfStage<N, OperandLayout::NMajor>(accumulators, a[1], b, 1);
        if (!fetchesFirst) prefetchStage(stage + kGradientSlotCount - 1);
        waitForAccumulators(accumulators);
    }

    float* partialGradient =
        arguments.partialGradients + int64_t{blockIdx.z} * arguments.weightCount;
#pragma unroll
    for (int r = 0; r < 2; ++r) {
        const int column = weightShape.getColumnIndex(
            (blockIdx.y * kColumnGroupCount + columnGroup) * kWarpGroupRowCount + warp * 16 +
            8 * r + lane / 4);
        if (column < 0) continue;
        if (computesBiasGradient && lane % 4 == 0)
            partialGradient[weightShape.getRowOffset(2, 0, 0, 0) + column] = biasGradient[2 * r];
#pragma unroll
        for (int i = 0; i < N / 4; ++i) {
            const int2 destination = destinations[depthGroup * N / kChunkSize + i / 2];
            const int channel = lane % 4 * 2 + i % 2;
            if (channel >= destination.y) continue;
            partialGradient[destination.x + channel * weightShape.getColumnCount() + column] =
                accumulators[i / 2 * 4 + 2 * r + i % 2];
        }
    }
}

constexpr int kReductionThreadCount = 256;

/// Sums `partialGradients` [splitCount, weightCount] over the splits, in a fixed order. Each of the
/// `threadsPerWeight` threads of a weight adds every threadsPerWeight-th split.
__global__ void sumPartialGradients(const float* partialGradients, int splitCount, int weightCount,
                                    int threadsPerWeight, float* dWeights) {
    __shared__ float threadSums[kReductionThreadCount];
    synchroniseGridDependency();
    const int weightsPerBlock = kReductionThreadCount / threadsPerWeight;
    const int index = blockIdx.x * weightsPerBlock + threadIdx.x % weightsPerBlock;
    float sum = 0.0F;
    if (index < weightCount) {
#pragma unroll 8
        for (int split = threadIdx.x / weightsPerBlock; split < splitCount;
             split += threadsPerWeight) {
            sum += partialGradients[int64_t{split} * weightCount + index];
        }
    }
    threadSums[threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.x >= weightsPerBlock || index >= weightCount) return;
    for (int threadRank = 1; threadRank < threadsPerWeight; ++threadRank)
        sum += threadSums[threadIdx.x + threadRank * weightsPerBlock];
    dWeights[index] = sum;
}

struct GradientKernel {
    void (*function)(GradientArguments);
    int threadCount;
    size_t sharedBytes;
};

template <int kColumnGroupCount, int kDepthGroupCount, int N>
GradientKernel makeGradientKernel() {
    using TileLoader = GradientTileLoader<kColumnGroupCount, kDepthGroupCount, N>;
    return {computePartialGradients<kColumnGroupCount, kDepthGroupCount, N>,
            TileLoader::kThreadCount, kGradientSlotCount * TileLoader::kSlotBytes};
}

GradientKernel selectGradientKernel(int columnGroupCount, int tileDepth) {
    if (columnGroupCount == 1)
        return tileDepth == 64 ? makeGradientKernel<1, 1, 64>() : makeGradientKernel<1, 2, 64>();
    if (tileDepth == 64) return makeGradientKernel<2, 1, 64>();
    return tileDepth == 128 ? makeGradientKernel<2, 1, 128>() : makeGradientKernel<2, 2, 128>();
}

}  // namespace

WeightGradient::WeightGradient(const CudaBackend& gpu, const Im2colLayout& im2col,
                               const WeightShape& weightShape)
    : gpu_(gpu),
      im2col_(im2col),
      weightShape_(weightShape),
      weightCount_(weightShape.getRowOffset(im2col.sourceCount, 0, 0, 0) +
                   (im2col.sourceCount > 1 ? weightShape.getColumnCount() : 0)) {
    const int columnCount = weightShape.gateCount * weightShape.getPaddedOutputChannelCount();
    const int depth = im2col.getStageCount() * kStageDepth;
    const int stageCount = ceilDiv(im2col.rowCount, kStageDepth);
    // With fewer stages, storing a block's partial gradient would take longer than computing it.
    constexpr int kMinStagesPerSplit = 8;
    columnGroupCount_ = columnCount > kWarpGroupRowCount ? 2 : 1;
    const auto computeTileCounts = [&] {
        return dim3(ceilDiv(depth, tileDepth_),
                    ceilDiv(columnCount, columnGroupCount_ * kWarpGroupRowCount));
    };
    const auto isTileTooDeep = [&] {
        const dim3 tileCounts = computeTileCounts();
        const int64_t blockCount =
            int64_t{tileCounts.x} * tileCounts.y * ceilDiv(stageCount, kMinStagesPerSplit);
        return tileDepth_ >= 2 * depth || tileDepth_ > 128 * columnGroupCount_ ||
               2 * blockCount < gpu.getDevice().multiprocessorCount ||
               selectGradientKernel(columnGroupCount_, tileDepth_).sharedBytes >
                   getMaxDynamicSharedBytes(gpu);
    };
    while (tileDepth_ > 64 && isTileTooDeep()) tileDepth_ /= 2;
    tileCounts_ = computeTileCounts();
    const GradientKernel kernel = selectGradientKernel(columnGroupCount_, tileDepth_);
    const int residentBlockCount =
        getResidentBlockCount(gpu, kernel.function, kernel.threadCount, kernel.sharedBytes);
    const int maxSplitCount =
        std::max<int>(residentBlockCount / (tileCounts_.x * tileCounts_.y), 1);
    stagesPerSplit_ = std::max(ceilDiv(stageCount, maxSplitCount), kMinStagesPerSplit);
    splitCount_ = ceilDiv(stageCount, stagesPerSplit_);
}

void WeightGradient::computeGradient(const Tensor& convInput, const PlanarMatrix& convOutput,
                                     void* scratch, float* dWeights, const void* secondSource,
                                     int lagImageCount) const {
    Im2colLayout im2col = im2col_;
    im2col.pitch = convInput.pitch / kChunkSize;
    const int lagRowCount = lagImageCount * convInput.height * convInput.width;
    const GradientArguments arguments{
        .im2col = im2col,
        .weightShape = weightShape_,
        .sources = {convInput.getData<uint4>(),
                    static_cast<const uint4*>(secondSource) - lagRowCount * im2col.pitch},
        .convOutput = convOutput,
        .lagRowCount = lagRowCount,
        .stagesPerSplit = stagesPerSplit_,
        .weightCount = weightCount_,
        .partialGradients = splitCount_ > 1 ? static_cast<float*>(scratch) : dWeights};
    const GradientKernel kernel = selectGradientKernel(columnGroupCount_, tileDepth_);
    launchKernel(gpu_, kernel.function, dim3(tileCounts_.x, tileCounts_.y, splitCount_),
                 kernel.threadCount, kernel.sharedBytes, arguments);
    if (splitCount_ == 1) return;
    const int threadsPerWeight = splitCount_ > 64 ? 8 : 1;
    launchKernel(gpu_, sumPartialGradients,
                 ceilDiv(weightCount_, kReductionThreadCount / threadsPerWeight),
                 kReductionThreadCount, 0, arguments.partialGradients, splitCount_, weightCount_,
                 threadsPerWeight, dWeights);
}

}  // namespace mscred::fused
