#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

namespace mscred {

/// A deviation is the running median of this many steps on either side, which is its look-ahead.
inline constexpr int kDeviationRadius = 30;
inline constexpr int kMaxModeCount = 8;
inline constexpr int kMaxLagLength = 8;

/// A mixture of Gaussians with full covariance matrices. Each component is an operating mode.
struct GaussianMixture {
    std::vector<float> means;       ///< [modes, features]
    std::vector<float> precisions;  ///< [modes, features, features]: the inverse covariances.
    std::vector<float> logWeights;  ///< [modes]: ln(weight) + ln(det(precision)) / 2.

    int getModeCount() const { return static_cast<int>(logWeights.size()); }
    int getFeatureCount() const { return static_cast<int>(means.size() / logWeights.size()); }
};

/// Predicts each sensor from the others. The features of a step are the standardised values
/// z = (x - offset) / scale, followed, where lagLength is positive, by each sensor's mean over that
/// many preceding steps. A sensor's expected value is its conditional mean given the features of
/// the other sensors, and its normal band is
///
///     max(bandFactor * conditional standard deviation, minBand).
///
/// The vectors have one element for each sensor.
struct ExpectedValueModel {
    std::vector<double> offset;
    std::vector<double> scale;
    int lagLength = 0;
    GaussianMixture mixture;
    std::vector<float> bandFactors;
    std::vector<float> minBands;
    /// 0 for a sensor whose prediction did not hold on other parts of the normal steps. It has an
    /// expected value, but no part in the deviation score.
    std::vector<int32_t> predictableFlags;
    /// 1 for a sensor that is calculated from modelled ones. It would confirm their faulty values,
    /// so it predicts no other sensor, and is not predictable.
    std::vector<int32_t> dependentFlags;

    bool isFitted() const { return !offset.empty(); }
    int getSensorCount() const { return static_cast<int>(offset.size()); }
    /// Whether a sensor with this value is used to predict the others.
    bool isPeer(int sensor, float value) const {
        return dependentFlags[sensor] == 0 && !std::isnan(value);
    }
    bool isPredictable(int sensor) const { return isFitted() && predictableFlags[sensor] != 0; }
};

}  // namespace mscred
