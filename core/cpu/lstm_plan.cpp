#include "core/cpu/lstm_plan.h"

#include <bit>

namespace mscred::cpu {
namespace {

/// The size of a strip's gates (16 KiB), which is a third of a 48 KiB L1 data cache.
constexpr int kFloatsPerStrip = 4096;

/// Returns a tile count that amortises loading the weights and still fits in cache.
int getTargetTilesPerChunk(int paddedChannelCount) {
    return std::clamp(paddedChannelCount, kMinTilesPerChunk, 2 * kMinTilesPerChunk);
}

/// Returns the tiling with the fewest multiplications. Larger tiles need fewer per pixel, but may
/// extend further beyond the edge of the feature map. The choice is independent of the window
/// count, so that the result for a window is too.
Tiling chooseTiling(const LstmSpec& spec, int paddedChannelCount) {
    // With 256 or more channels the weights are loaded from main memory, which would dominate the
    // latency of scoring one window. That load is modelled as the cost of one additional tile.
    const int weightFetchCost = !spec.isTraining && paddedChannelCount >= 256 ? 1 : 0;
    const auto estimateCost = [&](const Tiling& tiling) {
        return int64_t{tiling.getPointCount()} * (tiling.getTilesPerImage() + weightFetchCost);
    };
    Tiling bestTiling{spec.shape.height, spec.shape.width, spec.shape.getPixelCount() == 1 ? 1 : 2};
    for (Tiling candidate = bestTiling; ++candidate.tileSize <= kMaxTileSize;) {
        if (estimateCost(candidate) < estimateCost(bestTiling)) bestTiling = candidate;
    }
    return bestTiling;
}

/// Rounds `floatCount` up to an odd number of cache lines, so that the elements of a matrix column
/// map to all cache sets.
int64_t padToOddCacheLines(int64_t floatCount) {
    return floatCount <= kFloatsPerCacheLine
               ? floatCount
               : (ceilDiv(floatCount, kFloatsPerCacheLine) | 1) * kFloatsPerCacheLine;
}

}  // namespace

LstmPlan::LstmPlan(CpuContext& context, const LstmSpec& spec)
    : context(context),
      kernels(context.kernels),
      spec(spec),
      channelsPerBlock(spec.shape.channelCount <= kernels.minChannelsPerBlock
                           ? kernels.minChannelsPerBlock
                           : kernels.laneCount),
      paddedChannelCount(roundUp(spec.shape.channelCount, channelsPerBlock)),
      blockCount(paddedChannelCount / channelsPerBlock),
      gatesPerBlock(kGateCount * channelsPerBlock),
      concatChannelCount(2 * paddedChannelCount),
      panelCount(ceilDiv(concatChannelCount, kernels.getPanelWidth())),
      pixelCount(spec.shape.getPixelCount()),
      floatsPerMap(pixelCount * paddedChannelCount),
      tiling(chooseTiling(spec, paddedChannelCount)),
      kernelTiling{std::min(tiling.tileSize, kLstmKernelSize),
                   std::min(tiling.tileSize, kLstmKernelSize), kLstmKernelSize},
      tapCount(kernelTiling.height * kernelTiling.width),
      pointCount(tiling.getPointCount()),
      transforms(kernels.transforms[tiling.tileSize - 1]),
      tileRowsPerChunk(
          ceilDiv(getTargetTilesPerChunk(paddedChannelCount), tiling.getTilesPerRow())),
      tileRowsPerStrip(
          std::max(kFloatsPerStrip / (tiling.tileSize * tiling.width * gatesPerBlock), 1)) {
    windowsPerGroup = std::max(tileRowsPerChunk / tiling.getTileRowsPerImage(), 1);
    forwardStateSlotCount =
        std::min(spec.windowCount, windowsPerGroup * context.threadPool.getWorkerCount());
    // A power of two is divisible by the most common core counts.
    backwardGroupCount = std::min<int>(
        std::bit_ceil<unsigned>(ceilDiv(spec.windowCount, windowsPerGroup)), spec.windowCount);
    backwardChunkCount = ceilDiv(tiling.getTileRowsPerImage(), tileRowsPerChunk);
    planMemory();
}

void LstmPlan::planMemory() {
    const int gateCount = blockCount * gatesPerBlock;

    const int64_t frameFloatCount = spec.getFrameCount() * floatsPerMap;
    packedLayout.weights =
        packedLayout.reserveElements(int64_t{pointCount} * concatChannelCount * gateCount);
    packedLayout.bias = packedLayout.reserveElements(gateCount);

    const int64_t floatsPerPanel = int64_t{kernels.getPanelWidth()} * gatesPerBlock;
    const int64_t pixelsPerStrip = int64_t{tileRowsPerStrip} * tiling.tileSize * tiling.width;
    workerLayout.inputs = workerLayout.reserveElements(
        getChunkFloatCount(spec.isTraining ? concatChannelCount : paddedChannelCount));
    workerLayout.sums = workerLayout.reserveElements(
        std::max(getChunkFloatCount(kernels.getPanelWidth()),
                 spec.isTraining ? pointCount * (floatsPerPanel + kFloatsPerCacheLine) : 0));
    workerLayout.stripBuffer = workerLayout.reserveElements(
        std::max(pixelsPerStrip * gatesPerBlock, 2 * tapCount * floatsPerPanel));

    const int64_t slotFloatCount = forwardStateSlotCount * floatsPerMap;
    scratchLayout.y = scratchLayout.reserveElements(slotFloatCount);
    if (spec.isTraining) {
        scratchLayout.packedWeights = scratchLayout.reserveElements(packedLayout.getElementCount());
        if (needsInputPadding()) savedLayout.x = savedLayout.reserveElements(frameFloatCount);
        savedLayout.hidden = savedLayout.reserveElements(frameFloatCount);
        savedLayout.cells = savedLayout.reserveElements(frameFloatCount);
        savedLayout.gates = savedLayout.reserveElements(kGateCount * frameFloatCount);
        savedLayout.attention =
            savedLayout.reserveElements(int64_t{spec.windowCount} * spec.sequenceLength);

        const int64_t windowCount = ceilDiv(spec.windowCount, backwardGroupCount);
        const int64_t stateFloatCount = windowCount * floatsPerMap;
        groupLayout.dy = groupLayout.reserveElements(stateFloatCount);
        groupLayout.dHidden = groupLayout.reserveElements(2 * stateFloatCount);
        groupLayout.dCells = groupLayout.reserveElements(stateFloatCount);
        groupLayout.dx = groupLayout.reserveElements(stateFloatCount);
        groupLayout.dAttentionLogits =
            groupLayout.reserveElements(windowCount * spec.sequenceLength);
        groupLayout.inputs = groupLayout.reserveElements(getChunkFloatCount(concatChannelCount));
        groupLayout.dPreactivations = groupLayout.reserveElements(getChunkFloatCount(gateCount));
        scratchLayout.groupBuffers = scratchLayout.reserveElements(
            std::min(backwardGroupCount, context.threadPool.getWorkerCount()) *
            groupLayout.getElementCount());
        scratchLayout.gradients =
            scratchLayout.reserveElements(backwardGroupCount * getGradientFloatCount());
    } else {
        scratchLayout.hidden = scratchLayout.reserveElements(spec.sequenceLength * slotFloatCount);
        scratchLayout.cells = scratchLayout.reserveElements(slotFloatCount);
        if (needsInputPadding()) scratchLayout.x = scratchLayout.reserveElements(frameFloatCount);
        scratchLayout.projections = scratchLayout.reserveElements(kGateCount * frameFloatCount);
    }
    scratchLayout.workerBuffers = scratchLayout.reserveElements(
        context.threadPool.getWorkerCount() * workerLayout.getElementCount());
}

WinogradPlanes LstmPlan::makeChunkPlanes(float* data, int columnCount) const {
    const int64_t pitch =
        columnCount <= kernels.getPanelWidth() ? columnCount : padToOddCacheLines(columnCount);
    return {{data, pitch}, padToOddCacheLines(tiling.getTileCount({0, tileRowsPerChunk}) * pitch)};
}

int64_t LstmPlan::getChunkFloatCount(int columnCount) const {
    return pointCount * makeChunkPlanes(nullptr, columnCount).planeStride;
}

float* LstmPlan::getPackedMemory(const LayerBuffers& buffers) const {
    return spec.isTraining ? static_cast<float*>(buffers.scratch) + scratchLayout.packedWeights
                           : static_cast<float*>(buffers.packed);
}

float* LstmPlan::getWorkerMemory(const LayerBuffers& buffers, int workerIndex) const {
    return static_cast<float*>(buffers.scratch) + scratchLayout.workerBuffers +
           workerIndex * workerLayout.getElementCount();
}

float* LstmPlan::getGroupMemory(const LayerBuffers& buffers, int64_t groupIndex,
                                int workerIndex) const {
    const int64_t slot =
        backwardGroupCount <= context.threadPool.getWorkerCount() ? groupIndex : workerIndex;
    return static_cast<float*>(buffers.scratch) + scratchLayout.groupBuffers +
           slot * groupLayout.getElementCount();
}

MatrixView LstmPlan::getInputFrames(const LayerBuffers& buffers, const Tensor& x) const {
    if (!needsInputPadding()) return makeMatrixView(x);
    return {spec.isTraining ? static_cast<float*>(buffers.saved) + savedLayout.x
                            : static_cast<float*>(buffers.scratch) + scratchLayout.x,
            paddedChannelCount};
}

MatrixView LstmPlan::getSavedGates(const LayerBuffers& buffers, int step,
                                   int64_t blockIndex) const {
    const MatrixView matrix{static_cast<float*>(buffers.saved) + savedLayout.gates, gatesPerBlock};
    return matrix.getSubview((int64_t{step} * blockCount + blockIndex) * spec.windowCount *
                             pixelCount);
}

MatrixView LstmPlan::getSavedState(const LayerBuffers& buffers, int64_t offset, int step) const {
    const MatrixView matrix{static_cast<float*>(buffers.saved) + offset, paddedChannelCount};
    return matrix.getSubview(int64_t{step} * spec.windowCount * pixelCount);
}

}  // namespace mscred::cpu
