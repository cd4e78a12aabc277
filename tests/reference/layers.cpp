#include "tests/reference/layers.h"

#include <cmath>

namespace mscred::reference {
namespace {

constexpr double kSeluLambda = 1.0507009873554805;
constexpr double kSeluAlpha = 1.6732632423543772;

/// Calls visit(inputOffset, outputOffset, weightOffset) for each output pixel, tap and input
/// channel. The last two offsets refer to output channel 0.
template <typename Visit>
void forEachTap(const ConvGeometry& geometry, const FeatureMaps& convInput,
                const FeatureMaps& convOutput, Visit visit) {
    for (int image = 0; image < convInput.imageCount; ++image)
        for (int y = 0; y < geometry.convOutput.height; ++y)
            for (int x = 0; x < geometry.convOutput.width; ++x)
                for (int tap = 0; tap < geometry.getTapCount(); ++tap) {
                    const int row =
                        y * geometry.stride - geometry.padTop + tap / geometry.kernelSize;
                    const int column =
                        x * geometry.stride - geometry.padLeft + tap % geometry.kernelSize;
                    if (row < 0 || row >= geometry.convInput.height || column < 0 ||
                        column >= geometry.convInput.width)
                        continue;
                    for (int i = 0; i < geometry.convInput.channelCount; ++i)
                        visit(convInput.getPixelOffset(image, row, column) + i,
                              convOutput.getPixelOffset(image, y, x),
                              (size_t{1} * tap * geometry.convInput.channelCount + i) *
                                  geometry.convOutput.channelCount);
                }
}

FeatureMaps computeForward(const ConvGeometry& geometry, ValueSpan weights,
                           const FeatureMaps& convInput) {
    FeatureMaps convOutput{convInput.imageCount, geometry.convOutput};
    forEachTap(geometry, convInput, convOutput,
               [&](size_t inputOffset, size_t outputOffset, size_t weightOffset) {
                   const double value = convInput.values[inputOffset];
                   for (int o = 0; o < geometry.convOutput.channelCount; ++o)
                       convOutput.values[outputOffset + o] += value * weights[weightOffset + o];
               });
    return convOutput;
}

FeatureMaps computeDataGradient(const ConvGeometry& geometry, ValueSpan weights,
                                const FeatureMaps& convOutput) {
    FeatureMaps convInput{convOutput.imageCount, geometry.convInput};
    forEachTap(geometry, convInput, convOutput,
               [&](size_t inputOffset, size_t outputOffset, size_t weightOffset) {
                   convInput.values[inputOffset] += computeDotProduct(
                       weights.subspan(weightOffset, geometry.convOutput.channelCount),
                       ValueSpan(convOutput.values).subspan(outputOffset));
               });
    return convInput;
}

Values computeWeightGradient(const ConvGeometry& geometry, const FeatureMaps& convInput,
                             const FeatureMaps& convOutput) {
    Values weights(geometry.getWeightCount());
    forEachTap(geometry, convInput, convOutput,
               [&](size_t inputOffset, size_t outputOffset, size_t weightOffset) {
                   const double value = convInput.values[inputOffset];
                   for (int o = 0; o < geometry.convOutput.channelCount; ++o)
                       weights[weightOffset + o] += value * convOutput.values[outputOffset + o];
               });
    return weights;
}

double computeSigmoid(double x) {
    return 1 / (1 + std::exp(-x));
}

/// The forward and backward passes of the ConvLSTM and its attention for one window.
class WindowPass {
public:
    WindowPass(const LstmSpec& spec, ValueSpan weights, const FeatureMaps& x, int window)
        : spec_(spec),
          geometry_(spec.getGeometry()),
          inputWeights_(weights.first(geometry_.getWeightCount())),
          recurrentWeights_(weights.subspan(inputWeights_.size(), inputWeights_.size())),
          bias_(weights.subspan(2 * inputWeights_.size())),
          cells_(1, FeatureMaps{1, spec.shape}),
          hidden_(cells_) {
        for (int t = 0; t < spec.sequenceLength; ++t)
            runStep(x.sliceImages(window + t * spec.framesPerStep, 1));
        for (int t = 1; t <= spec.sequenceLength; ++t)
            attention_.push_back(computeDotProduct(hidden_[t].values, hidden_.back().values) /
                                 spec.sequenceLength);
        const double maxLogit = std::ranges::max(attention_);
        double sum = 0;
        for (double& weight : attention_) sum += weight = std::exp(weight - maxLogit);
        for (double& weight : attention_) weight /= sum;
    }

