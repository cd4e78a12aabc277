#include "core/detector/training_settings.h"

#include <algorithm>
#include <format>

#include "core/base/errors.h"

namespace mscred {
namespace {

DetectorConfig makePaperConfig() {
    return {.preset = Preset::Paper,
            .preprocessing = PreprocessingMethod::MinMax,
            .shape = {.network = {.sequenceLength = 5, .width = 32, .hasSeluOutput = true},
                      .signature = {SignatureKind::InnerProduct, 3, {10, 30, 60}},
                      .frameStride = 10},
            .training = {.objective = TrainingConfig::Objective::Reconstruction,
                         .schedule = TrainingConfig::Schedule::Constant,
                         .batchSize = 32,
                         .epochCount = 12,
                         .iterationsPerEpoch = 25,
                         .learningRate = 1e-3F},
            .scoring = {.cellError = ScoringConfig::CellError::Count,
                        .sensorAggregation = ScoringConfig::SensorAggregation::Sum,
                        .scaleNormalisation = ScoringConfig::ScaleNormalisation::EqualMaxima,
                        .scaleAggregation = ScoringConfig::ScaleAggregation::Shortest,
                        .thresholdMethod = ScoringConfig::ThresholdMethod::MaximumMultiple,
                        .usesSlidingMinimum = false,
                        .severityRule = ScoringConfig::SeverityRule::LongestScale},
            .hasExpectedValues = false};
}

DetectorConfig makeDefaultConfig(int sensorCount, int64_t normalStepCount) {
    // Long scales detect weaker faults, but their variance is poorly estimated from few steps. The
    // variance is pooled over the sensors, so many sensors compensate for few steps.
    const int shortest = normalStepCount < std::clamp(16'000 / sensorCount, 400, 2000) ? 5 : 10;
    // A third frame costs a third more time, and does not improve detection on long series.
    const int sequenceLength = normalStepCount < 10'000 ? 3 : 2;
    // Every cell of a matrix trains the same kernels, so a larger matrix needs fewer windows.
    constexpr int kCellsPerBatch = 8192;
    return {
        .shape = {.network = {.sequenceLength = sequenceLength, .width = 8, .hasSeluOutput = false},
                  .signature = {SignatureKind::Correlation,
                                3,
                                {shortest, 3 * shortest, 6 * shortest}},
                  .frameStride = shortest},
        .training = {.batchSize = std::clamp(kCellsPerBatch / sensorCount / sensorCount, 2, 32),
                     .epochCount = 10,
                     .iterationsPerEpoch = 40,
                     .learningRate = 3e-3F,
                     .excludesIsolatedStretches = true},
        .bridgesGaps = true,
        .estimatesValueFormats = true};
}

}  // namespace

std::string_view getPresetName(Preset preset) {
    return preset == Preset::Paper ? "paper" : "default";
}

Preset parsePreset(std::string_view name) {
    for (const Preset preset : {Preset::Default, Preset::Paper})
        if (name == getPresetName(preset)) return preset;
    throw InputError(std::format("There is no preset \"{}\". Choose default or paper.", name));
}

DetectorConfig resolveDetectorConfig(const TrainingSettings& settings, int sensorCount,
                                     int64_t normalStepCount) {
    DetectorConfig config = settings.preset == Preset::Paper
                                ? makePaperConfig()
                                : makeDefaultConfig(std::max(sensorCount, 1), normalStepCount);
    NetworkConfig& network = config.shape.network;
    network.sensorCount = sensorCount;
    network.scaleCount = config.shape.signature.scaleCount;
    if (!settings.scaleLengths.empty()) config.setScaleLengths(settings.scaleLengths);
    network.width = settings.width.value_or(network.width);
    network.sequenceLength = settings.sequenceLength.value_or(network.sequenceLength);
    config.shape.frameStride = settings.frameStride.value_or(config.shape.frameStride);

    TrainingConfig& training = config.training;
    // More steps contain more to learn, and longer epochs make validation a smaller part of the
    // work.
    training.iterationsPerEpoch =
        std::clamp<int64_t>(normalStepCount / 1000, training.iterationsPerEpoch, 500);
    training.batchSize = settings.batchSize.value_or(training.batchSize);
    training.epochCount = settings.epochCount.value_or(training.epochCount);
    training.learningRate = settings.learningRate.value_or(training.learningRate);
    training.seed = settings.seed;

    if (config.scoring.usesSlidingMinimum)
        config.scoring.smoothingRadius = config.shape.signature.scaleLengths[0] / 4;
    validateDetectorConfig(config);
    return config;
}

}  // namespace mscred
