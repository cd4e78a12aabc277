#include "tests/reference/statistics.h"

#include <cmath>

namespace mscred::reference {

FeatureMaps computeSignatures(const SignatureSpec& spec, ValueSpan series, int sensorCount,
                              std::span<const int32_t> frameEndRows) {
    FeatureMaps frames{static_cast<int>(frameEndRows.size()),
                       {sensorCount, sensorCount, spec.scaleCount}};
    for (int frame = 0; frame < frames.imageCount; ++frame)
        for (int scale = 0; scale < spec.scaleCount; ++scale) {
            const auto computeMeanProduct = [&](int a, int b) {
                double sum = 0;
                for (int lag = 0; lag < spec.scaleLengths[scale]; ++lag) {
                    const size_t row = size_t{1} * (frameEndRows[frame] - lag) * sensorCount;
                    sum += series[row + a] * series[row + b];
                }
                return sum / spec.scaleLengths[scale];
            };
            Values power(sensorCount);
            for (int i = 0; i < sensorCount; ++i) power[i] = computeMeanProduct(i, i) + kPowerFloor;
            for (int i = 0; i < sensorCount; ++i)
                for (int j = 0; j < sensorCount; ++j) {
                    double cell = computeMeanProduct(i, j);
                    if (spec.kind == SignatureKind::Correlation)
                        cell = i == j ? std::log(power[i]) : cell / std::sqrt(power[i] * power[j]);
                    frames.values[frames.getPixelOffset(frame, i, j) + scale] = cell;
                }
        }
    return frames;
}

Values computeSensorErrors(const CellErrorParameters& parameters, const FeatureMaps& observed,
                           const FeatureMaps& reconstructed) {
    const size_t sensorCount = observed.shape.height;
    const size_t scaleCount = observed.shape.channelCount;
    Values errors(observed.imageCount * sensorCount * scaleCount * 2);
    for (size_t e = 0; e < observed.values.size(); ++e) {
        const size_t cell = e % observed.getElementsPerImage();
        const double residual = observed.values[e] - reconstructed.values[e];
        const double distance = observed.values[e] - parameters.cellMean[cell];
        double error = parameters.inverseVariance[cell] *
                       (parameters.residualCoefficient * residual * residual +
                        parameters.distanceCoefficient * distance * distance);
        error = std::max(error, parameters.residualInverseVariance[cell] * residual * residual);
        if (parameters.countThreshold > 0) error = error > parameters.countThreshold ? 1 : 0;
        const size_t row = e / scaleCount / sensorCount;
        const size_t errorOffset = (row * scaleCount + e % scaleCount) * 2;
        errors[errorOffset] += error;
        if (row % sensorCount == e / scaleCount % sensorCount) errors[errorOffset + 1] = error;
    }
    return errors;
}

void Adam::applyStep(ValueSpan gradients, double learningRate) {
    ++iterationCount;
    for (size_t i = 0; i < weights.size(); ++i) {
        firstMoments[i] = 0.9 * firstMoments[i] + 0.1 * gradients[i];
        secondMoments[i] = 0.999 * secondMoments[i] + 0.001 * gradients[i] * gradients[i];
        const double rmsGradient =
            std::sqrt(secondMoments[i] / (1 - std::pow(0.999, iterationCount)));
        weights[i] -= learningRate * firstMoments[i] / (1 - std::pow(0.9, iterationCount)) /
                      (rmsGradient + 1e-8);
    }
}

}  // namespace mscred::reference