    Values computeOutput() const {
        Values y(hidden_[0].values.size());
        for (int t = 0; t < spec_.sequenceLength; ++t)
            for (size_t e = 0; e < y.size(); ++e) y[e] += attention_[t] * hidden_[t + 1].values[e];
        return y;
    }

    void addGradients(const Values& dy, int window, Gradients& total) const {
        std::vector<Values> dHidden = backpropagateAttention(dy);
        Values dCell(dy.size());
        const std::span<double> dWeights = total.weights;
        for (int t = spec_.sequenceLength - 1; t >= 0; --t) {
            const FeatureMaps dPreactivations = backpropagateCell(t, dHidden[t + 1], dCell);
            const size_t frame = total.input.getPixelOffset(window + t * spec_.framesPerStep, 0, 0);
            addElementwise(std::span(total.input.values).subspan(frame),
                           computeDataGradient(geometry_, inputWeights_, dPreactivations).values);
            addElementwise(dWeights, computeWeightGradient(geometry_, frames_[t], dPreactivations));
            for (size_t e = 0; e < dPreactivations.values.size(); ++e)
                dWeights[2 * inputWeights_.size() + e % bias_.size()] += dPreactivations.values[e];
            if (t == 0) break;
            addElementwise(
                dHidden[t],
                computeDataGradient(geometry_, recurrentWeights_, dPreactivations).values);
            addElementwise(dWeights.subspan(inputWeights_.size()),
                           computeWeightGradient(geometry_, hidden_[t], dPreactivations));
        }
    }

private:
    size_t getGateIndex(size_t element, int gateNumber) const {
        const int channelCount = spec_.shape.channelCount;
        return (element / channelCount * kGateCount + gateNumber) * channelCount +
               element % channelCount;
    }

    void runStep(const FeatureMaps& frame) {
        FeatureMaps gates = computeForward(geometry_, inputWeights_, frame);
        if (!frames_.empty())
            addElementwise(gates.values,
                           computeForward(geometry_, recurrentWeights_, hidden_.back()).values);
        for (size_t e = 0; e < gates.values.size(); ++e) gates.values[e] += bias_[e % bias_.size()];
        FeatureMaps cell = cells_.back();
        FeatureMaps hidden = cell;
        for (size_t e = 0; e < cell.values.size(); ++e) {
            const auto getGate = [&](int gateNumber) -> double& {
                return gates.values[getGateIndex(e, gateNumber)];
            };
            getGate(0) = computeSigmoid(getGate(0));
            getGate(1) = std::tanh(getGate(1));
            getGate(2) = computeSigmoid(getGate(2) + 1);
            getGate(3) = computeSigmoid(getGate(3));
            cell.values[e] = getGate(0) * getGate(1) + getGate(2) * cell.values[e];
            hidden.values[e] = getGate(3) * std::tanh(cell.values[e]);
        }
        frames_.push_back(frame);
        gates_.push_back(gates);
        cells_.push_back(cell);
        hidden_.push_back(hidden);
    }

    std::vector<Values> backpropagateAttention(const Values& dy) const {
        std::vector<Values> dHidden(spec_.sequenceLength + 1, Values(dy.size()));
        const double mean = computeDotProduct(dy, computeOutput());
        for (int t = 0; t < spec_.sequenceLength; ++t) {
            const Values& hidden = hidden_[t + 1].values;
            const double dAttentionLogit =
                attention_[t] * (computeDotProduct(dy, hidden) - mean) / spec_.sequenceLength;
            for (size_t e = 0; e < dy.size(); ++e) {
                dHidden[t + 1][e] +=
                    attention_[t] * dy[e] + dAttentionLogit * hidden_.back().values[e];
                dHidden.back()[e] += dAttentionLogit * hidden[e];
            }
        }
        return dHidden;
    }

