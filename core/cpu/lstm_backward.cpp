#include "core/cpu/lstm_plan.h"
#include "core/cpu/simd/winograd_matrices.h"

namespace mscred::cpu {
namespace {

struct BackwardTensors {
    const Tensor &x, &dy, &dx;
};

/// The tasks of backpropagation through time for one group of windows. The gradient of the gate
/// pre-activations is transformed once and used in two GEMMs: one for the gradients of x and h, and
/// one for the weight gradient.
class BackwardGroup {
public:
    BackwardGroup(const LstmPlan& plan, const LayerBuffers& buffers, const BackwardTensors& tensors,
                  int64_t group, int callerWorkerIndex)
        : plan_(plan),
          kernels_(plan.kernels),
          tiling_(plan.tiling),
          buffers_(buffers),
          tensors_(tensors),
          sequenceLength_(plan.spec.sequenceLength),
          windows_(
              IndexRange{0, plan.spec.windowCount}.getPartition(group, plan.backwardGroupCount)),
          firstPixel_(windows_.first * plan.pixelCount),
          memory_(plan.getGroupMemory(buffers, group, callerWorkerIndex)),
          gradient_(static_cast<float*>(buffers.scratch) + plan.scratchLayout.gradients +
                    group * plan.getGradientFloatCount()),
          inputs_(plan.makeChunkPlanes(memory_ + plan.groupLayout.inputs, plan.concatChannelCount)),
          dPreactivations_(plan.makeChunkPlanes(memory_ + plan.groupLayout.dPreactivations,
                                                plan.blockCount * plan.gatesPerBlock)) {}

    void initialiseGradients(int64_t partitionIndex, int64_t partitionCount) const {
        const IndexRange floatRange = IndexRange{0, plan_.getGradientFloatCount()}.getPartition(
            partitionIndex, partitionCount);
        std::fill_n(gradient_ + floatRange.first, floatRange.size(), 0.0F);
        const IndexRange windowRange =
            IndexRange{0, windows_.size()}.getPartition(partitionIndex, partitionCount);
        for (int64_t window = windowRange.first; window < windowRange.end; ++window) {
            initialiseWindowGradients(window);
            prepareStep(window, sequenceLength_ - 1);
        }
    }

    /// Computes the columns of `block` in dPreactivations_ and inputs_ for `tileRows`.
    void transformBlock(int step, IndexRange chunk, IndexRange tileRows, int64_t block,
                        int workerIndex) const {
        const int channel = block * plan_.channelsPerBlock;
        const MatrixView dPreactivations{
            plan_.getWorkerMemory(buffers_, workerIndex) + plan_.workerLayout.stripBuffer,
            plan_.gatesPerBlock};
        for (int64_t i = 0; i * plan_.tileRowsPerStrip < tileRows.size(); ++i) {
            const IndexRange strip = tileRows.getSegment(i, plan_.tileRowsPerStrip);
            const IndexRange pixels = tiling_.getPixelRange(strip);
            const auto getStripAddress = [&](MatrixView rows) {
                return rows.getRow(pixels.first) + channel;
            };
            kernels_.backpropagateCells(
                {static_cast<int>(pixels.size()), plan_.channelsPerBlock, plan_.paddedChannelCount,
                 step > 0 ? getStripAddress(getSavedState(plan_.savedLayout.cells, step - 1))
                          : nullptr},
                getSavedGates(step, block).getRow(pixels.first),
                getStripAddress(getHiddenGradient(step)),
                getStripAddress(getGroupMatrix(plan_.groupLayout.dCells)), dPreactivations.data);
            plan_.transforms.transformOutputGradient(
                {tiling_, strip, plan_.gatesPerBlock}, dPreactivations,
                dPreactivations_.getSubview(tiling_.getTileCount({chunk.first, strip.first}),
                                            block * plan_.gatesPerBlock));
        }

        const auto transformInput = [&](MatrixView map, int column) {
            plan_.transforms.transformInput(
                {tiling_, tileRows, plan_.channelsPerBlock},
                map.getSubview(tiling_.getPixelRange(tileRows).first, channel),
                inputs_.getSubview(tiling_.getTileCount({chunk.first, tileRows.first}),
                                   column + channel));
        };
        transformInput(getStepFrames(plan_.getInputFrames(buffers_, tensors_.x), step), 0);
        if (step > 0)
            transformInput(getSavedState(plan_.savedLayout.hidden, step - 1),
                           plan_.paddedChannelCount);
    }

