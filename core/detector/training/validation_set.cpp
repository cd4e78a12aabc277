#include "core/detector/training/validation_set.h"

#include <algorithm>
#include <numeric>

#include "core/detector/signature/signature_frame.h"

namespace mscred {
namespace {

double computeSquaredDistance(std::span<const float> first, std::span<const float> second) {
    return std::transform_reduce(first.begin(), first.end(), second.begin(), 0.0, std::plus(),
                                 [](double x, double y) { return (x - y) * (x - y); });
}

TrainingBatch sampleValidationBatch(const TrainingData& data) {
    const DetectorConfig& config = data.model.config;
    RandomGenerator random(config.training.seed, kMaxEpochCount);  // No epoch uses this stream.
    return sampleTrainingBatch(config, data.validationWindowEnds,
                               std::clamp(4 * config.training.batchSize, 16, 128), random);
}

/// Returns [windows, window length, sensors].
std::vector<float> gatherPerturbedWindows(const TrainingData& data, TrainingBatch batch) {
    const int windowCount = std::ssize(batch.windowEnds);
    const int windowLength = data.model.config.shape.getWindowRowCount();
    batch.faults.intervals.resize(windowCount);  // A batch without faults gets empty intervals.
    const FaultInjectionView injection{data.series.values.data(),
                                       batch.windowEnds.data(),
                                       batch.faults.intervals.data(),
                                       batch.faults.perturbations.data(),
                                       windowCount,
                                       windowLength,
                                       data.series.sensorCount};
    std::vector<float> values(size_t{1} * windowCount * windowLength * data.series.sensorCount);
    for (int window = 0; window < windowCount; ++window)
        injection.writeWindow(window, values.data());
    return values;
}

}  // namespace

ValidationSet::ValidationSet(Backend& backend, const TrainingData& data)
    : ValidationSet(backend, data, sampleValidationBatch(data)) {}

ValidationSet::ValidationSet(Backend& backend, const TrainingData& data, const TrainingBatch& batch)
    : series_(backend, gatherPerturbedWindows(data, batch), data.series.sensorCount) {
    const ModelShape& shape = data.model.config.shape;
    for (const int32_t windowEnd : batch.windowEnds) {
        const std::span<const float> values = data.series.getValuesUpTo(BufferIndex(windowEnd));
        targets_.push_back(
            computeSignatureFrame(shape.signature, values, data.series.sensorCount).cells);
        windowEnds_.push_back(getWindowCount() * shape.getWindowRowCount() - 1);
    }
}

double ValidationSet::computeLoss(Scorer& scorer, const JobControl& job) const {
    double sum = 0;
    scorer.setSeries(series_);
    scorer.reconstructWindows(windowEnds_,
                              [&](size_t index, auto, std::span<const float> reconstructed) {
                                  job.throwIfCancelled();
                                  sum += computeSquaredDistance(targets_[index], reconstructed);
                              });
    return sum / (targets_.size() * targets_[0].size());
}

double ValidationSet::computeZeroPredictionLoss() const {
    const std::vector<float> zeros(targets_[0].size());
    double sum = 0;
    for (const std::vector<float>& target : targets_) sum += computeSquaredDistance(target, zeros);
    return sum / (targets_.size() * zeros.size());
}

}  // namespace mscred
