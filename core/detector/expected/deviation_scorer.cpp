#include "core/detector/expected/deviation_scorer.h"

#include "core/detector/expected/conditional_predictor.h"
#include "core/detector/expected/feature_table.h"
#include "core/detector/expected/mixture_fit.h"
#include "core/detector/expected/running_median.h"

namespace mscred {
namespace {

constexpr int64_t kStepsPerTask = 1024;

/// Calls task(first, end, workerIndex) on parts of [0, count).
void runOnIntervals(int64_t count, ThreadPool& pool, const auto& task) {
    pool.runTasks((count + kStepsPerTask - 1) / kStepsPerTask, [&](int64_t index, int workerIndex) {
        task(index * kStepsPerTask, std::min((index + 1) * kStepsPerTask, count), workerIndex);
    });
}

/// Removes and returns the first `count` of `values`.
std::vector<float> takeFront(std::vector<float>& values, int64_t count) {
    std::vector<float> front = std::exchange(values, {values.begin() + count, values.end()});
    front.resize(count);
    return front;
}

}  // namespace

struct DeviationScorer::Impl {
    /// One thread's working memory.
    struct Workspace {
        ConditionalPredictor predictor;
        Eigen::VectorXf features;
        Prediction prediction;
        std::vector<int> maskedSensors;
        Eigen::ArrayXf roundingErrors;  ///< The largest possible, standardised.
    };

    const ExpectedValueModel& model;
    const StepIndex firstScoredStep;
    StepIndex firstPendingStep;
    const int64_t sensorCount = model.getSensorCount();
    FeatureTable featureTable;
    std::vector<Workspace> workspaces;
    DeviationTable pending;  ///< Without ratios.
    /// [steps, sensors]: (observed - expected) / band of the pending steps, preceded by that of up
    /// to kDeviationRadius final steps.
    std::vector<float> rawRatios;

    void predictBatch(const StepBatch& batch, ThreadPool& pool, const JobControl& job) {
        const int64_t firstColumn = featureTable.appendSteps(batch, model, {}, pool);
        const int64_t pendingOffset = std::ssize(pending.observed);
        const int64_t ratioOffset = std::ssize(rawRatios);
        const int64_t newCount = batch.steps.getLength() * sensorCount;
        for (std::vector<float>* values :
             {&pending.observed, &pending.expected, &pending.bands, &rawRatios})
            values->resize(values->size() + newCount);
        while (std::ssize(workspaces) < pool.getWorkerCount())
            workspaces.push_back({ConditionalPredictor(model.mixture, sensorCount)});

        runOnIntervals(batch.steps.getLength(), pool,
                       [&](int64_t first, int64_t end, int workerIndex) {
                           Workspace& workspace = workspaces[workerIndex];
                           for (int64_t step = first; step < end; ++step) {
                               job.throwIfCancelled();
                               featureTable.computeFeatures(firstColumn + step, model.lagLength,
                                                            workspace.features);
                               maskUnreliableValues(workspace, batch, step);
                               predictStep(workspace, pendingOffset + step * sensorCount,
                                           &rawRatios[ratioOffset + step * sensorCount]);
                           }
                       });
    }

    /// A missing value, and one that is rounded more coarsely than in training, predicts no other.
    void maskUnreliableValues(Workspace& workspace, const StepBatch& batch, int64_t batchOffset) {
        workspace.maskedSensors.clear();
        workspace.roundingErrors.setZero(sensorCount);
        for (int sensor = 0; sensor < sensorCount; ++sensor) {
            const std::span<const float> roundingSteps = batch.getRoundingSteps(sensor);
            if (!roundingSteps.empty())
                workspace.roundingErrors[sensor] =
                    roundingSteps[batchOffset] / 2 / model.scale[sensor];
            // Rounding errors below the precision of a prediction are harmless.
            const bool isRounded =
                workspace.roundingErrors[sensor] > std::sqrt(kFeatureVarianceFloor);
            if (isRounded || !model.isPeer(sensor, workspace.features[sensor]))
                workspace.maskedSensors.push_back(sensor);
        }
    }

