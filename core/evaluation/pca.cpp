#include "core/evaluation/pca.h"

#include <Eigen/Eigenvalues>
#include <format>

#include "core/detector/input_stage.h"
#include "core/detector/preprocess/sensor_block.h"
#include "core/detector/statistics.h"
#include "core/detector/training/normal_rows.h"

namespace mscred {
namespace {

constexpr float kMinExplainedVariance = 0.9F;
constexpr float kMinVariance = 1e-9F;

/// Calls visitBlock(firstStep, values) for each block of `segments`. `values` is [steps, sensors],
/// standardised as in `model`, with 0 for a missing value.
void forEachStandardisedBlock(const StepBatch& batch, const Model& model,
                              std::span<const Segment> segments, const JobControl& job,
                              const auto& visitBlock) {
    const PreprocessingParameters standardisation{model.preprocessing.offset,
                                                  model.preprocessing.scale};
    SensorBlock sensorBlock;
    for (const StepBlock& block : splitIntoBlocks(segments)) {
        const int64_t firstStep = block.steps.first.getValue();
        job.reportProgress("Comparing with PCA", 1.0 * firstStep / batch.steps.getLength());
        sensorBlock.computeValues(batch, block, standardisation);
        const auto values = sensorBlock.standardisedValues.topRows(block.steps.getLength());
        visitBlock(firstStep, Eigen::MatrixXf(values.array().isNaN().select(0.0F, values)));
    }
}

struct PrincipalComponents {
    Eigen::RowVectorXf mean;
    /// [sensors, components]. It includes the division by each sensor's standard deviation.
    Eigen::MatrixXf projection;
    Eigen::VectorXf variances;  ///< Ascending, so the retained components are the last ones.
    int retainedCount = 1;
};

PrincipalComponents fitPrincipalComponents(const StepBatch& batch, const Model& model,
                                           std::span<const Segment> normalSegments,
                                           const JobControl& job) {
    const int sensorCount = batch.getSensorCount();
    const int64_t stepCount = countSteps(normalSegments);
    Eigen::RowVectorXd mean = Eigen::RowVectorXd::Zero(sensorCount);
    Eigen::MatrixXd secondMoments = Eigen::MatrixXd::Zero(sensorCount, sensorCount);
    forEachStandardisedBlock(
        batch, model, normalSegments, job, [&](int64_t, const Eigen::MatrixXf& values) {
            mean += values.colwise().sum().cast<double>() / stepCount;
            secondMoments +=
                Eigen::MatrixXf(values.transpose() * values).cast<double>() / stepCount;
        });
    const Eigen::MatrixXf covariance = (secondMoments - mean.transpose() * mean).cast<float>();
    const Eigen::ArrayXf sensorVariances = covariance.diagonal();
    const Eigen::VectorXf inverseDeviations =
        (sensorVariances > kMinVariance).select(sensorVariances.rsqrt(), 1.0F);
    const Eigen::MatrixXf correlation =
        inverseDeviations.asDiagonal() * covariance * inverseDeviations.asDiagonal();
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXf> solver(correlation);

    PrincipalComponents components{mean.cast<float>(),
                                   inverseDeviations.asDiagonal() * solver.eigenvectors(),
                                   solver.eigenvalues().cwiseMax(kMinVariance)};
    const float requiredVariance = kMinExplainedVariance * components.variances.sum();
    while (components.retainedCount < sensorCount &&
           components.variances.tail(components.retainedCount).sum() < requiredVariance)
        ++components.retainedCount;
    return components;
}

/// `stepValues` holds a statistic for each time step.
float computeControlLimit(std::span<const float> stepValues,
                          std::span<const Segment> normalSegments) {
    constexpr float kMinLimit = 1e-3F;  // If every component is retained, Q is zero.
    std::vector<float> normalValues;
    for (const Segment& segment : normalSegments)
        normalValues.append_range(
            stepValues.subspan(segment.first.getValue(), segment.getLength()));
    return std::max(selectQuantile(normalValues, 0.99), kMinLimit);
}

std::vector<float> mapStepsToRows(std::span<const float> stepValues, const StepBatch& batch) {
    std::vector<float> rowValues(batch.rowCount, NAN);
    for (int64_t row = 0; row < batch.rowCount; ++row) {
        const StepIndex step = batch.getStep(row);
        if (step != kNoStep && step < batch.steps.end) rowValues[row] = stepValues[step.getValue()];
    }
    return rowValues;
}

}  // namespace

std::vector<float> PcaStatistics::computeScores() const {
    std::vector<float> scores(t2.size());
    for (size_t row = 0; row < t2.size(); ++row)
        scores[row] = std::max(t2[row] / t2Limit, q[row] / qLimit);
    return scores;
}

PcaStatistics computePcaStatistics(const SeriesView& series, const Model& model,
                                   std::span<const RowRange> normalRows, const JobControl& job) {
    ThreadPool pool(1);
    const InputBatch input =
        InputStage(model, series, MissingSensors::Exclude).finish(series, pool, job);
    const StepBatch& batch = input.steps;
    const int sensorCount = batch.getSensorCount();
    std::vector<Segment> normalSegments;
    if (!normalRows.empty()) {  // sortAndMergeRanges() would select every row.
        normalSegments = selectSegments(
            batch, sortAndMergeRanges({normalRows.begin(), normalRows.end()}, series.rowCount));
    }
    if (countSteps(normalSegments) <= sensorCount) {
        throw InputError(std::format(
            "PCA needs normal rows in this data: more time steps than the model's {} sensors, "
            "but there are {}.",
            sensorCount, countSteps(normalSegments)));
    }
    const auto [mean, projection, variances, retainedCount] =
        fitPrincipalComponents(batch, model, normalSegments, job);

    std::vector<float> t2(batch.steps.getLength(), NAN);
    std::vector<float> q(batch.steps.getLength(), NAN);
    forEachStandardisedBlock(
        batch, model, batch.segments, job, [&](int64_t firstStep, Eigen::MatrixXf values) {
            values.rowwise() -= mean;
            const Eigen::MatrixXf squaredScores = Eigen::MatrixXf(values * projection).cwiseAbs2();
            for (int64_t i = 0; i < squaredScores.rows(); ++i) {
                t2[firstStep + i] = squaredScores.row(i)
                                        .tail(retainedCount)
                                        .dot(variances.tail(retainedCount).cwiseInverse());
                q[firstStep + i] = squaredScores.row(i).head(sensorCount - retainedCount).sum();
            }
        });
    return {.componentCount = retainedCount,
            .t2 = mapStepsToRows(t2, batch),
            .q = mapStepsToRows(q, batch),
            .t2Limit = computeControlLimit(t2, normalSegments),
            .qLimit = computeControlLimit(q, normalSegments)};
}

}  // namespace mscred
