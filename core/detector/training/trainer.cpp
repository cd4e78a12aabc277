#include "core/detector/training/trainer.h"

#include <format>

#include "core/detector/hash.h"
#include "core/detector/statistics.h"
#include "core/detector/training/calibration.h"
#include "core/detector/training/error_standardisation_fit.h"
#include "core/detector/training/validation_set.h"

namespace mscred {
namespace {

/// Increment this when training or scoring changes, so that no earlier checkpoint is resumed.
constexpr int kTrainingAlgorithmVersion = 3;
constexpr double kCheckpointIntervalSeconds = 20;
constexpr int64_t kCalibrationBatchSize = 1024;

/// Samples whole runs of consecutive windows, since a step's score depends on many of them.
std::vector<int32_t> sampleCalibrationWindows(const std::vector<int32_t>& windowEnds) {
    constexpr size_t kRunCount = 12;
    constexpr size_t kRunLength = 1024;
    if (windowEnds.size() <= kRunCount * kRunLength) return windowEnds;
    std::vector<int32_t> sample;
    for (size_t run = 0; run < kRunCount; ++run) {
        const auto first = windowEnds.begin() + run * windowEnds.size() / kRunCount;
        sample.insert(sample.end(), first, first + kRunLength);
    }
    return sample;
}

/// `progress` runs from 0 to 1 over the whole training.
float computeLearningRate(const TrainingConfig& training, double progress) {
    if (training.schedule == TrainingConfig::Schedule::Constant) return training.learningRate;
    return training.learningRate * (0.55 + 0.45 * std::cos(std::numbers::pi * progress));
}

uint64_t computeJobHash(const TrainingData& data, std::span<const float> parameters) {
    const DetectorConfig& config = data.model.config;
    const TrainingConfig& training = config.training;
    const std::string settings = std::format(
        "{} {} {} {} {} {} {} {} {}", kTrainingAlgorithmVersion, getPresetName(config.preset),
        config.shape.network.sequenceLength, config.shape.frameStride, training.batchSize,
        training.epochCount, training.iterationsPerEpoch, training.learningRate, training.seed);
    uint64_t hash = computeHash(config.shape.signature.scaleLengths, computeHash(parameters));
    hash = computeHash(settings, hash);
    for (const std::string& name : data.model.sensorNames) hash = computeHash(name, hash);
    return computeHash(data.series.values, computeHash(data.model.preprocessing.offset, hash));
}

ScoringMode chooseScoringMode(const DetectorConfig& config, const TrainingRequest& request) {
    return config.training.epochCount == 0 && request.initialParameters.empty()
               ? ScoringMode::WithoutNetwork
               : ScoringMode::WithNetwork;
}

std::vector<float> resolveInitialParameters(const DetectorConfig& config,
                                            const TrainingRequest& request) {
    const NetworkConfig& network = config.shape.network;
    if (request.initialParameters.empty())
        return generateInitialParameters(network, config.training.seed);
    if (std::ssize(request.initialParameters) != countParameters(network)) {
        throw InputError(std::format(
            "The initial weights have {} parameters; expected {} for width {} and {} scales.",
            request.initialParameters.size(), countParameters(network), network.width,
            network.scaleCount));
    }
    return request.initialParameters;
}

std::optional<Checkpoint> tryResumeCheckpoint(const CheckpointStore& checkpoints, uint64_t jobHash,
                                              TrainingData& data) {
    try {
        std::optional<Checkpoint> checkpoint = checkpoints.load();
        if (!checkpoint) return std::nullopt;
        if (checkpoint->jobHash != jobHash)
            throw InputError("The checkpoint is for other data or settings.");
        // The hash does not cover these, and a checkpoint of format 2 lacks them.
        checkpoint->bestModel.units = data.model.units;
        checkpoint->bestModel.resampling = data.model.resampling;
        data.notices.push_back(
            makeDiagnostic("training-resumed", "Training resumed after epoch {epoch}.",
                           {{"epoch", checkpoint->bestModel.epochLosses.size()}}));
        return checkpoint;
    } catch (const InputError& error) {
        data.notices.push_back(makeDiagnostic(
            "checkpoint-ignored", "{cause} Training started afresh.", {{"cause", error.what()}}));
        return std::nullopt;
    }
}

Checkpoint loadOrInitialiseState(TrainingData& data, const TrainingRequest& request,
                                 const CheckpointStore& checkpoints, const JobControl& job) {
    const DetectorConfig& config = data.model.config;
    if (chooseScoringMode(config, request) == ScoringMode::WithoutNetwork) {
        if (config.scoring.cellError == ScoringConfig::CellError::Count) {
            throw InputError(std::format("The preset \"{}\" needs at least one epoch, or weights.",
                                         getPresetName(config.preset)));
        }
        data.notices.push_back(
            makeDiagnostic("network-unused",
                           "With no epochs and no weights, the network has no part in the score."));
    }
    Checkpoint state{.bestModel = data.model,
                     .optimiser = {resolveInitialParameters(config, request)}};
    if (checkpoints.load) {
        state.jobHash = computeJobHash(data, state.optimiser.parameters);
        if (auto resumed = tryResumeCheckpoint(checkpoints, state.jobHash, data)) return *resumed;
    }
    state.bestModel.parameters = state.optimiser.parameters;
    state.bestModel.errorStandardisation = fitErrorStandardisation(data, job);
    return state;
}

/// After each epoch the best model so far is complete, with a calibration from few windows, so that
/// cancellation leaves nothing to compute.
class Trainer {
public:
    Trainer(TrainingData& data, Backend& backend, const TrainingRequest& request,
            const CheckpointStore& checkpoints, const JobControl& job)
        : data_(data),
          backend_(backend),
          request_(request),
          checkpoints_(checkpoints),
          job_(job),
          config_(data.model.config),
          state_(loadOrInitialiseState(data, request, checkpoints, job)),
          series_(backend, data.series.values, data.series.sensorCount),
          validationSet_(backend, data),
          optimiser_(makeOptimiser()),
          scorer_(backend, config_.shape, series_,
                  Scorer::chooseBatchSize(backend, config_.shape, kCalibrationBatchSize),
                  optimiser_ ? optimiser_->getSharedWorkspace() : std::span<std::byte>()),
          initialLoss_(computeValidationLoss(resolveInitialParameters(config_, request))),
          progress_{.backend = backend.getName(), .epochCount = config_.training.epochCount} {}