    /// Input tiles overlap within a feature map, so the partitions consist of whole windows to
    /// avoid concurrent writes.
    void addInputGradient(int step, IndexRange chunk, IndexRange panel, int64_t partitionIndex,
                          int64_t partitionCount, int workerIndex) const {
        const IndexRange partitionTileRows = tiling_.getTileRows(
            IndexRange{0, windows_.size()}.getPartition(partitionIndex, partitionCount));
        const IndexRange tileRows{std::max(partitionTileRows.first, chunk.first),
                                  std::min(partitionTileRows.end, chunk.end)};
        if (tileRows.size() <= 0) return;
        float* workerMemory =
            plan_.getWorkerMemory(buffers_, workerIndex) + plan_.workerLayout.sums;
        const int gateCount = plan_.blockCount * plan_.gatesPerBlock;
        const int64_t pitch = plan_.getPanel(panel.first / kernels_.getPanelWidth()).size();
        const float* weights = plan_.getPackedMemory(buffers_) + plan_.packedLayout.weights +
                               panel.first * plan_.pointCount * gateCount;
        const WinogradPlanes dInputs = plan_.makeChunkPlanes(workerMemory, pitch);
        kernels_.runGemm({.a = dPreactivations_.tiles.getSubview(
                              tiling_.getTileCount({chunk.first, tileRows.first})),
                          .b = {weights, pitch},
                          .c = dInputs.tiles,
                          .rowCount = static_cast<int>(tiling_.getTileCount(tileRows)),
                          .columnCount = roundUp<int>(panel.size(), kernels_.laneCount),
                          .depth = gateCount,
                          .batchSize = plan_.pointCount,
                          .aBatchStride = dPreactivations_.planeStride,
                          .bBatchStride = gateCount * pitch,
                          .cBatchStride = dInputs.planeStride});

        for (const int channelOffset : {0, plan_.paddedChannelCount}) {
            const int64_t first = std::max<int64_t>(panel.first, channelOffset);
            const int channelCount =
                std::min<int64_t>(panel.end, channelOffset + plan_.paddedChannelCount) - first;
            if (channelCount <= 0) continue;
            const MatrixView gradientMatrix = channelOffset == 0
                                                  ? getGroupMatrix(plan_.groupLayout.dx)
                                                  : getHiddenGradient(step - 1);
            const MatrixView map = gradientMatrix.getSubview(tiling_.getPixelRange(tileRows).first,
                                                             first - channelOffset);
            plan_.transforms.transformInputGradient({tiling_, tileRows, channelCount},
                                                    dInputs.getSubview(0, first - panel.first), map,
                                                    map);
        }
    }

    void addWeightGradient(int step, IndexRange chunk, IndexRange panel, int64_t block,
                           int workerIndex) const {
        float* workerMemory =
            plan_.getWorkerMemory(buffers_, workerIndex) + plan_.workerLayout.sums;
        const int gateCount = plan_.gatesPerBlock;
        const int floatCount = panel.size() * gateCount;
        const int tileCount = tiling_.getTileCount(chunk);
        const MatrixView dPreactivations = dPreactivations_.tiles.getSubview(0, block * gateCount);
        const WinogradPlanes dWeights{{workerMemory, gateCount}, floatCount + kFloatsPerCacheLine};
        kernels_.runGemm({.a = {inputs_.tiles.data + panel.first, 1},
                          .b = dPreactivations,
                          .c = dWeights.tiles,
                          .rowCount = static_cast<int>(panel.size()),
                          .columnCount = gateCount,
                          .depth = tileCount,
                          .aDepthStride = inputs_.tiles.pitch,
                          .batchSize = plan_.pointCount,
                          .aBatchStride = inputs_.planeStride,
                          .bBatchStride = dPreactivations_.planeStride,
                          .cBatchStride = dWeights.planeStride,
                          .prefetchRange = panel.first == 0 ? getNextChunkGates(step, chunk, block)
                                                            : std::span<const float>()});
        const MatrixView tapGradients =
            MatrixView{gradient_, ptrdiff_t{plan_.concatChannelCount} * gateCount}.getSubview(
                block * plan_.tapCount, panel.first * gateCount);
        plan_.transforms.transformWeightGradient({plan_.kernelTiling, {0, 1}, floatCount}, dWeights,
                                                 tapGradients, tapGradients);

        if (panel.first > 0) return;
        constexpr float kOne = 1;
        kernels_.runGemm({.a = {&kOne},
                          .b = dPreactivations.getSubview(
                              0, getTileSumPoint(tiling_.tileSize) * dPreactivations_.planeStride),
                          .c = {gradient_ + plan_.getKernelFloatCount() + block * gateCount},
                          .rowCount = 1,
                          .columnCount = gateCount,
                          .depth = tileCount,
                          .aDepthStride = 0,
                          .accumulate = true});
    }

    void endStep(int step, int64_t partitionIndex, int64_t partitionCount) const {
        const IndexRange windowRange =
            IndexRange{0, windows_.size()}.getPartition(partitionIndex, partitionCount);
        for (int64_t window = windowRange.first; window < windowRange.end; ++window) {
            storeInputGradient(window, step);
            if (step > 0) prepareStep(window, step - 1);
        }
    }

