#include "core/io/model/model_layout.h"

#include "core/io/model/checksummed_file.h"
#include "core/io/model/config_layout.h"
#include "core/io/model/expected_value_layout.h"
#include "core/io/model/hdf5_fields.h"

namespace mscred {
namespace {

// Each visit function reads with a FieldReader and writes with a FieldWriter. A field that is
// stored in another form is converted before the call and back after it, which is correct in both
// directions.

template <typename Fields>
void visitResampling(Fields& group, ResamplingConfig& resampling, hsize_t sensorCount,
                     int formatVersion) {
    int64_t intervalNanoseconds = resampling.samplingInterval.count();
    group.visitNumber("time_step_ns", intervalNanoseconds);
    resampling.samplingInterval = Duration(intervalNanoseconds);
    group.visitNumber("fill_limit", resampling.fillLimit);
    group.visitArray("hold_limits", resampling.holdLimits, {sensorCount});
    FieldReader::requireValid(intervalNanoseconds >= 0 && resampling.fillLimit >= 0, "sensors");

    resampling.expectedIntervals.resize(sensorCount);
    if (formatVersion < 3) return;
    std::vector<int64_t> nanoseconds;
    nanoseconds.reserve(sensorCount);
    for (const Duration interval : resampling.expectedIntervals)
        nanoseconds.push_back(interval.count());
    group.visitArray("expected_intervals_ns", nanoseconds, {sensorCount});
    FieldReader::requireValid(std::ranges::min(nanoseconds) >= 0, "expected_intervals_ns");
    for (size_t sensor = 0; sensor < sensorCount; ++sensor)
        resampling.expectedIntervals[sensor] = Duration(nanoseconds[sensor]);

    resampling.valueFormats.resize(sensorCount);
    const auto visitFormats = [&](const std::string& name, double ValueFormat::* member) {
        std::vector<double> values;
        values.reserve(sensorCount);
        for (const ValueFormat& format : resampling.valueFormats) values.push_back(format.*member);
        group.visitArray(name, values, {sensorCount});
        for (size_t sensor = 0; sensor < sensorCount; ++sensor)
            resampling.valueFormats[sensor].*member = values[sensor];
    };
    visitFormats("angle_periods", &ValueFormat::period);
    visitFormats("angle_centres", &ValueFormat::centre);
    visitFormats("rounding_steps", &ValueFormat::roundingStep);
    visitFormats("max_rounding_steps", &ValueFormat::maxRoundingStep);
}

template <typename Fields>
void visitSensors(hid_t root, Model& model) {
    Fields group(root, "sensors");
    group.visitTexts("names", model.sensorNames, kMaxSensorCount);
    const hsize_t sensorCount = model.sensorNames.size();
    FieldReader::requireValid(sensorCount > 0, "names");
    model.units.resize(sensorCount);
    if (readFormatVersion(root) >= 3) group.visitTexts("units", model.units, kMaxSensorCount);
    FieldReader::requireValid(model.units.size() == sensorCount, "units");
    visitResampling(group, model.resampling, sensorCount, readFormatVersion(root));

    std::vector<double> ranges;
    for (const auto [low, high] : model.normalRanges) ranges.insert(ranges.end(), {low, high});
    group.visitArray("normal_ranges", ranges, {sensorCount, 2});
    model.normalRanges.resize(sensorCount);
    for (size_t i = 0; i < sensorCount; ++i)
        model.normalRanges[i] = {ranges[2 * i], ranges[2 * i + 1]};
}

/// Visits one member of every element of `items`, as a list whose length is that of `items`.
template <typename Fields, typename Item>
void visitTextColumn(Fields& group, const std::string& name, std::vector<Item>& items,
                     std::string Item::* member, size_t maxCount) {
    std::vector<std::string> texts;
    texts.reserve(items.size());
    for (const Item& item : items) texts.push_back(item.*member);
    group.visitTexts(name, texts, maxCount);
    FieldReader::requireValid(items.empty() || texts.size() == items.size(), name);
    items.resize(texts.size());
    for (size_t i = 0; i < texts.size(); ++i) items[i].*member = texts[i];
}

template <typename Fields>
void visitOperatingRules(hid_t root, OperatingRules& rules) {
    constexpr size_t kMaxInputCount = 1 << 16;
    if (readFormatVersion(root) < 3) return;
    Fields group(root, "operating");
    group.visitText("running_condition", rules.runningCondition);
    group.visitNumber("settling_steps", rules.settlingStepCount);
    int64_t stepNanoseconds = rules.timeStep.count();
    group.visitNumber("time_step_ns", stepNanoseconds);
    rules.timeStep = Duration(stepNanoseconds);
    FieldReader::requireValid(
        stepNanoseconds >= 0 && rules.settlingStepCount >= 0 &&
            rules.settlingStepCount <= INT64_MAX / std::max<int64_t>(stepNanoseconds, 1),
        "settling_steps");
    visitTextColumn(group, "definition_names", rules.definitions, &SensorDefinition::name,
                    kMaxDefinitionCount);
    visitTextColumn(group, "definition_expressions", rules.definitions,
                    &SensorDefinition::expression, kMaxDefinitionCount);
    visitTextColumn(group, "input_names", rules.inputs, &ExpressionInput::name, kMaxInputCount);
    visitTextColumn(group, "input_units", rules.inputs, &ExpressionInput::unit, kMaxInputCount);
    if (rules.inputs.empty()) return;

    std::vector<int64_t> properties;
    for (const ExpressionInput& input : rules.inputs)
        properties.insert(properties.end(), {input.holdLimit, input.isReadByCondition ? 1 : 0});
    group.visitArray("input_properties", properties, {rules.inputs.size(), 2});
    for (size_t i = 0; i < rules.inputs.size(); ++i) {
        rules.inputs[i].holdLimit = properties[2 * i];
        rules.inputs[i].isReadByCondition = properties[2 * i + 1] != 0;
    }
}

template <typename Fields>
void visitPreprocessing(hid_t root, Model& model) {
    Fields group(root, "preparation");
    PreprocessingParameters& parameters = model.preprocessing;
    const ArrayShape vector{model.sensorNames.size()};
    const ArrayShape matrix{vector[0], vector[0]};
    group.visitArray("offset", parameters.offset, vector);
    group.visitArray("scale", parameters.scale, vector);
    FieldReader::requireValid(std::ranges::min(parameters.scale) > 0, "scale");
    if (model.config.preprocessing == PreprocessingMethod::MinMax) return;
    group.visitArray("taps", parameters.filterTaps, {vector[0], kFilterOrder + 1});
    group.visitArray("surprise_limit", parameters.innovationLimit, vector);
    FieldReader::requireValid(std::ranges::min(parameters.innovationLimit) > 0, "surprise_limit");
    group.visitArray("mixing", parameters.innovationWhitening, matrix);
    group.visitArray("covariance", parameters.innovationCovariance, matrix);
    group.visitArray("level_mixing", parameters.valueWhitening, matrix);
    group.visitArray("relation_low", parameters.lowerControlLimit, vector);
    group.visitArray("relation_high", parameters.upperControlLimit, vector);
    if (readFormatVersion(root) >= 2)
        group.visitFlag("shrinks_excess_alike", parameters.scalesExceedanceUniformly);
    else
        parameters.scalesExceedanceUniformly = false;
    if (readFormatVersion(root) >= 3)
        group.visitFlag("substitutes_filled_values", parameters.substitutesFilledValues);
}

template <typename Fields>
void visitWeights(hid_t root, std::vector<float>& parameters, const NetworkConfig& network) {
    Fields group(root, "weights");
    parameters.resize(countParameters(network));
    for (const ParameterBlock& block : listParameterBlocks(network)) {
        const auto first = parameters.begin() + block.offset;
        std::vector<float> values(first, first + block.elementCount);
        group.visitArray(block.name, values, {block.shape.begin(), block.shape.end()});
        std::ranges::copy(values, first);
    }
}

template <typename Fields>
void visitScoring(hid_t root, Model& model) {
    Fields group(root, "scoring");
    const hsize_t sensorCount = model.sensorNames.size();
    const hsize_t scaleCount = model.config.shape.signature.scaleCount;
    const ArrayShape frame{sensorCount, sensorCount, scaleCount};
    ErrorStandardisation& standardisation = model.errorStandardisation;
    group.visitNumber("count_above", standardisation.terms.countThreshold);
    group.visitNumber("residual_share", standardisation.terms.residualCoefficient);
    group.visitNumber("distance_share", standardisation.terms.distanceCoefficient);
    if (model.config.scoring.cellError == ScoringConfig::CellError::Standardised) {
        group.visitArray("centre", standardisation.cellMean, frame);
        group.visitArray("weight", standardisation.inverseVariance, frame);
        standardisation.residualInverseVariance.resize(standardisation.inverseVariance.size());
        if (readFormatVersion(root) >= 2)
            group.visitArray("residual_weight", standardisation.residualInverseVariance, frame);
    }
    group.visitArray("error_scale", model.scaleFactors, {scaleCount});
}

template <typename Fields>
void visitThreshold(hid_t root, Model& model) {
    Fields group(root, "threshold");
    group.visitList("validation_quantiles", model.calibration.quantiles);
    FieldReader::requireValid(!model.calibration.quantiles.empty(), "validation_quantiles");
    group.visitNumber("calibrated", model.calibration.threshold);
    std::string rule = formatThresholdRule(model.thresholdRule);
    group.visitText("rule", rule);
    model.thresholdRule = parseThresholdRule(rule);
    group.visitNumber("minimum_rows", model.eventRules.minStepCount);
    group.visitNumber("merge_rows", model.eventRules.mergeStepCount);
}

template <typename Fields>
void visitTraining(hid_t root, Model& model) {
    Fields group(root, "training");
    if (readFormatVersion(root) >= 3) {
        constexpr size_t kMaxFileCount = 1 << 20;
        group.visitTexts("files", model.origin.fileNames, kMaxFileCount);
        group.visitText("start", model.origin.start);
        group.visitText("end", model.origin.end);
    }
    std::vector<double> losses;
    for (const auto [training, validation] : model.epochLosses)
        losses.insert(losses.end(), {training, validation});
    group.visitList("losses", losses, 2);
    model.epochLosses.clear();
    for (size_t i = 0; i < losses.size(); i += 2)
        model.epochLosses.push_back({losses[i], losses[i + 1]});
    group.visitNumber("best_epoch", model.bestEpoch);
    FieldReader::requireValid(
        model.bestEpoch >= 0 && model.bestEpoch <= std::ssize(model.epochLosses), "best_epoch");

    std::vector<int64_t> ranges;
    for (const auto& [rows, hash] : model.trainedRanges)
        ranges.insert(ranges.end(), {rows.first, rows.last, static_cast<int64_t>(hash)});
    group.visitList("ranges", ranges, 3);
    model.trainedRanges.clear();
    for (size_t i = 0; i < ranges.size(); i += 3) {
        const bool isAscending =
            ranges[i] > (i == 0 ? -1 : ranges[i - 2]) && ranges[i + 1] >= ranges[i];
        FieldReader::requireValid(isAscending, "ranges");
        model.trainedRanges.push_back(
            {{ranges[i], ranges[i + 1]}, static_cast<uint64_t>(ranges[i + 2])});
    }
}

/// The groups whose layout depends on the sensors and the configuration.
template <typename Fields>
void visitFittedGroups(hid_t root, Model& model) {
    visitOperatingRules<Fields>(root, model.operatingRules);
    visitPreprocessing<Fields>(root, model);
    visitWeights<Fields>(root, model.parameters, model.config.shape.network);
    visitScoring<Fields>(root, model);
    visitThreshold<Fields>(root, model);
    visitTraining<Fields>(root, model);
}

}  // namespace

void writeModelGroups(hid_t root, Model model) {
    visitSensors<FieldWriter>(root, model);
    writeDetectorConfig(root, model.config);
    visitFittedGroups<FieldWriter>(root, model);
    writeExpectedValues(root, model);
}

Model readModelGroups(hid_t root) {
    Model model;
    visitSensors<FieldReader>(root, model);
    model.config = readDetectorConfig(root, std::ssize(model.sensorNames));
    visitFittedGroups<FieldReader>(root, model);
    readExpectedValues(root, model);
    return model;
}

std::vector<float> readWeightsGroup(hid_t root, const NetworkConfig& network) {
    std::vector<float> parameters;
    visitWeights<FieldReader>(root, parameters, network);
    return parameters;
}

}  // namespace mscred
