// Converts ConvLSTM weights and their gradients between the canonical order (see LstmSpec) and the
// blocked order of LstmPlan.

#include "core/cpu/lstm_plan.h"

namespace mscred::cpu {
namespace {

constexpr int64_t kPaddingRow = -1;

/// Returns the offset of the 4C canonical weights of `tap` and `concatChannel`, or kPaddingRow if
/// that channel is padding.
int64_t getCanonicalRowOffset(const LstmPlan& plan, int tap, int64_t concatChannel) {
    const int64_t channelCount = plan.spec.shape.channelCount;
    const bool isRecurrent = concatChannel >= plan.paddedChannelCount;
    const int64_t channel = concatChannel - (isRecurrent ? plan.paddedChannelCount : 0);
    if (channel >= channelCount) return kPaddingRow;
    const int kernelTap = (isRecurrent ? kLstmKernelSize * kLstmKernelSize : 0) + tap;
    return (kernelTap * channelCount + channel) * kGateCount * channelCount;
}

int64_t getCanonicalBiasOffset(const LstmPlan& plan) {
    return plan.spec.getWeightCount() - kGateCount * plan.spec.shape.channelCount;
}

int getUnpaddedChannelCount(const LstmPlan& plan, int64_t block) {
    return std::min<int>(plan.channelsPerBlock,
                         plan.spec.shape.channelCount - block * plan.channelsPerBlock);
}

/// Copies the four gates of `block` from the canonical row at offset `row`, and pads them with
/// zeros.
void gatherGates(const LstmPlan& plan, const float* weights, int64_t row, int64_t block,
                 float* destination) {
    if (row == kPaddingRow) {
        std::fill_n(destination, plan.gatesPerBlock, 0.0F);
        return;
    }
    plan.kernels.padRows(
        {weights + row + block * plan.channelsPerBlock, plan.spec.shape.channelCount},
        {destination, plan.channelsPerBlock}, kGateCount, getUnpaddedChannelCount(plan, block));
}

void packPanel(const LstmPlan& plan, const LayerBuffers& buffers, PassDirection direction,
               int64_t block, IndexRange panel, float* stagingBuffer) {
    const int gateCount = plan.gatesPerBlock;
    const int floatCount = panel.size() * gateCount;
    for (int tap = 0; tap < plan.tapCount; ++tap) {
        for (int64_t row = 0; row < panel.size(); ++row) {
            gatherGates(plan, buffers.weights, getCanonicalRowOffset(plan, tap, panel.first + row),
                        block, stagingBuffer + tap * floatCount + row * gateCount);
        }
    }
    float* packed = plan.getPackedMemory(buffers) + plan.packedLayout.weights;
    const TileRegion region{plan.kernelTiling, {0, 1}, floatCount};
    if (direction == PassDirection::Forward) {
        const ptrdiff_t stride = ptrdiff_t{plan.concatChannelCount} * gateCount;
        float* weights = packed + block * plan.pointCount * stride + panel.first * gateCount;
        return plan.transforms.transformWeights(region, {stagingBuffer, floatCount},
                                                {{weights}, stride});
    }

    float* transposedPanel = stagingBuffer + plan.tapCount * floatCount;
    for (int tap = 0; tap < plan.tapCount; ++tap) {
        for (int gate = 0; gate < gateCount; ++gate) {
            const float* source = stagingBuffer + tap * floatCount + gate;
            float* destination = transposedPanel + tap * floatCount + gate * panel.size();
            for (int64_t row = 0; row < panel.size(); ++row)
                destination[row] = source[row * gateCount];
        }
    }
    float* transposedWeights = packed + panel.first * plan.pointCount * plan.blockCount * gateCount;
    plan.transforms.transformWeights(
        region, {transposedPanel, floatCount},
        {{transposedWeights + block * floatCount}, ptrdiff_t{plan.blockCount} * floatCount});
}

}  // namespace

void packLstmWeights(const LstmPassContext& passContext, PassDirection direction) {
    const LstmPlan& plan = passContext.plan;
    const LayerBuffers& buffers = passContext.buffers;
    passContext.executor.runTasks(
        plan.blockCount * plan.panelCount, [&](int64_t index, int workerIndex) {
            packPanel(plan, buffers, direction, index % plan.blockCount,
                      plan.getPanel(index / plan.blockCount),
                      plan.getWorkerMemory(buffers, workerIndex) + plan.workerLayout.stripBuffer);
        });
    float* bias = plan.getPackedMemory(buffers) + plan.packedLayout.bias;
    for (int block = 0; block < plan.blockCount; ++block) {
        gatherGates(plan, buffers.weights, getCanonicalBiasOffset(plan), block,
                    bias + block * plan.gatesPerBlock);
    }
}

void sumLstmGradients(const LstmPassContext& passContext, float* dWeights) {
    const LstmPlan& plan = passContext.plan;
    const MatrixView groupGradients{
        static_cast<float*>(passContext.buffers.scratch) + plan.scratchLayout.gradients,
        plan.getGradientFloatCount()};
    const auto sumGroupGradients = [&](int64_t offset, int elementCount) {
        for (int group = 1; group < plan.backwardGroupCount; ++group) {
            plan.kernels.storeRows({groupGradients.getRow(group) + offset},
                                   {groupGradients.data + offset}, 1, elementCount,
                                   {.accumulate = true});
        }
    };
    const auto scatterGates = [&](int64_t source, int64_t row, int64_t block) {
        if (row == kPaddingRow) return;
        plan.kernels.storeRows(
            {groupGradients.data + source, plan.channelsPerBlock},
            {dWeights + row + block * plan.channelsPerBlock, plan.spec.shape.channelCount},
            kGateCount, getUnpaddedChannelCount(plan, block), {});
    };

    passContext.executor.runTasks(
        kLstmKernelSize * kLstmKernelSize * plan.panelCount,
        [&](int64_t index, int /*workerIndex*/) {
            const int tap = index / plan.panelCount;
            const IndexRange panel = plan.getPanel(index % plan.panelCount);
            if (tap >= plan.tapCount) {
                for (int64_t channel = panel.first; channel < panel.end; ++channel) {
                    const int64_t row = getCanonicalRowOffset(plan, tap, channel);
                    if (row != kPaddingRow)
                        std::fill_n(dWeights + row, kGateCount * plan.spec.shape.channelCount,
                                    0.0F);
                }
                return;
            }
            for (int64_t block = 0; block < plan.blockCount; ++block) {
                const int64_t offset =
                    (block * plan.tapCount + tap) * plan.concatChannelCount * plan.gatesPerBlock;
                sumGroupGradients(offset + panel.first * plan.gatesPerBlock,
                                  panel.size() * plan.gatesPerBlock);
                for (int64_t channel = panel.first; channel < panel.end; ++channel) {
                    scatterGates(offset + channel * plan.gatesPerBlock,
                                 getCanonicalRowOffset(plan, tap, channel), block);
                }
            }
        });
    sumGroupGradients(plan.getKernelFloatCount(), plan.blockCount * plan.gatesPerBlock);
    for (int64_t block = 0; block < plan.blockCount; ++block) {
        scatterGates(plan.getKernelFloatCount() + block * plan.gatesPerBlock,
                     getCanonicalBiasOffset(plan), block);
    }
}

}  // namespace mscred::cpu
