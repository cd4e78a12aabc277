#include "core/detector/training/training_batch.h"

namespace mscred {
namespace {

double sampleLogUniform(RandomGenerator& random, double minimum, double maximum) {
    return minimum * std::pow(maximum / minimum, random.sampleUniform());
}

/// Appends a fault that shifts, amplifies or attenuates any number of sensors. Half of the faults
/// end within the window, so that the network learns that the short scales recover first.
void appendRandomFault(const ModelShape& shape, RandomGenerator& random, FaultBatch& faults) {
    const int windowLength = shape.getWindowRowCount();
    const int length = sampleLogUniform(random, shape.signature.scaleLengths[0], 2 * windowLength);
    const int end =
        windowLength - (random.sampleIndex(2) == 0 ? random.sampleIndex(windowLength) : 0);
    faults.intervals.push_back({end - length, end});

    const int sensorCount = shape.network.sensorCount;
    faults.perturbations.resize(faults.intervals.size() * sensorCount);
    const auto perturbations = std::span(faults.perturbations).last(sensorCount);
    // A single sensor is left unperturbed half of the time, or no input would show normal values.
    const long faultyCount = sensorCount == 1
                                 ? random.sampleIndex(2)
                                 : std::lround(sampleLogUniform(random, 1, sensorCount));
    for (int i = 0; i < faultyCount; ++i) {
        AffinePerturbation& perturbation = perturbations[random.sampleIndex(sensorCount)];
        const float magnitude = sampleLogUniform(random, 0.5, 10);
        const float attenuation = 0.5 * random.sampleUniform();
        const size_t kind = random.sampleIndex(4);
        const float shift = kind == 0 ? magnitude : kind == 1 ? -magnitude : 0;
        const float gain = kind == 2 ? 1 + magnitude : kind == 3 ? attenuation : 1;
        perturbation = {perturbation.gain * gain, perturbation.shift * gain + shift};
    }
}

}  // namespace

TrainingBatch sampleTrainingBatch(const DetectorConfig& config,
                                  std::span<const int32_t> candidateWindowEnds, int windowCount,
                                  RandomGenerator& random) {
    TrainingBatch batch;
    for (int i = 0; i < windowCount; ++i) {
        batch.windowEnds.push_back(
            candidateWindowEnds[random.sampleIndex(candidateWindowEnds.size())]);
        if (config.training.objective == TrainingConfig::Objective::Denoising)
            appendRandomFault(config.shape, random, batch.faults);
    }
    return batch;
}

}  // namespace mscred
