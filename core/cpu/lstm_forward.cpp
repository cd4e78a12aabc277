#include "core/cpu/lstm_plan.h"

namespace mscred::cpu {
namespace {

/// The forward pass of one ConvLSTM layer. Training convolves x and h in one GEMM. Scoring projects
/// each frame once for all windows that contain it, so its steps convolve only h.
class LstmForward {
public:
    LstmForward(const LstmPlan& plan, const LayerBuffers& buffers, const Tensor& x, const Tensor& y)
        : plan_(plan), spec_(plan.spec), buffers_(buffers), x_(x), y_(y) {}

    void runPass(const ParallelExecutor& executor) const {
        if (plan_.needsInputPadding()) padInput(executor);
        if (!spec_.isTraining) projectFrames(executor);

        // A worker that runs a group alone loads all the weights, so it needs enough tiles to
        // amortise that cost.
        const int workerCount = executor.getWorkerCount();
        const int minGroupCount = ceilDiv(spec_.windowCount, plan_.windowsPerGroup);
        const int64_t tilesPerWorker =
            int64_t{spec_.windowCount} / workerCount * plan_.tiling.getTilesPerImage();
        const bool isOneWorkerPerGroup =
            spec_.windowCount > plan_.forwardStateSlotCount ||
            (2 * tilesPerWorker >= std::min(plan_.paddedChannelCount, 128) &&
             std::max(minGroupCount, workerCount) > 1);
        const int groupCount =
            isOneWorkerPerGroup ? std::min(roundUp(minGroupCount, workerCount), spec_.windowCount)
                                : 1;
        executor.runGroupTasks(
            groupCount, isOneWorkerPerGroup,
            [&](IndexRange group, const ParallelExecutor& groupExecutor) {
                runGroup(groupExecutor,
                         IndexRange{0, spec_.windowCount}.getPartition(group.first, groupCount));
            });
    }

private:
    /// The inputs of a convolution. Each view starts at the first pixel of tile row 0, or is null
    /// if that input is absent.
    struct ConvSources {
        ConstMatrixView x, hidden;
    };

    /// The states of one group. Pixel indices are relative to the group's first window.
    struct GroupStates {
        MatrixView hidden, cells;
    };

    void padInput(const ParallelExecutor& executor) const {
        executor.runRangeTasks(
            {0, x_.getPixelCount()}, 1 << 14, [&](IndexRange pixels, int /*workerIndex*/) {
                plan_.kernels.padRows(makeMatrixView(x_).getSubview(pixels.first),
                                      plan_.getInputFrames(buffers_, x_).getSubview(pixels.first),
                                      pixels.size(), x_.channelCount);
            });
    }

    ConstMatrixView getBias(int64_t block) const {
        return {
            plan_.getPackedMemory(buffers_) + plan_.packedLayout.bias + block * plan_.gatesPerBlock,
            0};
    }

    MatrixView getProjections(int64_t block, int64_t frame) const {
        auto* scratch = static_cast<float*>(buffers_.scratch);
        return MatrixView{scratch + plan_.scratchLayout.projections, plan_.gatesPerBlock}
            .getSubview((block * spec_.getFrameCount() + frame) * plan_.pixelCount);
    }

    /// Returns a group's slots in the scratch array at `offset`. If there are more windows than
    /// slots, each worker reuses its own slots for all of its groups.
    MatrixView getStateSlots(int64_t offset, const ParallelExecutor& executor,
                             IndexRange windows) const {
        const int64_t first = spec_.windowCount > plan_.forwardStateSlotCount
                                  ? executor.getCallerWorkerIndex() * plan_.windowsPerGroup
                                  : windows.first;
        return {static_cast<float*>(buffers_.scratch) + offset + first * plan_.floatsPerMap,
                plan_.paddedChannelCount};
    }

    GroupStates getStates(const ParallelExecutor& executor, IndexRange windows, int step) const {
        if (spec_.isTraining) {
            const int64_t first = windows.first * plan_.pixelCount;
            return {plan_.getSavedState(buffers_, plan_.savedLayout.hidden, step).getSubview(first),
                    plan_.getSavedState(buffers_, plan_.savedLayout.cells, step).getSubview(first)};
        }
        return {getStateSlots(plan_.scratchLayout.hidden, executor, windows)
                    .getSubview(step * plan_.forwardStateSlotCount * plan_.pixelCount),
                getStateSlots(plan_.scratchLayout.cells, executor, windows)};
    }

