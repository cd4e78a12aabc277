#pragma once

#include <cmath>

#include "core/compute/host_device.h"

// The per-element arithmetic that all backends share. T is float or a SIMD vector with arithmetic
// operators. The Math policy supplies the functions whose implementation depends on the instruction
// set.

namespace mscred {

inline constexpr float kSeluScale = 1.0507009873554805F;
/// The SELU scale multiplied by alpha.
inline constexpr float kSeluScaledAlpha = 1.7580993408473766F;
/// This constant is added to the pre-activation of the forget gate.
inline constexpr float kForgetBias = 1.0F;

struct ScalarMath {
    static MSCRED_HOST_DEVICE float splat(float x) { return x; }
    static MSCRED_HOST_DEVICE float expm1(float x) { return ::expm1f(x); }
    static MSCRED_HOST_DEVICE float sqrt(float x) { return ::sqrtf(x); }
    static MSCRED_HOST_DEVICE float tanh(float x) { return ::tanhf(x); }
    static MSCRED_HOST_DEVICE float sigmoid(float x) { return 1.0F / (1.0F + ::expf(-x)); }
    static MSCRED_HOST_DEVICE float selectIfPositive(float x, float positiveValue,
                                                     float otherValue) {
        return x > 0.0F ? positiveValue : otherValue;
    }
};

/// SELU(x) = kSeluScale * x for x > 0, and kSeluScaledAlpha * (exp(x) - 1) otherwise.
template <typename Math = ScalarMath, typename T>
MSCRED_HOST_DEVICE T computeSelu(T x) {
    return Math::selectIfPositive(x, Math::splat(kSeluScale) * x,
                                  Math::splat(kSeluScaledAlpha) * Math::expm1(x));
}

/// Returns the derivative of SELU as a function of its output y, which is kSeluScale for y > 0 and
/// y + kSeluScaledAlpha otherwise.
template <typename Math = ScalarMath, typename T>
MSCRED_HOST_DEVICE T computeSeluDerivative(T y) {
    return Math::selectIfPositive(y, Math::splat(kSeluScale), y + Math::splat(kSeluScaledAlpha));
}

template <typename T>
struct Gates {
    T input, candidate, forget, output;
};

template <typename Math = ScalarMath, typename T>
MSCRED_HOST_DEVICE Gates<T> activateGates(const Gates<T>& preactivations) {
    return {Math::sigmoid(preactivations.input), Math::tanh(preactivations.candidate),
            Math::sigmoid(preactivations.forget + Math::splat(kForgetBias)),
            Math::sigmoid(preactivations.output)};
}

/// c[t] = i * g + f * c[t-1], where i, g and f are the activated input, candidate and forget gates.
template <typename T>
MSCRED_HOST_DEVICE T computeCellState(const Gates<T>& gates, T previousCell) {
    return gates.input * gates.candidate + gates.forget * previousCell;
}

/// h[t] = o * tanh(c[t]), where o is the activated output gate.
template <typename Math = ScalarMath, typename T>
MSCRED_HOST_DEVICE T computeHiddenState(const Gates<T>& gates, T cell) {
    return gates.output * Math::tanh(cell);
}

/// Returns the gradient of the loss with respect to the gate pre-activations of step t. On entry
/// `dCell` is the gradient of c[t] from step t + 1, and on return it is the gradient of c[t-1].
template <typename Math = ScalarMath, typename T>
MSCRED_HOST_DEVICE Gates<T> backpropagateCell(const Gates<T>& gates, T previousCell, T dHidden,
                                              T& dCell) {
    const T one = Math::splat(1.0F);
    const T tanhCell = Math::tanh(computeCellState(gates, previousCell));
    const T dCellTotal = dCell + dHidden * gates.output * (one - tanhCell * tanhCell);
    dCell = dCellTotal * gates.forget;
    return {dCellTotal * gates.candidate * gates.input * (one - gates.input),
            dCellTotal * gates.input * (one - gates.candidate * gates.candidate),
            dCell * previousCell * (one - gates.forget),
            dHidden * tanhCell * gates.output * (one - gates.output)};
}

/// Replaces the logits z[t] = <h[t], h[last]> by the attention weights softmax(z / sequenceLength).
MSCRED_HOST_DEVICE void computeAttentionWeights(float* attentionLogits, int sequenceLength) {
    float maxLogit = attentionLogits[0];
    for (int t = 1; t < sequenceLength; ++t) maxLogit = ::fmaxf(maxLogit, attentionLogits[t]);
    float sum = 0.0F;
    for (int t = 0; t < sequenceLength; ++t)
        sum += attentionLogits[t] = ::expf((attentionLogits[t] - maxLogit) / sequenceLength);
    for (int t = 0; t < sequenceLength; ++t) attentionLogits[t] /= sum;
}

/// Replaces the attention weight gradients g[t] = <dy, h[t]> by the logit gradients
/// weights[t] * (g[t] - sum_s weights[s] * g[s]) / sequenceLength.
MSCRED_HOST_DEVICE void backpropagateAttention(const float* weights,
                                               float* attentionWeightGradients,
                                               int sequenceLength) {
    float mean = 0.0F;
    for (int t = 0; t < sequenceLength; ++t) mean += weights[t] * attentionWeightGradients[t];
    for (int t = 0; t < sequenceLength; ++t)
        attentionWeightGradients[t] =
            weights[t] * (attentionWeightGradients[t] - mean) / sequenceLength;
}

inline constexpr float kAdamBeta1 = 0.9F;
inline constexpr float kAdamBeta2 = 0.999F;
inline constexpr float kAdamEpsilon = 1e-8F;

/// The coefficients that change with the Adam iteration number t. The struct is stored in device
/// memory, so that a recorded CommandGraph reads the current values.
struct AdamStep {
    /// Converts the stored gradient to the gradient of the mean loss.
    float gradientScale;
    float stepSize;                ///< learningRate / (1 - beta1^t)
    float secondMomentCorrection;  ///< 1 / (1 - beta2^t)
};

template <typename Math = ScalarMath, typename T>
MSCRED_HOST_DEVICE void applyAdamUpdate(const AdamStep& step, T gradient, T& weight, T& firstMoment,
                                        T& secondMoment) {
    gradient = gradient * Math::splat(step.gradientScale);
    firstMoment = firstMoment + Math::splat(1.0F - kAdamBeta1) * (gradient - firstMoment);
    secondMoment =
        secondMoment + Math::splat(1.0F - kAdamBeta2) * (gradient * gradient - secondMoment);
    const T rmsGradient = Math::sqrt(secondMoment * Math::splat(step.secondMomentCorrection));
    weight = weight -
             Math::splat(step.stepSize) * firstMoment / (rmsGradient + Math::splat(kAdamEpsilon));
}

}  // namespace mscred
