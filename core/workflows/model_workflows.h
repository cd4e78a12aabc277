#pragma once

#include "core/workflows/alarm_overrides.h"
#include "core/workflows/data_workflows.h"
#include "core/workflows/detect.h"
#include "core/workflows/row_selection.h"
#include "core/workflows/train.h"

// The use cases that train or apply a model, from input files to output files. Each validates its
// outputs before the computation, and commits them through one OutputSet. A returned string is a
// plain-text summary for the user.

namespace mscred {

struct TrainingPlan {
    TrainingRequest request;  ///< `normalRows` and `initialWeightsPath` complete it.
    NormalRowSelection normalRows;
    std::filesystem::path initialWeightsPath;
    AlarmOverrides alarms;  ///< They are stored in the model.
};

/// What to produce from a detection. An empty path disables that output.
struct DetectionOutputs {
    std::filesystem::path scoresPath;
    std::filesystem::path expectedPath;
    std::filesystem::path termsPath;
    std::filesystem::path eventsPath;
    std::filesystem::path jsonPath;
    std::filesystem::path reportPath;
    bool comparesWithPca = false;  ///< Whether the summary includes the PCA baseline.

    std::vector<Output> listFiles() const;
};

struct DetectionPlan {
    std::filesystem::path modelPath;
    AlarmOverrides alarms;
    DetectionOptions options;  ///< DetectionOutputs::termsPath determines `separatesTerms`.
};

/// After a stop request, it saves the best model so far and the checkpoint, and throws
/// CancelledError.
std::string trainToFile(const DataSource& source, const TrainingPlan& plan,
                        const std::filesystem::path& modelPath, ReplacePolicy policy,
                        const WorkflowContext& context);

std::string detectToFiles(const DataSource& source, const DetectionPlan& plan,
                          const DetectionOutputs& detectionOutputs, ReplacePolicy policy,
                          const WorkflowContext& context);

/// Writes model.h5, scores.csv, events.csv and report.html into `outputDirectory`, and the other
/// files of `detectionOutputs` to their paths. A failure or a stop leaves an earlier run's files
/// unchanged; without such files, a model that was trained is kept.
std::string trainAndDetect(const DataSource& source, const TrainingPlan& plan,
                           const std::filesystem::path& outputDirectory,
                           DetectionOutputs detectionOutputs, ReplacePolicy policy,
                           const WorkflowContext& context);

/// `row` is the end row of the window whose matrices are written; the default is the last window.
void exportTensorsToFile(const DataSource& source, const std::filesystem::path& modelPath,
                         std::optional<int64_t> row, const std::filesystem::path& outputPath,
                         ReplacePolicy policy, const WorkflowContext& context);

}  // namespace mscred
