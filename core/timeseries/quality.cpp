#include "core/timeseries/quality.h"

#include <cmath>

#include "core/timeseries/resampling_config.h"
#include "core/timeseries/sampling_interval.h"

namespace mscred {
namespace {

SensorQuality assessSensorQuality(std::span<const double> values) {
    SensorQuality quality{.minimum = NAN, .maximum = NAN, .mean = NAN};
    int64_t observedCount = 0;
    int64_t runCount = 0;
    int64_t runLength = 0;
    int64_t runStart = 0;
    int64_t longestRunLength = 0;
    double sum = 0;
    for (int64_t row = 0; row < std::ssize(values); ++row) {
        const double value = values[row];
        if (std::isnan(value)) continue;
        if (observedCount++ == 0 || value != values[runStart]) {
            ++runCount;
            runStart = row;
            runLength = 0;
            if (!(value >= quality.minimum)) quality.minimum = value;
            if (!(value <= quality.maximum)) quality.maximum = value;
        }
        if (++runLength > longestRunLength) {
            longestRunLength = runLength;
            quality.longestConstantRunStart = runStart;
            quality.longestConstantRunLength = row - runStart + 1;
        }
        sum += value;
    }
    quality.missingFraction =
        1 - static_cast<double>(observedCount) / static_cast<double>(values.size());
    if (observedCount > 0) quality.mean = sum / static_cast<double>(observedCount);
    quality.isConstant = runCount == 1;
    if (runCount > 10) {
        // State signals and coarsely quantised sensors normally have long constant runs, so a
        // sensor is stuck only if its other runs are short.
        const double meanOtherRunLength = static_cast<double>(observedCount - longestRunLength) /
                                          static_cast<double>(runCount - 1);
        quality.isStuck = meanOtherRunLength < 5 &&
                          static_cast<double>(longestRunLength) >= 30 * meanOtherRunLength;
    }
    return quality;
}

}  // namespace

DataQuality assessQuality(const SeriesView& series, const JobControl& job) {
    DataQuality quality;
    for (const SensorView& sensor : series.sensors) {
        job.reportProgress("Checking quality", static_cast<double>(quality.sensors.size()) /
                                                   static_cast<double>(series.sensors.size()));
        quality.sensors.push_back(assessSensorQuality(sensor.values));
    }
    quality.samplingInterval = estimateMedianSamplingInterval(series);
    for (int64_t row = 1; row < series.rowCount && quality.samplingInterval > 0s; ++row) {
        const Duration interval = series.times[row] - series.times[row - 1];
        const int64_t missingIntervalCount =
            interval == quality.samplingInterval
                ? 0
                : countIntervals(interval, quality.samplingInterval) - 1;
        if (missingIntervalCount > kDefaultFillLimit) {
            quality.gaps.push_back({row, interval});
        } else if (missingIntervalCount > 0) {
            ++quality.fillableGapCount;
        }
    }
    return quality;
}

}  // namespace mscred