    TrainingResult runTraining() {
        bool isCancelled = false;
        try {
            runEpochs();
            calibrateBestModel(assessNetwork());
            progress_.stageTimes += backend_.collectStageTimes();
        } catch (const CancelledError&) {
            if (state_.bestModel.bestEpoch == 0) throw;
            saveCheckpoint();
            if (!meetsLossCriteria()) throw;
            isCancelled = true;
            data_.notices.push_back(makeDiagnostic(
                "training-cancelled",
                "Training was stopped after {epoch} of {epoch_count} epochs. The threshold was "
                "calibrated on few windows.",
                {{"epoch", getFinishedEpochCount()},
                 {"epoch_count", config_.training.epochCount}}));
        }
        return {std::move(state_.bestModel), isCancelled, std::move(data_.notices),
                progress_.backend, progress_.stageTimes};
    }

private:
    std::unique_ptr<NetworkOptimiser> makeOptimiser() {
        if (config_.training.epochCount == 0) return nullptr;
        const bool injectsFaults =
            config_.training.objective == TrainingConfig::Objective::Denoising;
        return std::make_unique<NetworkOptimiser>(
            backend_, config_.shape, series_, config_.training.batchSize, state_.optimiser,
            injectsFaults ? NetworkOptimiser::InputMode::FaultInjected
                          : NetworkOptimiser::InputMode::Unperturbed);
    }

