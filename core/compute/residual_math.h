#pragma once

#include "core/compute/host_device.h"

namespace mscred {

/// The coefficients that combine a cell's residual (observed - reconstructed) and its distance
/// (observed - cellMean) into the cell error.
struct ErrorTerms {
    /// If this threshold is positive, a cell contributes 1 when its error exceeds the threshold,
    /// and 0 otherwise.
    float countThreshold = 0.0F;
    float residualCoefficient = 1.0F;
    float distanceCoefficient = 0.0F;

    bool operator==(const ErrorTerms&) const = default;
};

/// Defines the error of each cell of a frame, given its reconstruction, as the maximum of
///
///     inverseVariance * (residualCoefficient * residual^2 + distanceCoefficient * distance^2)
///     residualInverseVariance * residual^2
struct CellErrorSpec {
    /// Each of the three arrays has the shape [sensors, sensors, scales] and is in device memory.
    const float* cellMean = nullptr;
    const float* inverseVariance = nullptr;
    const float* residualInverseVariance = nullptr;
    ErrorTerms terms;
};

/// The cell errors of one sensor at one scale.
struct SensorError {
    float rowSum;  ///< The sum over the sensor's matrix row, including the diagonal cell.
    float diagonal;
};

MSCRED_HOST_DEVICE float computeCellError(const CellErrorSpec& spec, int64_t cellIndex,
                                          float observed, float reconstructed) {
    const ErrorTerms& terms = spec.terms;
    const float residual = observed - reconstructed;
    const float distance = observed - spec.cellMean[cellIndex];
    const float combinedError =
        spec.inverseVariance[cellIndex] * (terms.residualCoefficient * residual * residual +
                                           terms.distanceCoefficient * distance * distance);
    const float residualError = spec.residualInverseVariance[cellIndex] * residual * residual;
    const float error = residualError > combinedError ? residualError : combinedError;
    if (terms.countThreshold > 0.0F) return error > terms.countThreshold ? 1.0F : 0.0F;
    return error;
}

}  // namespace mscred
