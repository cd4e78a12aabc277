#pragma once

#include "core/compute/signature_math.h"
#include "tests/reference/feature_maps.h"

namespace mscred::reference {

/// Returns the frames [frames, sensors, sensors, scales] of `series` [rows, sensors].
FeatureMaps computeSignatures(const SignatureSpec& spec, ValueSpan series, int sensorCount,
                              std::span<const int32_t> frameEndRows);

struct CellErrorParameters {
    Values cellMean;
    Values inverseVariance;
    Values residualInverseVariance;
    double countThreshold = 0;
    double residualCoefficient = 1;
    double distanceCoefficient = 0;
};

/// Returns an array [windows, sensors, scales, 2] with the sum of the cell errors over each matrix
/// row, followed by the error of its diagonal cell.
Values computeSensorErrors(const CellErrorParameters& parameters, const FeatureMaps& observed,
                           const FeatureMaps& reconstructed);

struct Adam {
    Values weights;
    Values firstMoments = Values(weights.size());
    Values secondMoments = Values(weights.size());
    int iterationCount = 0;

    void applyStep(ValueSpan gradients, double learningRate);
};

}  // namespace mscred::reference
