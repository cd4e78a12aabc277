#include "core/detector/training/training_data.h"

#include <format>
#include <numeric>

#include "core/base/strings.h"
#include "core/detector/expected/expected_value_fit.h"
#include "core/detector/operating/bound_expression.h"
#include "core/detector/operating/operating_fit.h"
#include "core/detector/operating/settling_time.h"
#include "core/detector/preprocess/preprocessing_fit.h"
#include "core/detector/preprocess/preprocessor.h"
#include "core/detector/sensor_binding.h"
#include "core/detector/training/normal_rows.h"
#include "core/detector/training/outlier_exclusion.h"
#include "core/timeseries/resampler.h"

namespace mscred {
namespace {

SeriesView selectRequestedSensors(const SeriesView& series, const TrainingSettings& settings) {
    if (settings.sensorNames.empty()) return series;
    std::vector<std::string> names = settings.sensorNames;
    for (const SensorDefinition& definition : settings.definitions) {
        std::erase_if(names, [&](const std::string& name) {
            return makeNameKey(name) == makeNameKey(definition.name);
        });
        names.push_back(definition.name);
    }
    std::vector<int> sensorIndices;
    for (size_t i = 0; const std::optional<int> index : series.findSensors(names)) {
        if (!index) throw InputError(std::format("The data has no sensor \"{}\".", names[i]));
        if (!std::ranges::contains(sensorIndices, *index)) sensorIndices.push_back(*index);
        ++i;
    }
    return series.selectSensors(sensorIndices);
}

/// Removes the sensors that have fewer than 10 values on the rows that are not held out.
void dropSparseSensors(SeriesView& series, std::span<const RowRange> normalRows,
                       std::vector<Diagnostic>& notices) {
    constexpr int64_t kMinValueCount = 10;
    std::vector<Interval<int64_t>> intervals;
    for (const auto [first, last] : normalRows) intervals.push_back({first, last + 1});
    const std::vector<Interval<int64_t>> fitRows = splitForValidation(intervals).fit;
    std::vector<std::string_view> droppedNames;
    std::erase_if(series.sensors, [&](const SensorView& sensor) {
        int64_t rowCount = 0;
        int64_t valueCount = 0;
        for (const auto [first, end] : fitRows)
            for (int64_t row = first; row < end && valueCount < kMinValueCount; ++row, ++rowCount)
                valueCount += std::isnan(sensor.values[row]) ? 0 : 1;
        if (valueCount == kMinValueCount || valueCount == rowCount) return false;
        droppedNames.push_back(sensor.name);
        return true;
    });
    if (series.sensors.empty()) {
        throw InputError(
            std::format("No sensor has at least {} values on the normal rows.", kMinValueCount));
    }
    if (droppedNames.empty()) return;
    notices.push_back(makeDiagnostic(
        "sensors-too-sparse", "Not modelled, having fewer than {count} normal values: {sensors}.",
        {{"count", kMinValueCount}, {"sensors", joinTexts(droppedNames)}}));
}

void reportLabelledFaults(const SeriesView& series, std::span<const RowRange> normalRows,
                          std::vector<Diagnostic>& notices) {
    if (series.labels.empty()) return;
    int64_t anomalousRowCount = 0;
    for (const RowRange& rows : normalRows)
        anomalousRowCount +=
            std::ranges::count(series.labels.subspan(rows.first, rows.getRowCount()), 1);
    if (anomalousRowCount == 0) return;
    notices.push_back(makeDiagnostic(
        "normal-rows-labelled",
        "{count} of the rows taken as normal are labelled anomalous. Similar faults may be missed.",
        {{"count", anomalousRowCount}}));
}

void applySensorProfiles(TrainingData& data, std::span<const SensorProfile> profiles) {
    std::vector<std::string_view> constantNames;
    for (size_t sensor = 0; sensor < profiles.size(); ++sensor) {
        const std::string& name = data.model.sensorNames[sensor];
        data.model.normalRanges.push_back(profiles[sensor].range);
        if (profiles[sensor].isConstant) constantNames.push_back(name);
    }
    if (constantNames.size() == profiles.size())
        throw InputError("Every sensor is constant on the normal rows: there is nothing to learn.");
    if (!constantNames.empty()) {
        data.notices.push_back(makeDiagnostic("sensors-constant",
                                              "Constant on the normal rows: {sensors}.",
                                              {{"sensors", joinTexts(constantNames)}}));
    }
}

void dropShortSegments(std::vector<Segment>& segments, const DetectorConfig& config,
                       std::vector<Diagnostic>& notices) {
    const int64_t minLength = config.bridgesGaps ? 4 * kFilterOrder : config.getMinTrainingLength();
    int64_t maxLength = 0;
    for (const Segment& segment : segments) maxLength = std::max(maxLength, segment.getLength());
    const int64_t stepCount = countSteps(segments);
    std::erase_if(segments,
                  [&](const Segment& segment) { return segment.getLength() < minLength; });
    if (countSteps(segments) < config.getMinTrainingLength()) {
        throw InputError(makeDiagnostic(
            "too-few-normal-rows",
            "Too few normal rows: training needs at least {count} time steps, in segments of "
            "{min_length} or more without a gap. There are {total}, and the longest segment has "
            "{length}. Give more rows, or shorter scales.",
            {{"count", config.getMinTrainingLength()},
             {"min_length", minLength},
             {"total", stepCount},
             {"length", maxLength}}));
    }
    if (countSteps(segments) == stepCount) return;
    notices.push_back(
        makeDiagnostic("segments-too-short",
                       "{count} normal time steps were not trained on, as their segments are "
                       "shorter than {length}.",
                       {{"count", stepCount - countSteps(segments)}, {"length", minLength}}));
}

void splitWindows(TrainingData& data) {
    const auto validation = splitForValidation(data.series.segments).validation;
    auto interval = validation.begin();
    for (const int32_t windowEnd :
         data.series.listWindowEnds(data.model.config.getHistoryLength())) {
        while (interval->end <= BufferIndex(windowEnd)) ++interval;
        const bool isValidation = BufferIndex(windowEnd) >= interval->first;
        (isValidation ? data.validationWindowEnds : data.fitWindowEnds).push_back(windowEnd);
    }
}

/// Returns 1 for each calculated sensor that reads a modelled sensor, directly or through a
/// definition.
std::vector<int32_t> flagDependentSensors(const Model& model) {
    const OperatingRules& rules = model.operatingRules;
    const auto isModelled = [&](const std::string& name) {
        return std::ranges::contains(model.sensorNames, name);
    };
    std::vector<bool> revealsModelled;  // For each source of BoundExpression.
    revealsModelled.reserve(rules.inputs.size() + rules.definitions.size());
    for (const ExpressionInput& input : rules.inputs)
        revealsModelled.push_back(isModelled(input.name));
    std::vector<int32_t> flags(model.sensorNames.size());
    const std::vector<BoundExpression> expressions = bindExpressions(rules);
    for (size_t index = 0; index < rules.definitions.size(); ++index) {
        const bool isDependent =
            std::ranges::any_of(expressions[index].sources,
                                [&](int source) -> bool { return revealsModelled[source]; });
        const auto sensor = std::ranges::find(model.sensorNames, rules.definitions[index].name);
        if (sensor != model.sensorNames.end())
            flags[sensor - model.sensorNames.begin()] = isDependent ? 1 : 0;
        revealsModelled.push_back(isDependent || sensor != model.sensorNames.end());
    }
    return flags;
}

void addExpectedValues(TrainingData& data, const StepBatch& steps,
                       std::span<const OutlierBounds> outlierBounds, ThreadPool& pool,
                       const JobControl& job) {
    Model& model = data.model;
    FittedExpectedValues fitted = fitExpectedValues(steps, model.preprocessing, outlierBounds,
                                                    flagDependentSensors(model), pool, job);
    model.expectedValues = std::move(fitted.model);
    model.calibration.ratioQuantiles = std::move(fitted.ratioQuantiles);
    std::vector<std::string_view> names;
    for (int sensor = 0; sensor < steps.getSensorCount(); ++sensor)
        if (!model.expectedValues.isPredictable(sensor)) names.push_back(model.sensorNames[sensor]);
    if (names.empty()) return;
    data.notices.push_back(makeDiagnostic(
        "sensors-unpredictable",
        "These sensors cannot be predicted from the others, so only the signature score monitors "
        "them: {sensors}.",
        {{"sensors", joinTexts(names)}}));
}

}  // namespace

TrainingData makeTrainingData(const SeriesView& series, const TrainingSettings& settings,
                              int threadCount, const JobControl& job) {
    job.reportProgress("Preparing", 0);
    TrainingData data;
    Model& model = data.model;
    const std::vector<RowRange> normalRows =
        sortAndMergeRanges(settings.normalRows, series.rowCount);
    const auto [operatingRules, operating, operatingNotices] =
        fitOperatingRules(series, settings, normalRows);
    model.operatingRules = operatingRules;
    data.notices = operatingNotices;
    const std::vector<RowRange> runningRows = selectRunningRows(normalRows, operating.modes);
    SeriesView modelled =
        selectRequestedSensors(operating.extendRows(series, operatingRules), settings);
    dropSparseSensors(modelled, runningRows, data.notices);
    reportLabelledFaults(series, runningRows, data.notices);
    for (const SensorView& sensor : modelled.sensors) {
        model.sensorNames.emplace_back(sensor.name);
        model.units.emplace_back(sensor.unit);
    }
    const SeriesView sources = selectSourceSensors(series, model).value();
    for (const RowRange& rows : normalRows)
        model.trainedRanges.push_back({rows, computeRowHash(sources, rows)});

    const RowRange extent{normalRows.front().first, normalRows.back().last};
    model.resampling =
        chooseResamplingConfig(modelled.sliceRows(extent.first, extent.getRowCount()),
                               settings.samplingInterval, settings.fillLimit);
    ThreadPool pool(threadCount);
    if (resolveDetectorConfig(settings, std::ssize(modelled.sensors), 0).estimatesValueFormats) {
        model.resampling.valueFormats.resize(modelled.sensors.size());
        pool.runTasks(std::ssize(modelled.sensors), [&](int64_t sensor, int) {
            model.resampling.valueFormats[sensor] =
                estimateValueFormat(modelled.sensors[sensor], runningRows);
        });
    }
    Resampler resampler(model.resampling, modelled);
    StepBatch steps = resampler.finish(modelled, pool, job, operating.modes);
    data.notices.append_range(resampler.listNotices());
    steps.roundingSteps.clear();  // Any rounding of the training values is part of what is fitted.

    steps.segments = selectSegments(steps, normalRows);
    model.config =
        resolveDetectorConfig(settings, steps.getSensorCount(), countSteps(steps.segments));
    const SignatureSpec& signature = model.config.shape.signature;
    model.eventRules.mergeStepCount = signature.getMaxScaleLength() / 3;
    std::vector<OutlierBounds> outlierBounds =
        excludeOutliers(steps, model, data.notices, pool, job);
    dropShortSegments(steps.segments, model.config, data.notices);

    FittedPreprocessing fitted =
        fitPreprocessing(steps, splitForValidation(steps.segments).fit, std::move(outlierBounds),
                         model.config.preprocessing, pool, job);
    applySensorProfiles(data, fitted.profiles);
    model.preprocessing = std::move(fitted.parameters);
    data.series = Preprocessor(model.preprocessing, model.config, fitted.outlierBounds)
                      .push(steps, pool, job);
    splitWindows(data);
    if (model.config.hasExpectedValues)
        addExpectedValues(data, steps, fitted.outlierBounds, pool, job);
    return data;
}

}  // namespace mscred
