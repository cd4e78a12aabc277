#pragma once

#include <algorithm>
#include <span>

#include "core/timeseries/series_view.h"

namespace mscred {

/// Returns the interval that most consecutive `times` keep, with jitter averaged out, or zero where
/// the time never increases.
Duration estimateSamplingInterval(std::span<const Time> times);

/// Statistics of the intervals between one sensor's values. All are zero with fewer than two.
struct IntervalStatistics {
    Duration nominal{};
    Duration percentile90{};
    Duration percentile95{};
};

IntervalStatistics computeIntervalStatistics(std::span<const Time> times,
                                             std::span<const double> values);

/// Returns the median of the sensors' nominal intervals, or zero without times.
Duration estimateMedianSamplingInterval(const SeriesView& series);

/// Returns the number of intervals in `duration`, at least 1. To tolerate jitter, a remainder is
/// rounded up only above two thirds.
inline int64_t countIntervals(Duration duration, Duration samplingInterval) {
    const bool roundsUp = duration % samplingInterval > samplingInterval / 3 * 2;
    return std::max<int64_t>(1, duration / samplingInterval + (roundsUp ? 1 : 0));
}

/// Returns ceil(time / samplingInterval).
inline int64_t computeCeilingGridIndex(Time time, Duration samplingInterval) {
    const Duration sinceEpoch = time.time_since_epoch();
    return sinceEpoch / samplingInterval + (sinceEpoch % samplingInterval > Duration() ? 1 : 0);
}

/// Returns the lower `probability` quantile of `durations`, which it reorders. Requires one or
/// more.
Duration computeQuantile(std::span<Duration> durations, double probability);

}  // namespace mscred
