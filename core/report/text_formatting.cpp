#include "core/report/text_formatting.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <utility>

#include "core/detector/training_settings.h"

namespace mscred {
namespace {

constexpr const char* kMissingValueText = "–";

std::string formatTwoDecimals(double value) {
    return std::isnan(value) ? kMissingValueText : std::format("{:.2f}", value);
}

std::string appendUnit(std::string number, std::string_view unit) {
    return unit.empty() ? number : std::format("{} {}", number, unit);
}

void appendOperatingProperties(std::vector<LabelledValue>& properties, const Model& model) {
    const OperatingRules& rules = model.operatingRules;
    if (rules.hasRunningCondition()) {
        properties.push_back({"Running condition", rules.runningCondition});
        properties.push_back({"Settling time", formatSettlingTime(rules)});
    }
    std::vector<std::string> definitions;
    definitions.reserve(rules.definitions.size());
    for (const auto& [name, expression] : rules.definitions)
        definitions.push_back(std::format("{} = {}", name, expression));
    if (!definitions.empty())
        properties.push_back({"Calculated sensors", joinTexts(definitions, "; ")});
}

std::string describeExpectedValues(const Model& model) {
    if (!model.expectedValues.isFitted()) return "none; the model has only the signature score";
    std::vector<std::string> unpredictableNames;
    for (int sensor = 0; sensor < std::ssize(model.sensorNames); ++sensor)
        if (!model.expectedValues.isPredictable(sensor))
            unpredictableNames.push_back(model.sensorNames[sensor]);
    if (unpredictableNames.empty()) return "every sensor can be predicted";
    return formatList(unpredictableNames) + " cannot be predicted from the other sensors";
}

}  // namespace

std::string formatCompactNumber(double value, double valueRange) {
    if (std::isnan(value)) return kMissingValueText;
    const double magnitude = std::abs(value);
    const double resolvingDigitCount =
        valueRange > 0 && magnitude > valueRange ? std::log10(magnitude / valueRange) + 3 : 0;
    const double integerDigitCount =
        magnitude >= 1 && magnitude < 1e7 ? std::log10(magnitude) + 1 : 0;
    const int digitCount =
        static_cast<int>(std::clamp(std::max(resolvingDigitCount, integerDigitCount), 4.0, 10.0));
    return std::format("{:.{}g}", value, digitCount);
}

std::string formatPercentage(double fraction) {
    if (std::isnan(fraction)) return kMissingValueText;
    if (fraction > 0 && fraction < 0.001) return "<0.1%";
    return std::format("{:.{}f}%", 100 * fraction, fraction > 0 && fraction < 0.0995 ? 1 : 0);
}

std::string formatApproximateDuration(double seconds) {
    if (!std::isfinite(seconds)) return kMissingValueText;
    if (seconds > 0 && seconds < 0.9995e-3) return std::format("{:.3g} µs", seconds * 1e6);
    if (seconds > 0 && seconds < 0.9995) return std::format("{:.3g} ms", seconds * 1e3);
    if (seconds < 59.5) return std::format("{:.2g} s", seconds);

    using namespace std::chrono_literals;
    constexpr std::pair<std::chrono::seconds, const char*> kUnits[]{
        {24h, "d"}, {1h, "h"}, {1min, "min"}, {1s, "s"}};
    const std::chrono::seconds total(std::llround(seconds));
    const auto* majorUnit = kUnits;
    while (total < majorUnit->first) ++majorUnit;
    const auto* minorUnit = majorUnit + 1;
    const int64_t minorUnitCount = total % majorUnit->first / minorUnit->first;
    return std::format("{} {}", total / majorUnit->first, majorUnit->second) +
           (minorUnitCount > 0 ? std::format(" {} {}", minorUnitCount, minorUnit->second) : "");
}

std::string formatList(std::span<const std::string> items) {
    if (items.size() < 2) return joinTexts(items);
    return std::format("{} and {}", joinTexts(items.first(items.size() - 1)), items.back());
}

std::string formatStepsWithDuration(std::span<const int> stepCounts, Duration samplingInterval) {
    std::vector<std::string> countTexts;
    std::vector<std::string> durationTexts;
    for (const int stepCount : stepCounts) {
        countTexts.push_back(std::to_string(stepCount));
        durationTexts.push_back(formatApproximateDuration(stepCount * toSeconds(samplingInterval)));
    }
    std::string text = stepCounts.size() == 1 ? formatCount(stepCounts[0], "time step")
                                              : formatList(countTexts) + " time steps";
    if (samplingInterval > Duration::zero())
        text += std::format(" ({})", formatList(durationTexts));
    return text;
}

std::string describeThresholdRule(const ThresholdRule& rule) {
    switch (rule.kind) {
        case ThresholdRule::Kind::Calibrated: return "calibrated on normal rows";
        case ThresholdRule::Kind::FalseAlarmRate:
            return std::format("set for false alarms on {:.3g}% of normal rows", 100 * rule.value);
        case ThresholdRule::Kind::Paper: return "1.5 times the largest validation score";
        case ThresholdRule::Kind::Manual: break;
    }
    return "set manually";
}

std::string formatDeviation(const Event& event, std::string_view unit) {
    if (std::isnan(event.deviation)) return {};
    const double magnitude = std::abs(event.deviation);
    return appendUnit(magnitude < 999.5
                          ? std::format("{:+.3g}", event.deviation)
                          : (event.deviation < 0 ? "-" : "+") + formatCompactNumber(magnitude),
                      unit);
}

std::string describeEventState(const Event& event, const SensorView& firstSensor) {
    const auto formatValue = [&](double value) {
        return appendUnit(formatCompactNumber(value, std::abs(event.deviation)), firstSensor.unit);
    };
    std::vector<std::string> sentences;
    if (!std::isnan(event.deviation)) {
        sentences.push_back(std::format("The median of {} is {}, against an expected {} ({}).",
                                        firstSensor.name, formatValue(event.observed),
                                        formatValue(event.expected),
                                        formatDeviation(event, firstSensor.unit)));
    }
    if (event.isOngoing) sentences.emplace_back("The event is still going on.");
    return joinTexts(sentences, " ");
}

std::vector<LabelledValue> listMetricValues(const DetectionMetrics& metrics,
                                            double averagePrecision) {
    const double delay = metrics.meanDelayRows;
    const std::string delayText = !std::isnan(metrics.meanDelaySeconds) || std::isnan(delay)
                                      ? formatApproximateDuration(metrics.meanDelaySeconds)
                                      : formatCount(std::llround(delay), "row");
    return {
        {"Faults found", std::format("{} of {}", metrics.detectedFaultCount, metrics.faultCount)},
        {"False events", std::to_string(metrics.falseEventCount)},
        {"Mean delay", delayText},
        {"Event precision", formatTwoDecimals(metrics.byEvent.precision)},
        {"Event recall", formatTwoDecimals(metrics.byEvent.recall)},
        {"Event F1", formatTwoDecimals(metrics.byEvent.f1)},
        {"Row precision", formatTwoDecimals(metrics.byRow.precision)},
        {"Row recall", formatTwoDecimals(metrics.byRow.recall)},
        {"Row F1", formatTwoDecimals(metrics.byRow.f1)},
        {"False-alarm rate", formatPercentage(metrics.falseAlarmRate)},
        {"Average precision", formatTwoDecimals(averagePrecision)}};
}

std::vector<LabelledValue> listModelProperties(const Model& model) {
    const DetectorConfig& config = model.config;
    const ModelShape& shape = config.shape;
    const auto formatSteps = [&](std::span<const int> stepCounts) {
        return formatStepsWithDuration(stepCounts, model.resampling.samplingInterval);
    };
    std::vector<LabelledValue> properties{
        {"Model", model.computeIdentity()},
        {"Network",
         std::format("{} preset, width {}, {}", getPresetName(config.preset), shape.network.width,
                     formatCount(shape.network.sensorCount, "sensor"))},
        {std::string(kScalesLabel),
         formatSteps(std::span(shape.signature.scaleLengths, shape.signature.scaleCount))},
        {"Frames", std::format("{}, {} apart", shape.network.sequenceLength,
                               formatSteps(std::array{shape.frameStride}))},
        {"Look-ahead", formatSteps(std::array{config.getLookAhead()})},
        {"Training",
         std::format("epoch {} of {} kept; batch {}, learning rate {:.3g}, seed {}",
                     model.bestEpoch, model.epochLosses.size(), config.training.batchSize,
                     config.training.learningRate, config.training.seed)},
        {"Expected values", describeExpectedValues(model)}};
    appendOperatingProperties(properties, model);
    return properties;
}

std::string describeScoredRows(const Detection& detection) {
    return formatWithThousandsSeparators(detection.countScoredRows()) + " of " +
           formatCount(detection.getRowCount(), "row");
}

}  // namespace mscred
