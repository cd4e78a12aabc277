#pragma once

#include "core/base/job_control.h"
#include "core/detector/compute_options.h"
#include "core/detector/training/checkpoint.h"
#include "core/detector/training_settings.h"

namespace mscred {

struct TrainingProgress {
    std::string backend;  ///< The backend in use, never "auto".
    int epochCount = 0;
    std::vector<EpochLoss> epochLosses;  ///< One for each finished epoch.
    int bestEpoch = 0;
    double fraction = 0;
    double elapsedSeconds = 0;
    double remainingSeconds = 0;
    StageTimes stageTimes;  ///< Since the start.
};

struct TrainingRequest {
    TrainingSettings settings;
    ComputeOptions compute;
    /// Called on the training thread, at the start and after each epoch.
    std::function<void(const TrainingProgress&)> onEpoch;
    /// Weights to start from. They must fit the settings; without any, random ones are used.
    std::vector<float> initialParameters;
};

struct TrainingResult {
    Model model;
    bool isCancelled = false;  ///< The model is then the best one so far.
    std::vector<Diagnostic> notices;
    std::string backend;
    StageTimes stageTimes;
};

/// Fits the preprocessing, trains the network and calibrates the threshold.
///
/// Training saves to `checkpoints` every 20 seconds and when cancelled, and the same request on the
/// same data resumes from there. Cancellation returns the best model so far at once, or throws
/// CancelledError where there is none yet. Throws InputError for unusable data or settings and
/// where training diverges at once, and BackendError. A network that does not reduce the loss is
/// omitted from the score, with a notice; where the score has no other term, that is an InputError.
TrainingResult fitModel(const SeriesView& series, const TrainingRequest& request,
                        const JobControl& job = {}, const CheckpointStore& checkpoints = {});

}  // namespace mscred
