#pragma once

#include "core/workflows/benchmark.h"
#include "core/workflows/detect.h"
#include "core/workflows/train.h"
#include "ui/document/document.h"
#include "ui/document/error_message.h"

namespace mscred::ui {

struct ComparisonResult {
    BenchmarkRequest request;
    std::vector<BackendComparison> rows;
};

/// Returns the path, in the user's data directory, of the checkpoint for this training run.
std::filesystem::path reserveTrainingCheckpoint(const Dataset& dataset,
                                                const TrainingSettings& settings);

/// Runs training, scoring and backend comparisons on the selected backend, one job at a time on a
/// worker thread.
class ComputeController : public QObject {
    Q_OBJECT

public:
    explicit ComputeController(Document& document);

    /// Returns an empty list until the asynchronous probe of the backends has finished.
    const std::vector<BackendStatus>& getBackends() const { return backends_; }
    const std::string& getBackendName() const { return backendName_; }
    /// Selects the backend of later jobs. The current model and scores are retained.
    void setBackend(std::string name);

    JobRunner& getJobRunner() { return jobRunner_; }
    bool isTraining() const { return isTraining_; }
    /// Returns the progress of the latest training, including the stage times of the scoring that
    /// follows it.
    const TrainingProgress& getTrainingProgress() const { return progress_; }
    const ComparisonResult& getComparison() const { return comparison_; }

    /// Trains and then scores. A stop request keeps the best model so far. Training again with the
    /// same inputs resumes from the checkpoint, also after a crash.
    void startTraining();
    void startScoring();
    /// If a dataset is open, the loaded model replaces the current one only after scoring succeeds.
    void loadModel(const std::filesystem::path& path);
    /// Call once `model` is on disk. Deletes the checkpoint of the training that produced it.
    void releaseCheckpoint(const std::shared_ptr<const Model>& model);
    /// Times the network that startTraining() would build or, for scoring, that of the model in
    /// use.
    void startComparison();
    void setComparedTask(BenchmarkTask task) { comparedTask_ = task; }

signals:
    void backendsChanged();
    void trainingStarted();
    void progressChanged();
    void comparisonStarted();
    void comparisonChanged();
    void modelLoaded(const std::filesystem::path& path);
    void statusMessagePosted(const QString& message);
    void errorOccurred(const mscred::ui::ErrorMessage& errorMessage);

private:
    /// Returns a handler that emits errorOccurred(). For a recoverable error it adds a
    /// RecoveryAction that changes the relevant option and calls `retryCallback`.
    JobRunner::ErrorHandler makeErrorHandler(const QString& title,
                                             std::function<void()> retryCallback);
    void applyTrainingResult(TrainingResult result, const std::filesystem::path& checkpoint);
    void applyScores(const std::shared_ptr<const Scores>& scores);
    void resetProgress();

    Document& document_;
    std::vector<BackendStatus> backends_;
    std::string backendName_{kAutoBackend};
    MissingSensors missingSensorPolicy_ = MissingSensors::Reject;
    bool isTraining_ = false;
    /// Incremented on each reset, so that queued progress updates of a cancelled training are
    /// ignored.
    int trainingGeneration_ = 0;
    TrainingProgress progress_;
    /// The checkpoint of the last completed training, until its model has been written to disk.
    struct RetainedCheckpoint {
        std::weak_ptr<const Model> model;
        std::filesystem::path path;
    } retainedCheckpoint_;
    BenchmarkTask comparedTask_ = BenchmarkTask::Train;
    ComparisonResult comparison_;
    JobRunner probeRunner_;
    JobRunner jobRunner_;
};

}  // namespace mscred::ui
