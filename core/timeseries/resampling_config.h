#pragma once

#include "core/base/diagnostic.h"
#include "core/timeseries/series_view.h"
#include "core/timeseries/value_format.h"

namespace mscred {

/// The default for the largest number of consecutive missing steps that are forward-filled.
inline constexpr int kDefaultFillLimit = 10;

/// How rows become evenly spaced steps. Training chooses it and the model stores it, so that a
/// row's result does not depend on the rest of a later file.
struct ResamplingConfig {
    Duration samplingInterval{};  ///< Zero where the training data had no times.
    int fillLimit = kDefaultFillLimit;
    /// For each sensor, the number of steps for which its last value is forward-filled: fillLimit,
    /// or more for a sensor that is logged less often than the others.
    std::vector<int> holdLimits;
    /// For each sensor, the 90th percentile of the intervals between its training values, and at
    /// least the sampling interval. Zero where it is unknown.
    std::vector<Duration> expectedIntervals;
    /// One for each sensor, or none to take all values as they are.
    std::vector<ValueFormat> valueFormats;
};

/// `series` holds the modelled sensors on the training rows. The other arguments are the user's.
ResamplingConfig chooseResamplingConfig(const SeriesView& series,
                                        std::optional<Duration> samplingInterval = {},
                                        std::optional<int> fillLimit = {});

Diagnostic describeInsufficientRate(Duration dataInterval, Duration modelInterval);

}  // namespace mscred
