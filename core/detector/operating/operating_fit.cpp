#include "core/detector/operating/operating_fit.h"

#include <format>

#include "core/base/strings.h"
#include "core/detector/operating/settling_time.h"
#include "core/detector/statistics.h"
#include "core/timeseries/resampling_config.h"
#include "core/timeseries/sampling_interval.h"

namespace mscred {
namespace {

void requireNewNames(const SeriesView& series, std::span<const SensorDefinition> definitions) {
    if (definitions.size() > kMaxDefinitionCount) {
        throw InputError(std::format("There are {} calculated sensors; the limit is {}.",
                                     definitions.size(), kMaxDefinitionCount));
    }
    std::vector<SensorView> sensors = series.sensors;
    for (const SensorDefinition& definition : definitions) {
        if (const auto other = findByName(sensors, definition.name); other != sensors.end()) {
            throw InputError(std::format("The calculated sensor {} has the name of sensor {}.",
                                         quoteText(definition.name), quoteText(other->name)));
        }
        sensors.push_back({definition.name});
    }
}

/// Sets rules.inputs to the sensors of `series` that an expression reads, and returns their
/// indices.
std::vector<int> selectInputs(const SeriesView& series, OperatingRules& rules) {
    const int sensorCount = std::ssize(series.sensors);
    for (const SensorView& sensor : series.sensors)
        rules.inputs.push_back({std::string(sensor.name), std::string(sensor.unit)});
    const std::vector<BoundExpression> expressions = bindExpressions(rules);

    // An expression reads only earlier ones, so one backward pass finds what the condition reads.
    std::vector<bool> isRead(sensorCount + expressions.size());
    std::vector<bool> isReadByCondition(isRead.size());
    isReadByCondition.back() = rules.hasRunningCondition();
    for (int i = std::ssize(expressions) - 1; i >= 0; --i) {
        for (const int source : expressions[i].sources) {
            isRead[source] = true;
            if (isReadByCondition[sensorCount + i]) isReadByCondition[source] = true;
        }
    }
    std::vector<ExpressionInput> candidates = std::exchange(rules.inputs, {});
    std::vector<int> sensorIndices;
    for (int sensor = 0; sensor < sensorCount; ++sensor) {
        if (!isRead[sensor]) continue;
        sensorIndices.push_back(sensor);
        rules.inputs.push_back(std::move(candidates[sensor]));
        rules.inputs.back().isReadByCondition = isReadByCondition[sensor];
    }
    return sensorIndices;
}

/// An input that is logged less often than the time step is held for twice the `probability`
/// quantile of its intervals, and any other for `fillLimit` steps.
int64_t chooseHoldLimit(const SeriesView& rows, int sensor, Duration timeStep, int fillLimit,
                        double probability) {
    const std::span<const double> values = rows.sensors[sensor].values;
    std::vector<double> intervals;
    int64_t previousRow = -1;
    for (int64_t row = 0; row < rows.rowCount; ++row) {
        if (std::isnan(values[row]) && row + 1 < rows.rowCount) continue;
        if (previousRow >= 0) {
            intervals.push_back(timeStep > Duration()
                                    ? 1.0 * (rows.times[row] - rows.times[previousRow]) / timeStep
                                    : row - previousRow);
        }
        previousRow = row;
    }
    if (intervals.empty() || selectQuantile(intervals, 0.5) <= 1.5) return fillLimit;
    return std::max<int64_t>(fillLimit, std::llround(2 * selectQuantile(intervals, probability)));
}

std::optional<int64_t> getRequestedSettlingStepCount(const TrainingSettings& settings,
                                                     Duration timeStep) {
    if (!settings.settlingTime) return std::nullopt;
    int64_t stepCount = 0;
    if (const Duration* duration = std::get_if<Duration>(&*settings.settlingTime)) {
        if (timeStep == Duration())
            throw InputError(
                "The data has no times, so the settling time must be a number of rows.");
        stepCount = *duration / timeStep + (*duration % timeStep > Duration() ? 1 : 0);
    } else {
        stepCount = std::get<int>(*settings.settlingTime);
    }
    if (stepCount < 0 || stepCount > Duration::max() / std::max(timeStep, Duration(1)))
        throw InputError(std::format("The settling time of {} steps is out of range.", stepCount));
    return stepCount;
}

}  // namespace

SensorDefinition parseSensorDefinition(std::string_view text) {
    const size_t separator = text.find('=');
    std::string_view name = trimWhitespace(text.substr(0, separator));
    if (name.size() >= 2 && name.front() == name.back() &&
        std::string_view("\"'`").contains(name.front()))
        name = name.substr(1, name.size() - 2);
    if (separator == std::string_view::npos || name.empty()) {
        throw InputError(std::format(
            "The calculated sensor {} is not of the form NAME=EXPRESSION, such as dT=A-B.",
            quoteText(text)));
    }
    SensorDefinition definition{std::string(name),
                                std::string(trimWhitespace(text.substr(separator + 1)))};
    const Expression syntaxCheck(definition.expression);
    return definition;
}

FittedOperatingRules fitOperatingRules(const SeriesView& series, const TrainingSettings& settings,
                                       std::span<const RowRange> normalRows) {
    FittedOperatingRules fitted{{settings.runningCondition, settings.definitions}};
    OperatingRules& rules = fitted.rules;
    if (settings.settlingTime && !rules.hasRunningCondition())
        throw InputError("A settling time needs a running condition.");
    if (rules.isEmpty()) return fitted;
    requireNewNames(series, rules.definitions);
    const InputBinding binding{selectInputs(series, rules)};

    const SeriesView extent = series.sliceRows(
        normalRows.front().first, normalRows.back().last - normalRows.front().first + 1);
    if (series.hasTimes())
        rules.timeStep = settings.samplingInterval.value_or(estimateMedianSamplingInterval(extent));
    for (size_t i = 0; ExpressionInput& input : rules.inputs) {
        // A status is often logged only when it changes, so its longest interval is a normal one.
        input.holdLimit = chooseHoldLimit(extent, binding.sensorIndices[i++], rules.timeStep,
                                          settings.fillLimit.value_or(kDefaultFillLimit),
                                          input.isReadByCondition ? 1 : 0.95);
    }
    if (const auto stepCount = getRequestedSettlingStepCount(settings, rules.timeStep)) {
        rules.settlingStepCount = *stepCount;
    } else if (rules.hasRunningCondition()) {
        rules.settlingStepCount = estimateSettlingStepCount(
            series, OperatingStage(rules, binding).push(series).modes, normalRows, rules.timeStep);
    }

    OperatingStage stage(rules, binding);
    fitted.batch = stage.push(series);
    fitted.notices = stage.listNotices();
    if (selectRunningRows(normalRows, fitted.batch.modes).empty()) {
        throw InputError(makeDiagnostic(
            "no-running-rows",
            "No normal row is left to train on: {condition} never holds for longer than the "
            "settling time of {settling_time}.",
            {{"condition", quoteText(rules.runningCondition)},
             {"settling_time", formatSettlingTime(rules)}}));
    }
    return fitted;
}

}  // namespace mscred
