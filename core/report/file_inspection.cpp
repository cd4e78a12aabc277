#include "core/report/file_inspection.h"

#include <format>
#include <ranges>

#include "core/report/json.h"

namespace mscred {
namespace {

constexpr int kJsonIndent = 2;

OrderedJson toSecondsOrNull(Duration samplingInterval) {
    if (samplingInterval == Duration::zero()) return nullptr;
    return toSeconds(samplingInterval);
}

}  // namespace

TextTable makeSensorQualityTable(const Series& series, const DataQuality& quality) {
    TextTable table{{"Sensor", "Unit", "Minimum", "Mean", "Maximum", "Quality"}};
    for (const auto& [sensor, statistics] : std::views::zip(series.sensors, quality.sensors)) {
        const double valueRange = statistics.maximum - statistics.minimum;
        std::string flags = formatQualityFlags(statistics);
        if (statistics.isStuck) {
            flags += std::format(" (flat for {} from {})",
                                 formatCount(statistics.longestConstantRunLength, "row"),
                                 series.formatRowTime(statistics.longestConstantRunStart));
        }
        table.push_back({sensor.name, sensor.unit,
                         formatCompactNumber(statistics.minimum, valueRange),
                         formatCompactNumber(statistics.mean, valueRange),
                         formatCompactNumber(statistics.maximum, valueRange),
                         flags.empty() ? "complete" : flags});
    }
    return table;
}

TextTable makeNormalRangeTable(const Model& model) {
    TextTable table{{"Sensor", "Normal from", "to", "Unit"}};
    for (const auto& [name, unit, range] :
         std::views::zip(model.sensorNames, model.units, model.normalRanges)) {
        table.push_back({name, formatCompactNumber(range.low, range.high - range.low),
                         formatCompactNumber(range.high, range.high - range.low), unit});
    }
    return table;
}

std::string formatDataJson(const Series& series, const DataQuality& quality) {
    OrderedJson gaps = OrderedJson::array();
    for (const Gap& gap : quality.gaps) {
        gaps.push_back({{"after_row", gap.firstRowAfterGap - 1},
                        {"start", series.formatRowTime(gap.firstRowAfterGap - 1)},
                        {"end", series.formatRowTime(gap.firstRowAfterGap)},
                        {"seconds", toSeconds(gap.duration)}});
    }
    OrderedJson sensors = OrderedJson::array();
    for (const auto& [sensor, statistics] : std::views::zip(series.sensors, quality.sensors)) {
        sensors.push_back({{"name", sensor.name},
                           {"unit", sensor.unit},
                           {"missing_share", statistics.missingFraction},
                           {"constant", statistics.isConstant},
                           {"stuck", statistics.isStuck},
                           {"longest_flat_rows", statistics.longestConstantRunLength},
                           {"minimum", statistics.minimum},
                           {"mean", statistics.mean},
                           {"maximum", statistics.maximum}});
    }
    OrderedJson resolvedOptions = OrderedJson::object();
    for (const auto& [key, value] : serialiseImportOptions(series.resolvedOptions))
        resolvedOptions[key] = value;
    OrderedJson anomalousRowCount;
    if (!series.labels.empty()) anomalousRowCount = std::ranges::count(series.labels, 1);
    return dumpJson({{"kind", "data"},
                     {"rows", series.getRowCount()},
                     {"start", series.formatRowTime(0)},
                     {"end", series.formatRowTime(series.getRowCount() - 1)},
                     {"step_seconds", toSecondsOrNull(quality.samplingInterval)},
                     {"gaps", gaps},
                     {"short_holes", quality.fillableGapCount},
                     {"duplicate_rows", series.duplicateRowCount},
                     {"anomalous_rows", anomalousRowCount},
                     {"sensors", sensors},
                     {"read_as", resolvedOptions},
                     {"notices", listMessages(series.notices)}},
                    kJsonIndent);
}

std::string formatModelJson(const Model& model) {
    OrderedJson sensors = OrderedJson::array();
    for (const auto& [name, unit, range] :
         std::views::zip(model.sensorNames, model.units, model.normalRanges)) {
        const bool isPredictable = model.expectedValues.isPredictable(std::ssize(sensors));
        sensors.push_back({{"name", name},
                           {"unit", unit},
                           {"predictable", isPredictable},
                           {"normal_low", range.low},
                           {"normal_high", range.high}});
    }
    const OperatingRules& rules = model.operatingRules;
    OrderedJson definitions = OrderedJson::array();
    for (const auto& [name, expression] : rules.definitions)
        definitions.push_back({{"name", name}, {"expression", expression}});
    OrderedJson properties = OrderedJson::object();
    // The keys are the labels, except that the public key of the scale lengths is "Windows".
    for (const auto& [label, value] : listModelProperties(model))
        properties[label == kScalesLabel ? "Windows" : label] = value;
    return dumpJson(
        {{"kind", "model"},
         {"identity", model.computeIdentity()},
         {"parameters", model.parameters.size()},
         {"threshold", model.getThreshold()},
         {"step_seconds", toSecondsOrNull(model.resampling.samplingInterval)},
         {"fill_limit", model.resampling.fillLimit},
         {"running_condition",
          rules.hasRunningCondition() ? OrderedJson(rules.runningCondition) : OrderedJson()},
         {"settling_steps", rules.settlingStepCount},
         {"definitions", definitions},
         {"sensors", sensors},
         {"description", properties}},
        kJsonIndent);
}

}  // namespace mscred
