#include "core/io/model/config_layout.h"

#include "core/detector/training_settings.h"
#include "core/io/model/checksummed_file.h"
#include "core/io/model/hdf5_fields.h"

namespace mscred {
namespace {

/// The fields that every format has.
template <typename Fields>
void visitSizes(Fields& group, DetectorConfig& config) {
    group.visitEnum("preset", config.preset, {"default", "paper"});
    const SignatureSpec& signature = config.shape.signature;
    std::vector<int> scaleLengths(signature.scaleLengths,
                                  signature.scaleLengths + signature.scaleCount);
    group.visitList("scales", scaleLengths);
    config.setScaleLengths(scaleLengths);
    group.visitNumber("width", config.shape.network.width);
    group.visitNumber("steps", config.shape.network.sequenceLength);
    group.visitNumber("stride", config.shape.frameStride);
    group.visitFlag("selu_output", config.shape.network.hasSeluOutput);

    TrainingConfig& training = config.training;
    group.visitNumber("batch", training.batchSize);
    group.visitNumber("epochs", training.epochCount);
    group.visitNumber("epoch_steps", training.iterationsPerEpoch);
    group.visitNumber("learning_rate", training.learningRate);
    auto seed = static_cast<int64_t>(training.seed);
    group.visitNumber("seed", seed);
    training.seed = seed;
}

/// The fields that format 3 added. The names are in the order of the enumerators.
template <typename Fields>
void visitAlgorithms(Fields& group, DetectorConfig& config) {
    group.visitEnum("preprocessing", config.preprocessing, {"innovation", "min-max"});
    group.visitEnum("signature", config.shape.signature.kind, {"inner-product", "correlation"});
    group.visitEnum("objective", config.training.objective, {"denoising", "reconstruction"});
    group.visitEnum("schedule", config.training.schedule, {"cosine", "constant"});
    group.visitFlag("excludes_isolated_stretches", config.training.excludesIsolatedStretches);
    group.visitFlag("estimates_value_formats", config.estimatesValueFormats);
    group.visitFlag("bridges_gaps", config.bridgesGaps);

    ScoringConfig& scoring = config.scoring;
    group.visitEnum("cell_error", scoring.cellError, {"standardised", "count"});
    group.visitEnum("sensor_aggregation", scoring.sensorAggregation, {"root-mean-square", "sum"});
    group.visitEnum("scale_normalisation", scoring.scaleNormalisation,
                    {"unit-mean", "equal-maxima"});
    group.visitEnum("scale_aggregation", scoring.scaleAggregation, {"maximum", "shortest"});
    group.visitEnum("threshold_method", scoring.thresholdMethod,
                    {"tail-margin", "maximum-multiple"});
    group.visitFlag("sliding_minimum", scoring.usesSlidingMinimum);
    group.visitNumber("smoothing_radius", scoring.smoothingRadius);
    group.visitEnum("severity_rule", scoring.severityRule, {"magnitude", "longest-scale"});
    group.visitFlag("expected_values", config.hasExpectedValues);
}

/// Sets the choices that a preset's name implied in formats 1 and 2. They describe stored files, so
/// they must not follow later changes to the presets.
void migrateAlgorithms(DetectorConfig& config) {
    using Scoring = ScoringConfig;
    config.hasExpectedValues = false;
    if (config.preset == Preset::Paper) {
        config.preprocessing = PreprocessingMethod::MinMax;
        config.shape.signature.kind = SignatureKind::InnerProduct;
        config.training.objective = TrainingConfig::Objective::Reconstruction;
        config.training.schedule = TrainingConfig::Schedule::Constant;
        config.scoring = {.cellError = Scoring::CellError::Count,
                          .sensorAggregation = Scoring::SensorAggregation::Sum,
                          .scaleNormalisation = Scoring::ScaleNormalisation::EqualMaxima,
                          .scaleAggregation = Scoring::ScaleAggregation::Shortest,
                          .thresholdMethod = Scoring::ThresholdMethod::MaximumMultiple,
                          .usesSlidingMinimum = false,
                          .smoothingRadius = 0,
                          .severityRule = Scoring::SeverityRule::LongestScale};
        return;
    }
    config.preprocessing = PreprocessingMethod::Innovation;
    config.shape.signature.kind = SignatureKind::Correlation;
    config.training.objective = TrainingConfig::Objective::Denoising;
    config.training.schedule = TrainingConfig::Schedule::Cosine;
    config.scoring = {.cellError = Scoring::CellError::Standardised,
                      .sensorAggregation = Scoring::SensorAggregation::RootMeanSquare,
                      .scaleNormalisation = Scoring::ScaleNormalisation::UnitMean,
                      .scaleAggregation = Scoring::ScaleAggregation::Maximum,
                      .thresholdMethod = Scoring::ThresholdMethod::TailMargin,
                      .usesSlidingMinimum = true,
                      .smoothingRadius = config.shape.signature.scaleLengths[0] / 4,
                      .severityRule = Scoring::SeverityRule::LongestScale};
}

}  // namespace

void writeDetectorConfig(hid_t root, const DetectorConfig& config) {
    FieldWriter group(root, "settings");
    DetectorConfig copy = config;
    visitSizes(group, copy);
    visitAlgorithms(group, copy);
}

DetectorConfig readDetectorConfig(hid_t root, int sensorCount) {
    FieldReader group(root, "settings");
    DetectorConfig config;
    config.shape.network.sensorCount = sensorCount;
    visitSizes(group, config);
    if (readFormatVersion(root) >= 3)
        visitAlgorithms(group, config);
    else
        migrateAlgorithms(config);
    validateDetectorConfig(config);
    return config;
}

}  // namespace mscred
