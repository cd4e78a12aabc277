#include "core/timeseries/sampling_interval.h"

#include <cmath>

namespace mscred {
namespace {

/// Returns intervals between the rows for which isIncluded(row) holds, from up to 32 evenly spaced
/// blocks, so that the cost does not grow with the row count.
std::vector<Duration> sampleIntervals(std::span<const Time> times, const auto& isIncluded) {
    constexpr size_t kBlockCount = 32;
    constexpr size_t kIntervalsPerBlock = 512;
    const size_t stride = std::max(kIntervalsPerBlock, times.size() / kBlockCount + 1);
    std::vector<Duration> intervals;
    Time previousTime = kNoTime;
    for (size_t firstRow = 0; firstRow < times.size(); firstRow += stride) {
        const size_t endRow = std::min(firstRow + stride, times.size());
        const size_t maxIntervalCount = intervals.size() + kIntervalsPerBlock;
        size_t row = firstRow;
        for (; row < endRow && intervals.size() < maxIntervalCount; ++row) {
            if (!isIncluded(row)) continue;
            if (previousTime != kNoTime && times[row] > previousTime)
                intervals.push_back(times[row] - previousTime);
            previousTime = times[row];
        }
        if (row < endRow) previousTime = kNoTime;
    }
    return intervals;
}

/// Returns the median where half the intervals equal it. Otherwise returns their trimmed mean if
/// that is within 2.5% of a round duration, rounded to it, and else the median.
Duration estimateNominalInterval(std::vector<Duration>& intervals) {
    using namespace std::chrono_literals;
    if (intervals.empty()) return {};
    const Duration median = computeQuantile(intervals, 0.5);
    if (2 * std::ranges::count(intervals, median) >= std::ssize(intervals)) return median;

    double sum = 0;
    double count = 0;
    for (const Duration interval : intervals) {
        if (std::chrono::abs(interval - median) > median / 3 * 2) continue;
        sum += static_cast<double>(interval.count());
        ++count;
    }
    const double mean = sum / count;
    for (const Duration unit :
         std::initializer_list<Duration>{24h, 1h, 5min, 1min, 5s, 1s, 100ms, 10ms, 1ms}) {
        const double rounded = std::round(mean / unit.count()) * unit.count();
        if (std::abs(rounded - mean) <= 0.025 * mean &&
            rounded < kMaxTime.time_since_epoch().count())
            return Duration(std::llround(rounded));
    }
    return median;
}

}  // namespace

Duration computeQuantile(std::span<Duration> durations, double probability) {
    const auto quantile =
        durations.begin() + static_cast<int64_t>(probability * (durations.size() - 1));
    std::ranges::nth_element(durations, quantile);
    return *quantile;
}

Duration estimateSamplingInterval(std::span<const Time> times) {
    std::vector<Duration> intervals = sampleIntervals(times, [](size_t) { return true; });
    return estimateNominalInterval(intervals);
}

IntervalStatistics computeIntervalStatistics(std::span<const Time> times,
                                             std::span<const double> values) {
    if (values.empty()) return {};
    std::vector<Duration> intervals =
        sampleIntervals(times, [&](size_t row) { return !std::isnan(values[row]); });
    if (intervals.empty()) return {};
    return {estimateNominalInterval(intervals), computeQuantile(intervals, 0.9),
            computeQuantile(intervals, 0.95)};
}

Duration estimateMedianSamplingInterval(const SeriesView& series) {
    std::vector<Duration> intervals;
    for (const SensorView& sensor : series.sensors) {
        const Duration interval = computeIntervalStatistics(series.times, sensor.values).nominal;
        if (interval > Duration()) intervals.push_back(interval);
    }
    return intervals.empty() ? estimateSamplingInterval(series.times)
                             : computeQuantile(intervals, 0.5);
}

}  // namespace mscred
