#pragma once

#include "core/compute/layers.h"
#include "core/compute/lowering/conv_elements.h"

// The element-wise operations of the ConvLSTM and its attention. The functors follow the calling
// convention of conv_elements.h.

namespace mscred::lowering {

/// The activations that the forward pass saves for all windows.
struct LstmStates {
    int sequenceLength, windowCount, channelCount;
    unsigned elementsPerWindow;  ///< pixels * channels
    float* gates;      ///< [frames, pixels, gates, channels]; initially the input projections.
    float* cells;      ///< [steps, windows, pixels, channels]
    float* hidden;     ///< [steps, windows, pixels, channels]
    float* attention;  ///< [windows, steps]

    MSCRED_HOST_DEVICE int64_t getElementsPerStep() const {
        return int64_t{windowCount} * elementsPerWindow;
    }
    MSCRED_HOST_DEVICE float getHiddenState(int step, unsigned index) const {
        return hidden[step * getElementsPerStep() + index];
    }
    MSCRED_HOST_DEVICE float getPreviousCellState(int step, unsigned index) const {
        return step > 0 ? cells[(step - 1) * getElementsPerStep() + index] : 0.0F;
    }
    /// Returns the offset of the input gate of element `index` within the gates of one step.
    MSCRED_HOST_DEVICE int64_t getGateOffset(unsigned index) const {
        return int64_t{index / channelCount} * kGateCount * channelCount + index % channelCount;
    }
    MSCRED_HOST_DEVICE Gates<float> loadGates(const float* inputGate) const {
        return {inputGate[0], inputGate[channelCount], inputGate[2 * channelCount],
                inputGate[3 * channelCount]};
    }
    MSCRED_HOST_DEVICE void storeGates(float* inputGate, const Gates<float>& values) const {
        inputGate[0] = values.input;
        inputGate[channelCount] = values.candidate;
        inputGate[2 * channelCount] = values.forget;
        inputGate[3 * channelCount] = values.output;
    }
};

MSCRED_HOST_DEVICE Gates<float> operator+(const Gates<float>& a, const Gates<float>& b) {
    return {a.input + b.input, a.candidate + b.candidate, a.forget + b.forget, a.output + b.output};
}

struct CellForward {
    LstmStates states;
    int step;
    float* inputProjection;  ///< The slice of states.gates for this step.
    /// The output of the recurrent convolution, which is not read at step 0.
    const float* recurrentProjection;
    const float* bias;
    /// Whether the activated gates overwrite `inputProjection`, which requires that no other window
    /// reads the same frame.
    bool savesGates;

    int64_t getWorkItemCount() const { return states.getElementsPerStep(); }

    MSCRED_HOST_DEVICE void operator()(unsigned index) const {
        const int64_t gateOffset = states.getGateOffset(index);
        Gates<float> preactivations = states.loadGates(inputProjection + gateOffset) +
                                      states.loadGates(bias + index % states.channelCount);
        if (step > 0)
            preactivations = preactivations + states.loadGates(recurrentProjection + gateOffset);
        const Gates<float> gates = activateGates(preactivations);
        const float cell = computeCellState(gates, states.getPreviousCellState(step, index));
        states.cells[step * states.getElementsPerStep() + index] = cell;
        states.hidden[step * states.getElementsPerStep() + index] = computeHiddenState(gates, cell);
        if (savesGates) states.storeGates(inputProjection + gateOffset, gates);
    }
};

struct Softmax {
    LstmStates states;

    int64_t getWorkItemCount() const { return states.windowCount; }
    MSCRED_HOST_DEVICE void operator()(unsigned window) const {
        computeAttentionWeights(states.attention + window * states.sequenceLength,
                                states.sequenceLength);
    }
};

struct AttentionSum {
    LstmStates states;
    Tensor y;

    int64_t getWorkItemCount() const { return states.getElementsPerStep(); }

    MSCRED_HOST_DEVICE void operator()(unsigned index) const {
        const float* attention =
            states.attention + index / states.elementsPerWindow * states.sequenceLength;
        float sum = 0.0F;
        for (int t = 0; t < states.sequenceLength; ++t)
            sum += attention[t] * states.getHiddenState(t, index);
        *getElementAddress(y, index / states.channelCount, index % states.channelCount) = sum;
    }
};

struct SoftmaxBackward {
    LstmStates states;
    float* attentionWeightGradients;  ///< [windows, steps]

    int64_t getWorkItemCount() const { return states.windowCount; }
    MSCRED_HOST_DEVICE void operator()(unsigned window) const {
        backpropagateAttention(states.attention + window * states.sequenceLength,
                               attentionWeightGradients + window * states.sequenceLength,
                               states.sequenceLength);
    }
};

/// Replaces the activated gates of one step by the gradients of their pre-activations.
struct CellBackward {
    LstmStates states;
    int step;
    Tensor dy;
    const float* dAttentionLogits;  ///< [windows, steps]
    /// The gradient of this step's hidden state from the recurrent convolution of the next step.
    const float* dRecurrent;
    float* dCell;

    int64_t getWorkItemCount() const { return states.getElementsPerStep(); }

    MSCRED_HOST_DEVICE void operator()(unsigned index) const {
        const int lastStep = states.sequenceLength - 1;
        const unsigned windowOffset = index / states.elementsPerWindow * states.sequenceLength;
        const float dOutput =
            *getElementAddress(dy, index / states.channelCount, index % states.channelCount);
        float dHidden =
            states.attention[windowOffset + step] * dOutput +
            dAttentionLogits[windowOffset + step] * states.getHiddenState(lastStep, index);
        float dCellState = 0.0F;
        if (step == lastStep) {
            for (int t = 0; t <= lastStep; ++t)
                dHidden += dAttentionLogits[windowOffset + t] * states.getHiddenState(t, index);
        } else {
            dHidden += dRecurrent[index];
            dCellState = dCell[index];
        }
        float* gates = states.gates + step * kGateCount * states.getElementsPerStep() +
                       states.getGateOffset(index);
        states.storeGates(gates, backpropagateCell(states.loadGates(gates),
                                                   states.getPreviousCellState(step, index),
                                                   dHidden, dCellState));
        dCell[index] = dCellState;
    }
};

}  // namespace mscred::lowering
