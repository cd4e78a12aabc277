#pragma once

#include <cmath>

#include "core/compute/host_device.h"

namespace mscred {

inline constexpr int kMaxScaleCount = 8;

/// The maximum absolute value in a preprocessed series. Its square is representable as a 16-bit
/// float.
inline constexpr float kMaxSeriesMagnitude = 250.0F;

enum class SignatureKind {
    InnerProduct,  ///< The mean product of two sensors, as in the MSCRED paper.
    /// The correlation off the diagonal and the log power on the diagonal.
    Correlation,
};

struct SignatureSpec {
    SignatureKind kind = SignatureKind::InnerProduct;
    int scaleCount = 3;
    int scaleLengths[kMaxScaleCount] = {10, 30, 60};  ///< In time steps, in ascending order.

    MSCRED_HOST_DEVICE int getMaxScaleLength() const { return scaleLengths[scaleCount - 1]; }
};

/// This constant is added to a sensor's power (its mean square), so that the logarithm is finite
/// for a sensor whose values are all zero.
inline constexpr float kPowerFloor = 0.15F;

/// Returns the factor for the matrix row and column of a sensor whose mean square is `power`. An
/// off-diagonal cell is mean(x_i * x_j) * gain_i * gain_j.
MSCRED_HOST_DEVICE float computeSignatureGain(SignatureKind kind, float power) {
    return kind == SignatureKind::Correlation ? 1.0F / ::sqrtf(power + kPowerFloor) : 1.0F;
}

/// Returns the diagonal cell of a sensor whose mean square is `power`.
MSCRED_HOST_DEVICE float computeSignatureDiagonal(SignatureKind kind, float power) {
    return kind == SignatureKind::Correlation ? ::logf(power + kPowerFloor) : power;
}

}  // namespace mscred