    /// Calls task(tileRows, blocks, workerIndex) for the chunks of `imageCount` feature maps. If
    /// there are fewer than two chunks for each worker, they are also partitioned by channel block,
    /// because blocks share no weights.
    template <typename Task>
    void forEachChunk(const ParallelExecutor& executor, int64_t imageCount,
                      const Task& task) const {
        const IndexRange tileRows = plan_.tiling.getTileRows({0, imageCount});
        int64_t chunkCount =
            ceilDiv(tileRows.size(), ceilDiv(kMinTilesPerChunk, plan_.tiling.getTilesPerRow()));
        // A training step is long enough to benefit from two partitions for each worker, which lets
        // faster cores steal tasks from slower ones.
        const int targetPartitionCount = spec_.isTraining && executor.getWorkerCount() > 1
                                             ? 2 * executor.getWorkerCount()
                                             : executor.getWorkerCount();
        const int64_t partitionCount = chunkCount >= 2 * executor.getWorkerCount()
                                           ? 1
                                           : std::min(plan_.blockCount, targetPartitionCount);
        chunkCount =
            std::min(roundUp(chunkCount, ceilDiv(executor.getWorkerCount(), partitionCount)),
                     tileRows.size());
        executor.runTasks(chunkCount * partitionCount, [&](int64_t index, int workerIndex) {
            task(tileRows.getPartition(index % chunkCount, chunkCount),
                 IndexRange{0, plan_.blockCount}.getPartition(index / chunkCount, partitionCount),
                 workerIndex);
        });
    }

    /// Convolves `imageCount` feature maps, and calls finishStrip(block, strip, transformed sums,
    /// workerIndex) for each block of each strip. getGates(block) returns the array that
    /// finishStrip reads or writes; it is too large to stay in cache, so the GEMM prefetches it.
    template <typename GetGates, typename StripCallback>
    void applyConvolution(const ParallelExecutor& executor, int64_t imageCount, ConvSources sources,
                          const GetGates& getGates, const StripCallback& finishStrip) const {
        const Tiling& tiling = plan_.tiling;
        const int firstRow = sources.x.data ? 0 : plan_.paddedChannelCount;
        const int depth =
            (sources.hidden.data ? plan_.concatChannelCount : plan_.paddedChannelCount) - firstRow;
        const ptrdiff_t floatsPerPoint = ptrdiff_t{plan_.concatChannelCount} * plan_.gatesPerBlock;
        const float* weights = plan_.getPackedMemory(buffers_) + plan_.packedLayout.weights +
                               firstRow * plan_.gatesPerBlock;

        forEachChunk(
            executor, imageCount, [&](IndexRange tileRows, IndexRange blocks, int workerIndex) {
                float* workerMemory = plan_.getWorkerMemory(buffers_, workerIndex);
                const WinogradPlanes inputs =
                    plan_.makeChunkPlanes(workerMemory + plan_.workerLayout.inputs, depth);
                const WinogradPlanes sums = plan_.makeChunkPlanes(
                    workerMemory + plan_.workerLayout.sums, plan_.gatesPerBlock);
                const IndexRange pixels = tiling.getPixelRange(tileRows);
                int column = 0;
                for (const ConstMatrixView map : {sources.x, sources.hidden}) {
                    if (!map.data) continue;
                    plan_.transforms.transformInput({tiling, tileRows, plan_.paddedChannelCount},
                                                    map.getSubview(pixels.first),
                                                    inputs.getSubview(0, column));
                    column += plan_.paddedChannelCount;
                }
                for (int64_t block = blocks.first; block < blocks.end; ++block) {
                    executor.throwIfCancelled();
                    plan_.kernels.runGemm(
                        {.a = inputs.tiles,
                         .b = {weights + block * plan_.pointCount * floatsPerPoint,
                               plan_.gatesPerBlock},
                         .c = sums.tiles,
                         .rowCount = static_cast<int>(tiling.getTileCount(tileRows)),
                         .columnCount = plan_.gatesPerBlock,
                         .depth = depth,
                         .batchSize = plan_.pointCount,
                         .aBatchStride = inputs.planeStride,
                         .bBatchStride = floatsPerPoint,
                         .cBatchStride = sums.planeStride,
                         .prefetchRange = {getGates(block).getRow(pixels.first),
                                           getGates(block).getRow(pixels.end)}});
                    for (int64_t i = 0; i * plan_.tileRowsPerStrip < tileRows.size(); ++i) {
                        const IndexRange strip = tileRows.getSegment(i, plan_.tileRowsPerStrip);
                        finishStrip(
                            block, TileRegion{tiling, strip, plan_.gatesPerBlock},
                            sums.getSubview(tiling.getTileCount({tileRows.first, strip.first}), 0),
                            workerIndex);
                    }
                }
            });
    }

    void projectFrames(const ParallelExecutor& executor) const {
        applyConvolution(
            executor, spec_.getFrameCount(), {.x = plan_.getInputFrames(buffers_, x_)},
            [&](int64_t block) { return getProjections(block, 0); },
            [&](int64_t block, const TileRegion& strip, const WinogradPlanes& sums,
                int /*workerIndex*/) {
                const int64_t first = plan_.tiling.getPixelRange(strip.tileRows).first;
                plan_.transforms.transformOutput(strip, sums, getBias(block),
                                                 getProjections(block, 0).getSubview(first));
            });
    }