    void runEpochs() {
        const int firstEpoch = getFinishedEpochCount();
        reportEpoch(firstEpoch);
        Stopwatch sinceCheckpoint;
        for (int epoch = firstEpoch; epoch < config_.training.epochCount; ++epoch) {
            runIterations(epoch);
            if (!validateEpoch()) {
                reportDivergence(epoch);
                return;
            }
            reportEpoch(firstEpoch);
            if (sinceCheckpoint.getElapsedSeconds() < kCheckpointIntervalSeconds) continue;
            saveCheckpoint();
            sinceCheckpoint = {};
        }
    }

    void runIterations(int epoch) {
        const TrainingConfig& training = config_.training;
        RandomGenerator random(training.seed, epoch);
        for (int iteration = 0; iteration < training.iterationsPerEpoch; ++iteration) {
            const double progress =
                (epoch + 1.0 * iteration / training.iterationsPerEpoch) / training.epochCount;
            job_.reportProgress("Training", progress);
            const TrainingBatch batch =
                sampleTrainingBatch(config_, data_.fitWindowEnds, training.batchSize, random);
            optimiser_->runIteration(batch.windowEnds, computeLearningRate(training, progress),
                                     batch.faults);
        }
    }

    /// Records an epoch, or returns false where it diverged. Cancellation leaves the state
    /// unchanged.
    bool validateEpoch() {
        const double trainingLoss = optimiser_->collectMeanLoss();
        if (!std::isfinite(trainingLoss)) return false;
        OptimiserState optimiserState = checkpoints_.save
                                            ? optimiser_->downloadState()
                                            : OptimiserState{optimiser_->downloadParameters()};
        const double validationLoss = computeValidationLoss(optimiserState.parameters);
        if (!std::isfinite(validationLoss)) return false;

        Model& bestModel = state_.bestModel;
        if (bestModel.bestEpoch == 0 || validationLoss < getBestLoss()) {
            scorer_.setSeries(series_);  // It still has the parameters that were validated.
            calibrateModel(
                bestModel, scorer_, data_,
                sampleEquidistant(data_.validationWindowEnds, validationSet_.getWindowCount()),
                ScoringMode::WithNetwork, {job_.stopToken});
            bestModel.parameters = optimiserState.parameters;
            bestModel.bestEpoch = getFinishedEpochCount() + 1;
        }
        bestModel.epochLosses.push_back({trainingLoss, validationLoss});
        state_.optimiser = std::move(optimiserState);
        return true;
    }

    double computeValidationLoss(std::span<const float> parameters) {
        scorer_.setParameters(parameters);
        return validationSet_.computeLoss(scorer_, job_);
    }

    int getFinishedEpochCount() const { return std::ssize(state_.bestModel.epochLosses); }

    double getBestLoss() const {
        return state_.bestModel.epochLosses[state_.bestModel.bestEpoch - 1].validation;
    }

    /// Random initial weights must improve by 1%, and no weights may double a zero output's loss.
    bool meetsLossCriteria() const {
        const bool hasImproved =
            !request_.initialParameters.empty() || getBestLoss() < 0.99 * initialLoss_;
        return hasImproved && getBestLoss() < 2 * validationSet_.computeZeroPredictionLoss();
    }

    void reportDivergence(int epoch) {
        const DiagnosticField epochNumber{"epoch", epoch + 1};
        if (state_.bestModel.bestEpoch == 0) {
            throw InputError(makeDiagnostic(
                "training-diverged",
                "Training diverged in epoch {epoch}, and gave no model. Lower the learning rate.",
                {epochNumber}));
        }
        data_.notices.push_back(makeDiagnostic(
            "training-diverged",
            "Training diverged in epoch {epoch}. The best earlier epoch was kept.", {epochNumber}));
    }

