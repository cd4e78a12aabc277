#pragma once

#include <memory>
#include <set>

#include "core/detector/training_settings.h"
#include "core/project/event_annotation.h"
#include "core/project/training_ranges.h"

namespace mscred {

/// Every decision that a user has made about one data set. It has value semantics and shares only
/// the immutable model, so a copy is a cheap snapshot that any thread may read.
struct ProjectState {
    /// Its `normalRows` and `sensors` stay empty; resolveTrainingSettings() fills them in.
    TrainingSettings settings;
    TrainingRanges trainingRanges;
    std::set<std::string> excludedSensors;

    std::shared_ptr<const Model> model;
    std::vector<Diagnostic> trainingNotices;
    ThresholdRule thresholdRule;
    bool comparePca = false;
    std::vector<EventAnnotation> annotations;

    bool operator==(const ProjectState&) const = default;
};

/// Suggests the first half of `series` as normal, up to the first labelled fault.
/// Here and below, `nominalInterval` is the series' own sampling interval, or zero without times.
ProjectState createDefaultProjectState(const Series& series, Duration nominalInterval);

/// The default state for `series`, with the model, settings and threshold rule of `previous`.
ProjectState createStateWithPreviousModel(const Series& series, Duration nominalInterval,
                                          const ProjectState& previous);

/// Returns `state` with `model` and that model's own threshold rule.
ProjectState replaceModel(ProjectState state, std::shared_ptr<const Model> model,
                          std::vector<Diagnostic> trainingNotices);

/// The normal rows, without the excluded rows and the rows of events marked Real.
std::vector<RowRange> selectTrainingRows(const ProjectState& state, int64_t rowCount);

/// Throws InputError if no row or no sensor remains to train on.
TrainingSettings resolveTrainingSettings(const ProjectState& state, const Series& series);

/// What training would do, estimated without resampling the series.
struct TrainingEstimate {
    DetectorConfig config;
    int64_t stepCount = 0;  ///< The normal rows, counted in the model's time steps.
};

/// Throws InputError as resolveTrainingSettings() does, and for a setting out of range.
TrainingEstimate estimateTraining(const ProjectState& state, const Series& series,
                                  Duration nominalInterval);

enum class ModelApplicability {
    Incompatible,  ///< The series lacks half or more of the model's sensors.
    OtherData,     ///< It has the sensors, but none of the ranges that the model was trained on.
    TrainingData,  ///< It contains rows that the model was trained on.
};

/// Matches the sensors as detection does, after migrateModelColumns().
ModelApplicability classifyModelApplicability(const std::shared_ptr<const Model>& model,
                                              const Series& series);

/// "Model 1a2b3c4d, trained on plant.csv, START to END".
std::string formatModelSummary(const Model& model);

}  // namespace mscred
