#include "ui/document/compute_controller.h"

#include <QStandardPaths>
#include <algorithm>

#include "core/io/model/model_file.h"
#include "core/project/project_file.h"
#include "core/report/text_formatting.h"
#include "core/workflows/checkpoints.h"
#include "core/workflows/failure.h"
#include "ui/document/remedies.h"
#include "ui/style/widgets.h"

namespace mscred::ui {
namespace {

constexpr char kCpuBackend[] = "cpu";

std::shared_ptr<const Scores> scoreData(const Dataset& dataset,
                                        const std::shared_ptr<const Model>& model,
                                        const std::string& backend,
                                        MissingSensors missingSensorPolicy, const JobControl& job) {
    return std::make_shared<const Scores>(
        dataset, detectAnomalies(dataset.series, model, {{backend}, missingSensorPolicy}, job));
}

}  // namespace

std::filesystem::path reserveTrainingCheckpoint(const Dataset& dataset,
                                                const TrainingSettings& settings) {
    return reserveCheckpointPath(
        toPath(QStandardPaths::writableLocation(QStandardPaths::AppDataLocation)) / "checkpoints",
        computeTrainingDigest(dataset.files, dataset.options, settings));
}

ComputeController::ComputeController(Document& document) : document_(document) {
    connect(&document, &Document::datasetReplaced, this, [this] {
        jobRunner_.cancelAndDiscardResults();
        missingSensorPolicy_ = MissingSensors::Reject;
        resetProgress();
    });
    connect(&jobRunner_, &JobRunner::busyChanged, this, [this](bool isBusy) {
        if (isBusy || !isTraining_) return;
        isTraining_ = false;  // Training ended without a model.
        resetProgress();
    });
    probeRunner_.startJobReplacingQueued(
        [this](const JobControl&) {
            return [this, backendStatuses = listBackends()] {
                backends_ = backendStatuses;
                emit backendsChanged();
            };
        },
        makeErrorHandler("Cannot list the backends", {}));
}

void ComputeController::setBackend(std::string name) {
    backendName_ = std::move(name);
    emit backendsChanged();
}

void ComputeController::resetProgress() {
    ++trainingGeneration_;
    progress_ = {};
    if (const auto& model = document_.getState().model; model && !isTraining_) {
        progress_.epochLosses = model->epochLosses;
        progress_.bestEpoch = model->bestEpoch;
    }
    emit progressChanged();
}

JobRunner::ErrorHandler ComputeController::makeErrorHandler(const QString& title,
                                                            std::function<void()> retryCallback) {
    return [this, title, retryCallback = std::move(retryCallback),
            usedBackend = backendName_](const std::exception_ptr& exception) {
        const bool hasGpu = std::ranges::count(backends_, true, &BackendStatus::isAvailable) > 1;
        const bool usedCpu = usedBackend == kCpuBackend || (usedBackend == kAutoBackend && !hasGpu);
        const auto [kind, diagnostic] = classifyFailure(exception);
        ErrorMessage errorMessage{title, describeDiagnostic(diagnostic)};
        if (retryCallback && !usedCpu &&
            (kind == Failure::Kind::Backend || kind == Failure::Kind::OutOfMemory)) {
            errorMessage.recoveryActions.push_back({"Continue on the CPU", [this, retryCallback] {
                                                        setBackend(kCpuBackend);
                                                        retryCallback();
                                                    }});
        }
        if (diagnostic.code == "sensors-missing") {
            errorMessage.recoveryActions.push_back({"Score without them", [this, retryCallback] {
                                                        missingSensorPolicy_ =
                                                            MissingSensors::Exclude;
                                                        retryCallback();
                                                    }});
        }
        emit errorOccurred(errorMessage);
    };
}

void ComputeController::startTraining() {
    TrainingRequest request{.compute = {backendName_}};
    isTraining_ = true;
    retainedCheckpoint_ = {};  // This run may use the same file.
    resetProgress();
    request.onEpoch = [this,
                       trainingGeneration = trainingGeneration_](const TrainingProgress& progress) {
        const auto publishProgress = [this, trainingGeneration, progress] {
            if (trainingGeneration != trainingGeneration_) return;
            progress_ = progress;
            emit progressChanged();
        };
        QMetaObject::invokeMethod(this, publishProgress, Qt::QueuedConnection);
    };
    jobRunner_.startJob(
        "Training",
        [this, dataset = document_.getDataset(), state = document_.getState(),
         request](const JobControl& job) mutable {
            request.settings = resolveTrainingSettings(state, dataset->series);
            const auto checkpoint = reserveTrainingCheckpoint(*dataset, request.settings);
            auto result = std::make_shared<TrainingResult>(
                trainModel(dataset->series, request, job, checkpoint));
            return
                [this, result, checkpoint] { applyTrainingResult(std::move(*result), checkpoint); };
        },
        makeErrorHandler("Training failed", [this] { startTraining(); }));
    emit trainingStarted();
}

void ComputeController::applyTrainingResult(TrainingResult result,
                                            const std::filesystem::path& checkpoint) {
    isTraining_ = false;
    progress_.epochLosses = result.model.epochLosses;
    progress_.bestEpoch = result.model.bestEpoch;
    progress_.stageTimes = result.stageTimes;
    const auto model = std::make_shared<const Model>(std::move(result.model));
    if (!result.isCancelled) retainedCheckpoint_ = {model, checkpoint};
    document_.setState(replaceModel(document_.getState(), model, std::move(result.notices)));
    emit progressChanged();
    startScoring();
}

void ComputeController::releaseCheckpoint(const std::shared_ptr<const Model>& model) {
    if (!model || model != retainedCheckpoint_.model.lock()) return;
    removeCheckpoint(std::exchange(retainedCheckpoint_, {}).path);
}

void ComputeController::startScoring() {
    jobRunner_.startJob(
        "Scoring",
        [this, dataset = document_.getDataset(), model = document_.getState().model,
         backend = backendName_,
         missingSensorPolicy = missingSensorPolicy_](const JobControl& job) {
            return [this, scores = scoreData(*dataset, model, backend, missingSensorPolicy, job)] {
                applyScores(scores);
            };
        },
        makeErrorHandler("Scoring failed", [this] { startScoring(); }));
}

void ComputeController::applyScores(const std::shared_ptr<const Scores>& scores) {
    const Detection& detection = scores->detection;
    // On rescoring, discards the previous run's stage times.
    if (document_.getScores()) resetProgress();
    progress_.stageTimes += detection.stageTimes;
    document_.setScores(scores);
    emit progressChanged();
    emit statusMessagePosted(
        toQString("Scored " + describeScoredRows(detection) + " on " + detection.backendName));
}

void ComputeController::loadModel(const std::filesystem::path& path) {
    // Otherwise the trained model would be scored after the loaded model has replaced it.
    if (isTraining_) jobRunner_.cancelAndDiscardResults();
    jobRunner_.startJob(
        "Loading the model",
        [this, path, dataset = document_.getDataset(), backend = backendName_,
         missingSensorPolicy = missingSensorPolicy_](const JobControl& job) {
            const auto model = std::make_shared<const Model>(mscred::loadModel(path));
            const auto scores =
                dataset ? scoreData(*dataset, model, backend, missingSensorPolicy, job) : nullptr;
            return [this, path, model, scores] {
                document_.setState(replaceModel(document_.getState(), model, {}));
                document_.markModelSaved(model);
                resetProgress();
                emit modelLoaded(path);
                if (scores) return applyScores(scores);
                emit statusMessagePosted("The model is loaded. Open data to score.");
            };
        },
        makeErrorHandler("Cannot use the model", [this, path] { loadModel(path); }));
}

void ComputeController::startComparison() {
    emit comparisonStarted();
    jobRunner_.startJob(
        "Comparing backends",
        [this, task = comparedTask_, dataset = document_.getDataset(),
         state = document_.getState()](const JobControl& job) {
            const DetectorConfig config =
                state.model && task != BenchmarkTask::Train
                    ? state.model->config
                    : estimateTraining(state, dataset->series, dataset->quality.samplingInterval)
                          .config;
            const BenchmarkRequest request = makeBenchmarkRequest(task, config);
            return [this, request, rows = compareBackends(request, job)] {
                comparison_ = {request, rows};
                emit comparisonChanged();
            };
        },
        makeErrorHandler("The comparison failed", {}));
}

}  // namespace mscred::ui
