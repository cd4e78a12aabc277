#include "core/detector/sensor_binding.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "core/base/strings.h"
#include "core/detector/hash.h"

namespace mscred {
namespace {

UnitConversion requireUnitConversion(const SensorView& sensor, const std::string& modelUnit,
                                     std::vector<Diagnostic>& notices) {
    const std::initializer_list<DiagnosticField> fields{{"sensor", quoteText(sensor.name)},
                                                        {"data_unit", quoteText(sensor.unit)},
                                                        {"model_unit", quoteText(modelUnit)}};
    const std::optional<UnitConversion> conversion = findUnitConversion(sensor.unit, modelUnit);
    if (!conversion) {
        throw InputError(makeDiagnostic(
            "unit-mismatch",
            "Sensor {sensor} is in {data_unit} in the data but in {model_unit} in the model, and "
            "no conversion between them is known. Export it in the model's unit, or train a model "
            "on "
            "this data.",
            fields));
    }
    if (conversion->isIdentity()) return *conversion;
    const Diagnostic notice =
        makeDiagnostic("unit-converted",
                       "Converted {sensor} from {data_unit} to the model's {model_unit}.", fields);
    if (!std::ranges::contains(notices, notice)) notices.push_back(notice);
    return *conversion;
}

/// The index in a series of each of Model::listSourceNames(), or -1.
using SourceIndices = std::map<std::string, int, std::less<>>;

SourceIndices matchSources(const SeriesView& series, const Model& model) {
    const std::vector<std::string> names = model.listSourceNames();
    SourceIndices sources;
    for (size_t i = 0; const std::optional<int> index : series.findSensors(names))
        sources[names[i++]] = index.value_or(-1);
    return sources;
}

/// Throws InputError for absent sources that cannot be excluded, and reports the other mismatches.
void reportUnmatchedSensors(const SeriesView& series, const Model& model,
                            const SourceIndices& sources, MissingSensors missingSensors,
                            SensorBinding& binding) {
    std::vector<std::string> absentNames = model.listSourceNames();
    std::erase_if(absentNames, [&](const std::string& name) { return sources.at(name) >= 0; });
    std::vector<std::string_view> unusedNames;
    for (int index = 0; index < std::ssize(series.sensors); ++index) {
        if (!std::ranges::contains(sources, index, &SourceIndices::value_type::second))
            unusedNames.push_back(series.sensors[index].name);
    }
    if (absentNames.size() == sources.size()) {
        throw InputError(std::format("The data has none of the model's sensors, such as \"{}\".",
                                     model.sensorNames.front()));
    }
    for (const ExpressionInput& input : model.operatingRules.inputs) {
        if (!input.isReadByCondition || sources.at(input.name) >= 0) continue;
        throw InputError(makeDiagnostic(
            "condition-input-missing",
            "The data lacks sensor {sensor}, which the running condition {condition} needs.",
            {{"sensor", quoteText(input.name)},
             {"condition", quoteText(model.operatingRules.runningCondition)}}));
    }
    if (!absentNames.empty()) {
        const DiagnosticField sensors{"sensors", joinTexts(absentNames)};
        if (missingSensors == MissingSensors::Reject) {
            throw MissingSensorsError(makeDiagnostic(
                "sensors-missing", "The data lacks sensors that the model needs: {sensors}.",
                {sensors, {"option", "allow-missing"}}));
        }
        binding.notices.push_back(
            makeDiagnostic("sensors-excluded", "Not in the data: {sensors}.", {sensors}));
    }
    if (!unusedNames.empty()) {
        binding.notices.push_back(makeDiagnostic("sensors-unmodelled",
                                                 "Not in the model: {sensors}.",
                                                 {{"sensors", joinTexts(unusedNames)}}));
    }
}

}  // namespace

std::vector<int> matchSensors(const SeriesView& series, const Model& model) {
    const SourceIndices sources = matchSources(series, model);
    std::vector<int> sensorIndices;
    sensorIndices.reserve(model.sensorNames.size());
    for (const std::string& name : model.sensorNames)
        sensorIndices.push_back(sources.contains(name) ? sources.at(name) : -1);
    return sensorIndices;
}

std::optional<SeriesView> selectSourceSensors(const SeriesView& series, const Model& model) {
    std::vector<int> sensorIndices;
    for (const std::optional<int> index : series.findSensors(model.listSourceNames())) {
        if (!index) return std::nullopt;
        sensorIndices.push_back(*index);
    }
    return series.selectSensors(sensorIndices);
}

SensorBinding bindSensors(const SeriesView& series, const Model& model,
                          MissingSensors missingSensors) {
    const SourceIndices sources = matchSources(series, model);
    SensorBinding binding;
    reportUnmatchedSensors(series, model, sources, missingSensors, binding);
    const auto bindSource = [&](auto& target, const std::string& name, const std::string& unit) {
        const int index = target.sensorIndices.emplace_back(sources.at(name));
        target.unitConversions.push_back(
            index < 0 ? UnitConversion()
                      : requireUnitConversion(series.sensors[index], unit, binding.notices));
    };
    for (int sensor = 0; sensor < std::ssize(model.sensorNames); ++sensor) {
        if (const std::optional<int> definition = model.findDefinition(sensor)) {
            binding.sensorIndices.push_back(std::ssize(series.sensors) + *definition);
            binding.unitConversions.emplace_back();
        } else {
            bindSource(binding, model.sensorNames[sensor], model.units[sensor]);
        }
    }
    for (const ExpressionInput& input : model.operatingRules.inputs)
        bindSource(binding.inputs, input.name, input.unit);
    return binding;
}

uint64_t computeRowHash(const SeriesView& series, const RowRange& rows) {
    const int64_t sampleSize = std::min<int64_t>(rows.getRowCount(), 1024);
    // Single precision lets a file still match after it was saved again with fewer digits.
    std::vector<float> sample(sampleSize);
    uint64_t hash = 0;
    for (const SensorView& sensor : series.sensors) {
        for (int64_t i = 0; i < sampleSize; ++i) {
            const double value = sensor.values[rows.first + i * rows.getRowCount() / sampleSize];
            // Adding 0 turns -0 into +0.
            sample[i] = std::isnan(value) ? INFINITY : static_cast<float>(value) + 0.0F;
        }
        hash = computeHash(sample, hash);
    }
    return hash;
}

std::vector<RowRange> findTrainedRows(const SeriesView& series, const Model& model) {
    const std::optional<SeriesView> sources = selectSourceSensors(series, model);
    if (!sources) return {};
    std::vector<RowRange> trainedRows;
    for (const auto& [rows, hash] : model.trainedRanges)
        if (rows.last < series.rowCount && computeRowHash(*sources, rows) == hash)
            trainedRows.push_back(rows);
    return trainedRows;
}

}  // namespace mscred