    IndexRange getChunk(int64_t index) const {
        return tiling_.getTileRows({0, windows_.size()})
            .getPartition(index, plan_.backwardChunkCount);
    }

private:
    // In the following accessors, pixel and window indices are relative to the group's first
    // window.
    MatrixView getGroupMatrix(int64_t offset) const {
        return {memory_ + offset, plan_.paddedChannelCount};
    }
    MatrixView getHiddenGradient(int step) const {
        return getGroupMatrix(plan_.groupLayout.dHidden)
            .getSubview(step % 2 * windows_.size() * plan_.pixelCount);
    }
    MatrixView getSavedState(int64_t offset, int step) const {
        return plan_.getSavedState(buffers_, offset, step).getSubview(firstPixel_);
    }
    MatrixView getStepFrames(MatrixView allFrames, int step) const {
        return allFrames.getSubview(int64_t{step} * plan_.spec.windowCount * plan_.pixelCount +
                                    firstPixel_);
    }
    MatrixView getSavedGates(int step, int64_t block) const {
        return plan_.getSavedGates(buffers_, step, block).getSubview(firstPixel_);
    }
    /// Returns the approximate range of saved gates that the next chunk reads, for prefetching.
    std::span<const float> getNextChunkGates(int step, IndexRange chunk, int64_t block) const {
        const IndexRange pixels = tiling_.getPixelRange(chunk);
        const bool isLastChunk = pixels.end == windows_.size() * plan_.pixelCount;
        if (isLastChunk && step == 0) return {};
        const float* first = isLastChunk ? getSavedGates(step - 1, block).data
                                         : getSavedGates(step, block).getRow(pixels.end);
        const int64_t pixelCount = std::min(
            pixels.size(), windows_.size() * plan_.pixelCount - (isLastChunk ? 0 : pixels.end));
        return {first, first + pixelCount * plan_.gatesPerBlock};
    }
    const float* getHiddenState(int64_t window, int step) const {
        return getSavedState(plan_.savedLayout.hidden, step).getRow(window * plan_.pixelCount);
    }
    const float* getAttentionWeights(int64_t window) const {
        return static_cast<const float*>(buffers_.saved) + plan_.savedLayout.attention +
               (windows_.first + window) * sequenceLength_;
    }
    float* getLogitGradients(int64_t window) const {
        return memory_ + plan_.groupLayout.dAttentionLogits + window * sequenceLength_;
    }

    void initialiseWindowGradients(int64_t window) const {
        const int64_t pixel = window * plan_.pixelCount;
        const MatrixView dy = getGroupMatrix(plan_.groupLayout.dy).getSubview(pixel);
        kernels_.padRows(makeMatrixView(tensors_.dy).getSubview(firstPixel_ + pixel), dy,
                         plan_.pixelCount, tensors_.dy.channelCount);
        for (int t = 0; t < sequenceLength_; ++t) {
            getLogitGradients(window)[t] =
                kernels_.computeDotProduct(dy.data, getHiddenState(window, t), plan_.floatsPerMap);
        }
        backpropagateAttention(getAttentionWeights(window), getLogitGradients(window),
                               sequenceLength_);
        std::fill_n(getGroupMatrix(plan_.groupLayout.dCells).getRow(pixel), plan_.floatsPerMap,
                    0.0F);
        initialiseHiddenGradient(window, sequenceLength_ - 1);
    }

    /// Initialises the gradient of h[step] with the terms from attention. The last hidden state
    /// appears in every attention logit, so it receives one further term for each step.
    void initialiseHiddenGradient(int64_t window, int step) const {
        const int64_t pixel = window * plan_.pixelCount;
        const float* terms[kMaxSequenceLength + 2] = {
            getGroupMatrix(plan_.groupLayout.dy).getRow(pixel),
            getHiddenState(window, sequenceLength_ - 1)};
        float weights[kMaxSequenceLength + 2] = {getAttentionWeights(window)[step],
                                                 getLogitGradients(window)[step]};
        int termCount = 2;
        for (int t = 0; step == sequenceLength_ - 1 && t < sequenceLength_; ++t, ++termCount) {
            terms[termCount] = getHiddenState(window, t);
            weights[termCount] = getLogitGradients(window)[t];
        }
        kernels_.computeWeightedSum(terms, weights, termCount,
                                    getHiddenGradient(step).getRow(pixel), plan_.floatsPerMap);
    }

    /// Initialises dx and the gradient of h[step - 1], into which `step` accumulates overlapping
    /// tiles.
    void prepareStep(int64_t window, int step) const {
        std::fill_n(getGroupMatrix(plan_.groupLayout.dx).getRow(window * plan_.pixelCount),
                    plan_.floatsPerMap, 0.0F);
        if (step > 0) initialiseHiddenGradient(window, step - 1);
    }