    FeatureMaps backpropagateCell(int t, const Values& dHidden, Values& dCell) const {
        FeatureMaps dPreactivations{1, geometry_.convOutput};
        for (size_t e = 0; e < dCell.size(); ++e) {
            const auto getGate = [&](int gateNumber) {
                return gates_[t].values[getGateIndex(e, gateNumber)];
            };
            const auto getSigmoidDerivative = [&](int gateNumber) {
                return getGate(gateNumber) * (1 - getGate(gateNumber));
            };
            const double tanhCell = std::tanh(cells_[t + 1].values[e]);
            dCell[e] += dHidden[e] * getGate(3) * (1 - tanhCell * tanhCell);
            dPreactivations.values[getGateIndex(e, 0)] =
                dCell[e] * getGate(1) * getSigmoidDerivative(0);
            dPreactivations.values[getGateIndex(e, 1)] =
                dCell[e] * getGate(0) * (1 - getGate(1) * getGate(1));
            dPreactivations.values[getGateIndex(e, 2)] =
                dCell[e] * cells_[t].values[e] * getSigmoidDerivative(2);
            dPreactivations.values[getGateIndex(e, 3)] =
                dHidden[e] * tanhCell * getSigmoidDerivative(3);
            dCell[e] *= getGate(2);
        }
        return dPreactivations;
    }

    LstmSpec spec_;
    ConvGeometry geometry_;
    ValueSpan inputWeights_, recurrentWeights_, bias_;
    std::vector<FeatureMaps> cells_, hidden_;  // Element 0 of each is the zero initial state.
    std::vector<FeatureMaps> frames_, gates_;
    Values attention_;
};

}  // namespace

double computeSelu(double x) {
    return kSeluLambda * (x > 0 ? x : kSeluAlpha * std::expm1(x));
}

void applySeluDerivative(FeatureMaps& gradient, const FeatureMaps& output, int channelCount) {
    for (size_t e = 0; e < gradient.values.size(); ++e) {
        if (static_cast<int>(e % output.shape.channelCount) >= channelCount) continue;
        gradient.values[e] *=
            output.values[e] > 0 ? kSeluLambda : output.values[e] + kSeluLambda * kSeluAlpha;
    }
}

FeatureMaps runForward(const ConvSpec& spec, ValueSpan weights, const FeatureMaps& x) {
    FeatureMaps y =
        (spec.isTransposed ? computeDataGradient : computeForward)(spec.geometry, weights, x);
    if (spec.hasSelu) std::ranges::transform(y.values, y.values.begin(), computeSelu);
    return y;
}

Gradients runBackward(const ConvSpec& spec, ValueSpan weights, const FeatureMaps& x,
                      const FeatureMaps& dy) {
    FeatureMaps dx =
        (spec.isTransposed ? computeForward : computeDataGradient)(spec.geometry, weights, dy);
    applySeluDerivative(dx, x, spec.seluInputChannelCount);
    return {dx, spec.isTransposed ? computeWeightGradient(spec.geometry, dy, x)
                                  : computeWeightGradient(spec.geometry, x, dy)};
}

FeatureMaps runForward(const LstmSpec& spec, ValueSpan weights, const FeatureMaps& x) {
    FeatureMaps y{spec.windowCount, spec.shape};
    for (int window = 0; window < spec.windowCount; ++window)
        std::ranges::copy(WindowPass(spec, weights, x, window).computeOutput(),
                          &y.values[y.getPixelOffset(window, 0, 0)]);
    return y;
}

Gradients runBackward(const LstmSpec& spec, ValueSpan weights, const FeatureMaps& x,
                      const FeatureMaps& dy) {
    Gradients total{FeatureMaps{x.imageCount, x.shape}, Values(weights.size())};
    for (int window = 0; window < spec.windowCount; ++window)
        WindowPass(spec, weights, x, window)
            .addGradients(dy.sliceImages(window, 1).values, window, total);
    if (spec.hasSeluInput) applySeluDerivative(total.input, x, x.shape.channelCount);
    return total;
}

}  // namespace mscred::reference
