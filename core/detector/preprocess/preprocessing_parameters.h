#pragma once

#include <cmath>
#include <vector>

namespace mscred {

/// The largest lag of a sensor's autoregressive prediction, in steps.
inline constexpr int kFilterOrder = 5;

/// The smallest variation that is treated as signal, in standard deviations of a sensor. A smooth
/// sensor's innovations are so small that the rounding of a later export would dominate them.
inline constexpr float kNoiseFloor = 0.15F;

/// An exceedance can last for days. It is limited to this magnitude, so that other faults remain
/// visible meanwhile.
inline constexpr float kExceedanceLimit = 2;

/// The fitted map from sensor values x to the values u of which signatures are taken:
///
///     standardised value  z[t] = (x[t] - offset) / scale
///     innovation          e[t] = sum over k of filterTaps[k] * z[t - k], within +-innovationLimit
///     whitened value      w[t] = z[t] * valueWhitening
///     exceedance          d[t] = w[t] - clamp(w[t], lowerControlLimit, upperControlLimit),
///                                within +-kExceedanceLimit
///     preprocessed value  u[t] = e[t] * innovationWhitening + d[t]
///
/// Under PreprocessingMethod::MinMax only `offset` and `scale` are set, and u = z. The matrices
/// are symmetric, [sensors, sensors].
struct PreprocessingParameters {
    std::vector<double> offset;
    std::vector<double> scale;
    std::vector<float> filterTaps;  ///< [sensors, kFilterOrder + 1]
    std::vector<float> innovationLimit;
    std::vector<float> innovationWhitening;
    std::vector<float> innovationCovariance;
    std::vector<float> valueWhitening;
    std::vector<float> lowerControlLimit;
    std::vector<float> upperControlLimit;
    /// A fault in one sensor also causes smaller exceedances in the others. If this is set, one
    /// factor scales all exceedances of a step to the limit, which preserves their order.
    /// Otherwise, as in model format 1, each is clamped.
    bool scalesExceedanceUniformly = true;
    /// Whether an earlier innovation replaces one that reads a forward-filled value, and the
    /// conditional mean replaces that value in the exceedances.
    bool substitutesFilledValues = false;

    bool hasInnovationFilter() const { return !filterTaps.empty(); }
};

/// Training treats a value outside these bounds as missing.
struct OutlierBounds {
    double low = -INFINITY;
    double high = INFINITY;

    double maskOutlier(double value) const { return value >= low && value <= high ? value : NAN; }
};

}  // namespace mscred