    void storeInputGradient(int64_t window, int step) const {
        const int64_t pixel = window * plan_.pixelCount;
        const int channelCount = plan_.spec.shape.channelCount;
        kernels_.storeRows(
            getGroupMatrix(plan_.groupLayout.dx).getSubview(pixel),
            getStepFrames(makeMatrixView(tensors_.dx), step).getSubview(pixel), plan_.pixelCount,
            channelCount,
            {.seluOutputs = getStepFrames(makeMatrixView(tensors_.x), step).getSubview(pixel),
             .seluDerivativeChannelCount = plan_.spec.hasSeluInput ? channelCount : 0});
    }

    const LstmPlan& plan_;
    const KernelTable& kernels_;
    const Tiling& tiling_;
    const LayerBuffers& buffers_;
    const BackwardTensors& tensors_;

    int sequenceLength_;
    IndexRange windows_;
    int64_t firstPixel_;
    float* memory_;
    float* gradient_;
    WinogradPlanes inputs_;
    WinogradPlanes dPreactivations_;
};

/// Runs each phase for all `groups` together, with enough tasks for each group to occupy all
/// workers of `executor`.
void runBackwardGroups(const LstmPlan& plan, const LayerBuffers& buffers,
                       const BackwardTensors& tensors, const ParallelExecutor& executor,
                       IndexRange groups) {
    int64_t workersPerGroup = ceilDiv<int64_t>(executor.getWorkerCount(), groups.size());
    const auto runPhase = [&](int64_t tasksPerGroup, const auto& task) {
        executor.runTasks(groups.size() * tasksPerGroup, [&](int64_t index, int workerIndex) {
            const BackwardGroup group(plan, buffers, tensors, groups.first + index / tasksPerGroup,
                                      executor.getCallerWorkerIndex());
            task(group, index % tasksPerGroup, workerIndex);
        });
    };

    runPhase(workersPerGroup, [&](const BackwardGroup& group, int64_t partitionIndex, int) {
        group.initialiseGradients(partitionIndex, workersPerGroup);
    });
    for (int step = plan.spec.sequenceLength - 1; step >= 0; --step) {
        workersPerGroup = ceilDiv<int64_t>(executor.getWorkerCount(), groups.size());
        // Step 0 has no previous hidden state, so only the channels of x are active.
        const IndexRange activeChannels{
            0, step > 0 ? plan.concatChannelCount : plan.paddedChannelCount};
        const int64_t panelCount = ceilDiv(activeChannels.size(), plan.kernels.getPanelWidth());
        const int64_t tileRowPartitionCount = ceilDiv(workersPerGroup, plan.blockCount);
        const int64_t windowPartitionCount = ceilDiv(workersPerGroup, 2 * panelCount);
        const int64_t tasksPerPanel = windowPartitionCount + plan.blockCount;

        for (int index = 0; index < plan.backwardChunkCount; ++index) {
            runPhase(plan.blockCount * tileRowPartitionCount,
                     [&](const BackwardGroup& group, int64_t task, int workerIndex) {
                         const IndexRange chunk = group.getChunk(index);
                         group.transformBlock(step, chunk,
                                              chunk.getPartition(task % tileRowPartitionCount,
                                                                 tileRowPartitionCount),
                                              task / tileRowPartitionCount, workerIndex);
                     });
            runPhase(panelCount * tasksPerPanel, [&](const BackwardGroup& group, int64_t task,
                                                     int workerIndex) {
                const IndexRange panel =
                    activeChannels.getSegment(task / tasksPerPanel, plan.kernels.getPanelWidth());
                const int64_t partitionIndex = task % tasksPerPanel;
                if (partitionIndex < windowPartitionCount) {
                    group.addInputGradient(step, group.getChunk(index), panel, partitionIndex,
                                           windowPartitionCount, workerIndex);
                } else {
                    group.addWeightGradient(step, group.getChunk(index), panel,
                                            partitionIndex - windowPartitionCount, workerIndex);
                }
            });
        }
        runPhase(workersPerGroup, [&](const BackwardGroup& group, int64_t partitionIndex, int) {
            group.endStep(step, partitionIndex, workersPerGroup);
        });
    }
}

}  // namespace

void runLstmBackward(const LstmPassContext& passContext, const Tensor& x, const Tensor& dy,
                     const Tensor& dx) {
    packLstmWeights(passContext, PassDirection::Backward);
    const int groupCount = passContext.plan.backwardGroupCount;
    passContext.executor.runGroupTasks(
        groupCount, groupCount > 1 && groupCount >= passContext.executor.getWorkerCount(),
        [&](IndexRange groups, const ParallelExecutor& executor) {
            runBackwardGroups(passContext.plan, passContext.buffers, {x, dy, dx}, executor, groups);
        });
}

}  // namespace mscred::cpu
