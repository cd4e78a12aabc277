#include "core/timeseries/resampling_config.h"

#include <format>

#include "core/base/errors.h"
#include "core/timeseries/limits.h"
#include "core/timeseries/sampling_interval.h"

namespace mscred {

ResamplingConfig chooseResamplingConfig(const SeriesView& series,
                                        std::optional<Duration> samplingInterval,
                                        std::optional<int> fillLimit) {
    if (samplingInterval) {
        if (*samplingInterval <= Duration() || !series.hasTimes())
            throw InputError("A time step must be positive, and needs data with times.");
        const Duration rowInterval = estimateSamplingInterval(series.times);
        if (rowInterval - *samplingInterval > *samplingInterval / 10)
            throw InputError(describeInsufficientRate(rowInterval, *samplingInterval));
    }
    const Duration interval =
        samplingInterval ? *samplingInterval : estimateMedianSamplingInterval(series);
    ResamplingConfig config{interval, fillLimit.value_or(kDefaultFillLimit)};
    if (config.fillLimit < 0) {
        throw InputError(
            std::format("The fill limit is {}; it must not be negative.", config.fillLimit));
    }
    for (const SensorView& sensor : series.sensors) {
        const IntervalStatistics intervals = computeIntervalStatistics(series.times, sensor.values);
        const bool isSlower = intervals.nominal > interval + interval / 2;
        const int64_t slowSensorLimit =
            isSlower ? 2 * std::min(countIntervals(intervals.percentile95, interval), kMaxRowCount)
                     : 0;
        config.holdLimits.push_back(std::max(config.fillLimit, static_cast<int>(slowSensorLimit)));
        config.expectedIntervals.push_back(std::max(intervals.percentile90, interval));
    }
    return config;
}

Diagnostic describeInsufficientRate(Duration dataInterval, Duration modelInterval) {
    return makeDiagnostic("sampling-rate-too-low",
                          "The data has a row every {data_interval}, but the model needs one every "
                          "{model_interval}. Use finer data, or train with a time step of "
                          "{data_interval}.",
                          {{"data_interval", formatDuration(dataInterval)},
                           {"model_interval", formatDuration(modelInterval)}});
}

}  // namespace mscred
