#pragma once

#include <array>
#include <cmath>

#include "core/timeseries/row_range.h"
#include "core/timeseries/series_view.h"

namespace mscred {

/// How a sensor's values were written in the training data. The default changes and flags nothing.
struct ValueFormat {
    double period = 0;  ///< 360 or 2 pi for an angle, and otherwise 0.
    double centre = 0;  ///< An angle's circular mean.
    /// The rounding step of the training values. A later one is reported if it is larger than this
    /// and at most maxRoundingStep; beyond that, a round value indicates a stuck or saturated
    /// sensor.
    double roundingStep = 0;
    double maxRoundingStep = 0;
};

ValueFormat estimateValueFormat(const SensorView& sensor, std::span<const RowRange> trainingRows);

/// Returns the angle that equals `value` modulo `period` and is closest to `reference`. A `period`
/// of 0 returns `value`.
inline double unwrapAngle(double value, double reference, double period) {
    return period > 0 ? value - period * std::round((value - reference) / period) : value;
}

/// Finds the apparent rounding step of a stream of values: the largest power of ten of which the
/// last kWindowLength non-zero values are all multiples. A reading that was finer and has since
/// kept one round value is stuck rather than rounded, and does not count.
class RoundingMonitor {
public:
    static constexpr int kWindowLength = 32;

    RoundingMonitor() = default;
    /// Considers the powers of ten in (`minStep`, `maxStep`], from 1e-8 to 1.
    RoundingMonitor(double minStep, double maxStep);

    bool isActive() const { return maxDecimalCount_ >= minDecimalCount_; }
    /// Returns the apparent step, or 0 where it is none of those considered.
    double observeValue(double value);

private:
    static constexpr std::array kPowersOfTen{1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8};

    int minDecimalCount_ = 0;
    int maxDecimalCount_ = -1;
    int64_t valueCount_ = 0;
    double lastValue_ = 0;
    int64_t lastChange_ = 0;  ///< valueCount_ at the last value that differed from the one before.
    /// For each number of decimals, valueCount_ at the last value that needed one more.
    std::array<int64_t, kPowersOfTen.size()> lastMismatches_{};
};

}  // namespace mscred