    /// Returns whether the network has a part in the score. Throws InputError where it is
    /// ineffective and the score has no other term.
    ScoringMode assessNetwork() {
        if (config_.training.epochCount > 0) {
            if (meetsLossCriteria()) return ScoringMode::WithNetwork;
            const std::string cause = std::format(
                "its validation loss is {:.3g}, against {:.3g} untrained. Change the learning "
                "rate, or train for more epochs.",
                getBestLoss(), initialLoss_);
            if (config_.scoring.cellError == ScoringConfig::CellError::Count)
                throw InputError("Training gave no useful model: " + cause);
            data_.notices.push_back(
                makeDiagnostic("network-ineffective",
                               "The network learnt nothing, and has no part in the score: {cause}",
                               {{"cause", cause}}));
            return ScoringMode::WithoutNetwork;
        }
        if (request_.initialParameters.empty()) return ScoringMode::WithoutNetwork;
        if (!std::isfinite(initialLoss_))
            throw InputError("The initial weights give no finite reconstruction.");
        if (initialLoss_ >= validationSet_.computeZeroPredictionLoss()) {
            data_.notices.push_back(
                makeDiagnostic("weights-ineffective",
                               "The weights reconstruct this data no better than zero does."));
        }
        return ScoringMode::WithNetwork;
    }

    void calibrateBestModel(ScoringMode scoringMode) {
        job_.reportProgress("Calibrating", 0);
        scorer_.setParameters(state_.bestModel.parameters);
        scorer_.setSeries(series_);
        calibrateModel(state_.bestModel, scorer_, data_,
                       sampleCalibrationWindows(data_.validationWindowEnds), scoringMode, job_);
    }

    /// A failure, such as a full disk, is a notice, so that the training itself is not lost.
    void saveCheckpoint() {
        try {
            if (checkpoints_.save) checkpoints_.save(state_);
        } catch (const std::runtime_error& error) {
            const Diagnostic notice =
                makeDiagnostic("checkpoint-not-saved", "No checkpoint was kept. {cause}",
                               {{"cause", error.what()}});
            if (!std::ranges::contains(data_.notices, notice)) data_.notices.push_back(notice);
        }
    }

    void reportEpoch(int firstEpoch) {
        progress_.stageTimes += backend_.collectStageTimes();
        if (!request_.onEpoch) return;
        const int finishedCount = getFinishedEpochCount();
        progress_.epochLosses = state_.bestModel.epochLosses;
        progress_.bestEpoch = state_.bestModel.bestEpoch;
        progress_.fraction = 1.0 * finishedCount / std::max(progress_.epochCount, 1);
        progress_.elapsedSeconds = stopwatch_.getElapsedSeconds();
        if (finishedCount > firstEpoch) {
            progress_.remainingSeconds = progress_.elapsedSeconds *
                                         (progress_.epochCount - finishedCount) /
                                         (finishedCount - firstEpoch);
        }
        request_.onEpoch(progress_);
    }

    TrainingData& data_;
    Backend& backend_;
    const TrainingRequest& request_;
    const CheckpointStore& checkpoints_;
    const JobControl& job_;
    const DetectorConfig config_;
    Checkpoint state_;
    const DeviceSeries series_;
    const ValidationSet validationSet_;
    const std::unique_ptr<NetworkOptimiser> optimiser_;
    /// It works in the optimiser's memory, so its parameters must be set again after each
    /// iteration.
    Scorer scorer_;
    const double initialLoss_;
    TrainingProgress progress_;
    Stopwatch stopwatch_;
};

}  // namespace

TrainingResult fitModel(const SeriesView& series, const TrainingRequest& request,
                        const JobControl& job, const CheckpointStore& checkpoints) {
    const Stopwatch stopwatch;
    TrainingData data =
        makeTrainingData(series, request.settings, request.compute.threadCount, job);
    const double preprocessingSeconds = stopwatch.getElapsedSeconds();
    const auto backend =
        makeBackend(request.compute.backend, {request.compute.threadCount, job.stopToken});
    TrainingResult result = Trainer(data, *backend, request, checkpoints, job).runTraining();
    result.stageTimes[Stage::Load] += preprocessingSeconds;
    return result;
}

}  // namespace mscred