    void runGroup(const ParallelExecutor& executor, IndexRange windows) const {
        for (int step = 0; step < spec_.sequenceLength; ++step) runStep(executor, windows, step);
        executor.runRangeTasks(
            {0, windows.size()}, windows.size(), [&](IndexRange taskWindows, int /*workerIndex*/) {
                const Stopwatch stopwatch;
                for (int64_t index = taskWindows.first; index < taskWindows.end; ++index)
                    applyAttention(executor, windows, index);
                plan_.context.stageTimer.addAttentionSeconds(
                    stopwatch.getElapsedSeconds() / plan_.context.threadPool.getWorkerCount());
            });
    }

    void runStep(const ParallelExecutor& executor, IndexRange windows, int step) const {
        const GroupStates currentStates = getStates(executor, windows, step);
        const GroupStates previousStates =
            step > 0 ? getStates(executor, windows, step - 1) : GroupStates{};
        const int64_t frame = windows.first + int64_t{step} * spec_.framesPerStep;

        const auto getGates = [&](int64_t block) {
            return spec_.isTraining ? plan_.getSavedGates(buffers_, step, block)
                                          .getSubview(windows.first * plan_.pixelCount)
                                    : getProjections(block, frame);
        };
        const auto updateBlock = [&](int64_t block, IndexRange pixels, const float* sums) {
            const ptrdiff_t offset =
                pixels.first * plan_.paddedChannelCount + block * plan_.channelsPerBlock;
            float* gates = spec_.isTraining ? getGates(block).getRow(pixels.first) : nullptr;
            plan_.kernels.updateCells(
                {static_cast<int>(pixels.size()), plan_.channelsPerBlock, plan_.paddedChannelCount,
                 step > 0 ? previousStates.cells.data + offset : nullptr},
                sums, gates, currentStates.cells.data + offset, currentStates.hidden.data + offset);
        };

        if (step == 0 && !spec_.isTraining) {
            forEachChunk(executor, windows.size(),
                         [&](IndexRange tileRows, IndexRange blocks, int /*workerIndex*/) {
                             const IndexRange pixels = plan_.tiling.getPixelRange(tileRows);
                             for (int64_t block = blocks.first; block < blocks.end; ++block) {
                                 updateBlock(block, pixels, getGates(block).getRow(pixels.first));
                             }
                         });
            return;
        }
        const MatrixView x =
            spec_.isTraining
                ? plan_.getInputFrames(buffers_, x_).getSubview(frame * plan_.pixelCount)
                : MatrixView{};
        applyConvolution(executor, windows.size(), {x, previousStates.hidden}, getGates,
                         [&](int64_t block, const TileRegion& strip, const WinogradPlanes& planes,
                             int workerIndex) {
                             const IndexRange pixels = plan_.tiling.getPixelRange(strip.tileRows);
                             const MatrixView sums{plan_.getWorkerMemory(buffers_, workerIndex) +
                                                       plan_.workerLayout.stripBuffer,
                                                   plan_.gatesPerBlock};
                             const ConstMatrixView addend =
                                 spec_.isTraining ? getBias(block)
                                                  : getGates(block).getSubview(pixels.first);
                             plan_.transforms.transformOutput(strip, planes, addend, sums);
                             updateBlock(block, pixels, sums.data);
                         });
    }

    void applyAttention(const ParallelExecutor& executor, IndexRange windows, int64_t index) const {
        const int64_t window = windows.first + index;
        const float* hidden[kMaxSequenceLength];
        float weights[kMaxSequenceLength];
        for (int t = spec_.sequenceLength - 1; t >= 0; --t) {
            hidden[t] = getStates(executor, windows, t).hidden.getRow(index * plan_.pixelCount);
            weights[t] = plan_.kernels.computeDotProduct(
                hidden[t], hidden[spec_.sequenceLength - 1], plan_.floatsPerMap);
        }
        computeAttentionWeights(weights, spec_.sequenceLength);
        if (spec_.isTraining) {
            float* savedWeights = static_cast<float*>(buffers_.saved) + plan_.savedLayout.attention;
            std::copy_n(weights, spec_.sequenceLength,
                        savedWeights + window * spec_.sequenceLength);
        }
        float* weightedSum = getStateSlots(plan_.scratchLayout.y, executor, windows)
                                 .getRow(index * plan_.pixelCount);
        plan_.kernels.computeWeightedSum(hidden, weights, spec_.sequenceLength, weightedSum,
                                         plan_.floatsPerMap);
        plan_.kernels.storeRows({weightedSum, plan_.paddedChannelCount},
                                makeMatrixView(y_).getSubview(window * plan_.pixelCount),
                                plan_.pixelCount, y_.channelCount, {});
    }

    const LstmPlan& plan_;
    const LstmSpec& spec_;
    const LayerBuffers& buffers_;
    const Tensor& x_;
    const Tensor& y_;
};

}  // namespace

void runLstmForward(const LstmPassContext& passContext, const Tensor& x, const Tensor& y) {
    if (passContext.plan.spec.isTraining) packLstmWeights(passContext, PassDirection::Forward);
    LstmForward(passContext.plan, passContext.buffers, x, y).runPass(passContext.executor);
}

}  // namespace mscred::cpu