    /// A sensor's ratio is the smaller of those with and without fault isolation. Isolation clears
    /// a healthy neighbour of a faulty sensor; the other prevents a wrong isolation from raising an
    /// alarm.
    void predictStep(Workspace& workspace, int64_t offset, float* ratios) {
        auto& [predictor, features, prediction, maskedSensors, roundingErrors] = workspace;
        const auto computeBand = [&](int sensor) {
            return std::max(model.bandFactors[sensor] * prediction.standardDeviations[sensor],
                            model.minBands[sensor]) +
                   roundingErrors[sensor];
        };
        predictor.predictSensors(features, maskedSensors, prediction);
        for (int sensor = 0; sensor < sensorCount; ++sensor)
            ratios[sensor] = (features[sensor] - prediction.means[sensor]) / computeBand(sensor);

        predictor.isolateFaults(features, maskedSensors, prediction);
        for (int sensor = 0; sensor < sensorCount; ++sensor) {
            pending.observed[offset + sensor] = features[sensor];
            pending.expected[offset + sensor] = prediction.means[sensor];
            const float band = pending.bands[offset + sensor] = computeBand(sensor);
            const float ratio = (features[sensor] - prediction.means[sensor]) / band;
            if (std::abs(ratio) < std::abs(ratios[sensor])) ratios[sensor] = ratio;
        }
    }

    /// Returns all pending steps but the last `withheldCount`.
    DeviationTable finaliseSteps(int64_t withheldCount, ThreadPool& pool) {
        const int64_t pendingCount = std::ssize(pending.observed) / sensorCount;
        const int64_t ratioCount = std::ssize(rawRatios) / sensorCount;
        const int64_t contextCount = ratioCount - pendingCount;
        const int64_t stepCount = std::max<int64_t>(pendingCount - withheldCount, 0);
        DeviationTable table{takeFront(pending.observed, stepCount * sensorCount),
                             takeFront(pending.expected, stepCount * sensorCount),
                             takeFront(pending.bands, stepCount * sensorCount),
                             std::vector<float>(stepCount * sensorCount),
                             std::vector<float>(stepCount, NAN)};
        runOnIntervals(stepCount, pool, [&](int64_t first, int64_t end, int) {
            for (int sensor = 0; sensor < sensorCount; ++sensor) {
                if (!model.isPredictable(sensor)) continue;
                computeRunningMedians(
                    contextCount + first, contextCount + end, ratioCount,
                    [&](int64_t index) { return rawRatios[index * sensorCount + sensor]; },
                    [&](int64_t index, float median) {
                        const int64_t step = index - contextCount;
                        if (std::isnan(median) || firstPendingStep + step < firstScoredStep) return;
                        table.ratios[step * sensorCount + sensor] = std::abs(median);
                        table.maxRatios[step] = std::fmax(table.maxRatios[step], std::abs(median));
                    });
            }
        });
        firstPendingStep += stepCount;
        takeFront(rawRatios,
                  std::max<int64_t>(contextCount + stepCount - kDeviationRadius, 0) * sensorCount);
        return table;
    }
};

DeviationScorer::DeviationScorer(const ExpectedValueModel& model, StepIndex firstScoredStep)
    : impl_(std::make_unique<Impl>(model, firstScoredStep)) {}

DeviationScorer::~DeviationScorer() = default;

DeviationTable DeviationScorer::push(const StepBatch& batch, ThreadPool& pool,
                                     const JobControl& job) {
    impl_->predictBatch(batch, pool, job);
    return impl_->finaliseSteps(kDeviationRadius, pool);
}

DeviationTable DeviationScorer::finish(const StepBatch& batch, ThreadPool& pool,
                                       const JobControl& job) {
    impl_->predictBatch(batch, pool, job);
    return impl_->finaliseSteps(0, pool);
}

}  // namespace mscred
