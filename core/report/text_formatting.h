#pragma once

#include "core/base/strings.h"
#include "core/detector/events/events.h"
#include "core/evaluation/metrics.h"

namespace mscred {

// Text formatting shared by the front ends and the reports. NaN is formatted as a dash.

/// Formats `value` with four significant digits, or more if `valueRange` is small relative to it.
std::string formatCompactNumber(double value, double valueRange = 0);
std::string formatPercentage(double fraction);
/// Returns, for example, "3.2 ms", "45 s" or "2 h 30 min".
std::string formatApproximateDuration(double seconds);
/// Returns, for example, "5, 10 and 30 time steps (5 min, 10 min and 30 min)". The durations are
/// omitted if `samplingInterval` is 0.
std::string formatStepsWithDuration(std::span<const int> stepCounts, Duration samplingInterval);
/// Joins `items` as "a, b and c".
std::string formatList(std::span<const std::string> items);

std::string describeThresholdRule(const ThresholdRule& rule);

/// Returns, for example, "+4.06 A", or an empty string where the event has no deviation.
std::string formatDeviation(const Event& event, std::string_view unit);
/// Returns, for example, "The median of Current is 41.2 A, against an expected 37.1 A (+4.06 A).
/// The event is still going on." Each sentence is omitted where it does not apply.
std::string describeEventState(const Event& event, const SensorView& firstSensor);

struct LabelledValue {
    std::string label;
    std::string value;
};

std::vector<LabelledValue> listMetricValues(const DetectionMetrics& metrics,
                                            double averagePrecision);

inline constexpr std::string_view kScalesLabel = "Scales";

/// formatModelJson() uses these labels as keys, so they are public names.
std::vector<LabelledValue> listModelProperties(const Model& model);

/// Returns, for example, "3,914 of 4,000 rows".
std::string describeScoredRows(const Detection& detection);

}  // namespace mscred
