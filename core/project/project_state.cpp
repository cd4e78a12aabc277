#include "core/project/project_state.h"

#include <algorithm>
#include <format>

#include "core/base/errors.h"
#include "core/detector/sensor_binding.h"
#include "core/detector/training/normal_rows.h"
#include "core/io/model/column_migration.h"

namespace mscred {

ProjectState createDefaultProjectState(const Series& series, Duration nominalInterval) {
    int64_t normalRowCount = series.getRowCount() / 2;
    if (const auto faults = findMaskedRanges(series.labels); !faults.empty())
        normalRowCount = std::min(normalRowCount, faults.front().first);
    if (normalRowCount == 0) return {};
    const std::vector<RowRange> normal{{0, normalRowCount - 1}};
    const int64_t stepCount = estimateStepCount(series, normal, nominalInterval);
    if (stepCount < resolveDetectorConfig({}, 1, stepCount).getMinTrainingLength()) return {};
    return {.trainingRanges = {.normal = normal, .isSuggested = true}};
}

ProjectState createStateWithPreviousModel(const Series& series, Duration nominalInterval,
                                          const ProjectState& previous) {
    return {.settings = previous.settings,
            .trainingRanges = createDefaultProjectState(series, nominalInterval).trainingRanges,
            .excludedSensors = previous.excludedSensors,
            .model = previous.model,
            .trainingNotices = previous.trainingNotices,
            .thresholdRule = previous.thresholdRule};
}

ProjectState replaceModel(ProjectState state, std::shared_ptr<const Model> model,
                          std::vector<Diagnostic> trainingNotices) {
    state.thresholdRule = model->thresholdRule;
    state.model = std::move(model);
    state.trainingNotices = std::move(trainingNotices);
    return state;
}

std::vector<RowRange> selectTrainingRows(const ProjectState& state, int64_t rowCount) {
    std::vector<RowRange> rows = state.trainingRanges.normal;
    if (rows.empty()) rows.push_back({0, rowCount - 1});
    for (const RowRange& excluded : state.trainingRanges.excluded) subtractRange(rows, excluded);
    for (const RowRange& fault : listConfirmedFaultRows(state.annotations))
        subtractRange(rows, fault);
    return rows;
}

TrainingSettings resolveTrainingSettings(const ProjectState& state, const Series& series) {
    TrainingSettings settings = state.settings;
    settings.normalRows = selectTrainingRows(state, series.getRowCount());
    for (const Sensor& sensor : series.sensors) {
        if (!state.excludedSensors.contains(sensor.name))
            settings.sensorNames.push_back(sensor.name);
    }
    if (settings.normalRows.empty()) {
        throw InputError(makeDiagnostic(
            "no-training-rows", "Every normal row is excluded or belongs to a confirmed fault.",
            {{"option", "normal"}}));
    }
    if (settings.sensorNames.empty()) {
        throw InputError(makeDiagnostic("no-training-sensors",
                                        "Cannot train: every sensor is excluded.",
                                        {{"option", "sensors"}}));
    }
    return settings;
}

TrainingEstimate estimateTraining(const ProjectState& state, const Series& series,
                                  Duration nominalInterval) {
    const TrainingSettings settings = resolveTrainingSettings(state, series);
    const int64_t stepCount = estimateStepCount(
        series, settings.normalRows, settings.samplingInterval.value_or(nominalInterval));
    return {
        resolveDetectorConfig(
            settings, static_cast<int>(settings.sensorNames.size() + settings.definitions.size()),
            stepCount),
        stepCount};
}

ModelApplicability classifyModelApplicability(const std::shared_ptr<const Model>& model,
                                              const Series& series) {
    std::shared_ptr<const Model> migrated;
    try {
        migrated = migrateModelColumns(model, series);
    } catch (const InputError&) {
        return ModelApplicability::OtherData;  // Scoring reports the cause.
    }
    const auto indices = series.findSensors(migrated->listSourceNames());
    if (2 * std::ranges::count(indices, std::optional<int>()) >= std::ssize(indices))
        return ModelApplicability::Incompatible;
    return findTrainedRows(series, *migrated).empty() ? ModelApplicability::OtherData
                                                      : ModelApplicability::TrainingData;
}

std::string formatModelSummary(const Model& model) {
    const TrainingOrigin& origin = model.origin;
    std::string text = std::format("Model {:.8}, trained on ", model.computeIdentity());
    for (const std::string& fileName : origin.fileNames) text += fileName + ", ";
    if (origin.start.empty()) return text + "data that its file does not name";
    return text + std::format("{} to {}", origin.start, origin.end);
}

}  // namespace mscred
