#include "core/detector/preprocess/whitening_fit.h"

#include <Eigen/Eigenvalues>

#include "core/detector/preprocess/missing_value_imputer.h"
#include "core/detector/preprocess/sensor_block.h"
#include "core/detector/statistics.h"

namespace mscred {
namespace {

/// A ridge is added to each eigenvalue. It bounds how far whitening amplifies the difference
/// between two sensors that were nearly identical.
constexpr float kInnovationRidge = 1;
constexpr float kValueRidge = 0.005F;

/// Returns up to 256 evenly spaced blocks of `segments`, stacked vertically.
SensorBlock sampleBlocks(const FittedPreprocessing& fitted, const StepBatch& batch,
                         std::span<const Segment> segments, const JobControl& job) {
    constexpr size_t kMaxBlockCount = 256;
    const std::vector<StepBlock> blocks =
        sampleEquidistant(splitIntoBlocks(segments), kMaxBlockCount);
    int64_t stepCount = 0;
    for (const StepBlock& block : blocks) stepCount += block.steps.getLength();
    SensorBlock sample{Eigen::MatrixXf(stepCount, batch.getSensorCount()),
                       Eigen::MatrixXf(stepCount, batch.getSensorCount())};
    SensorBlock part;
    int64_t offset = 0;
    for (const StepBlock& block : blocks) {
        job.throwIfCancelled();
        part.computeValues(batch, block, fitted.parameters, fitted.outlierBounds);
        const int64_t length = block.steps.getLength();
        sample.standardisedValues.middleRows(offset, length) =
            part.standardisedValues.topRows(length);
        sample.innovations.middleRows(offset, length) = part.innovations.topRows(length);
        offset += length;
    }
    return sample;
}

/// Replaces NaN by 0, and returns the mask of the replaced elements.
MissingMask zeroMissingValues(Eigen::MatrixXf& values) {
    MissingMask missing = values.array().isNaN();
    values = missing.select(0.0F, values);
    return missing;
}

/// Zeros for missing values would bias the correlations, so steps that have any are dropped,
/// provided that enough others remain.
void dropIncompleteSteps(Eigen::MatrixXf& values) {
    const Eigen::ArrayX<bool> isIncomplete = zeroMissingValues(values).rowwise().any();
    std::vector<int> completeSteps;
    for (int step = 0; step < values.rows(); ++step)
        if (!isIncomplete[step]) completeSteps.push_back(step);
    if (isIncomplete.any() &&
        std::ssize(completeSteps) >= std::max<int64_t>(100, 2 * values.cols()))
        values = values(completeSteps, Eigen::all).eval();
}

/// Returns X' X / n for the n rows of X, whose columns are taken to have a mean of zero.
Eigen::MatrixXf computeCovariance(const Eigen::MatrixXf& values, ThreadPool& pool,
                                  const JobControl& job) {
    constexpr int64_t kColumnsPerTask = 16;
    Eigen::MatrixXf sums(values.cols(), values.cols());
    pool.runTasks(ceilDiv(values.cols(), kColumnsPerTask), [&](int64_t task, int) {
        job.throwIfCancelled();
        const int64_t firstColumn = task * kColumnsPerTask;
        const int64_t columnCount = std::min(kColumnsPerTask, values.cols() - firstColumn);
        sums.middleCols(firstColumn, columnCount).noalias() =
            values.transpose() * values.middleCols(firstColumn, columnCount);
    });
    return sums / values.rows();
}

/// Returns V sqrt((1 + ridge) / (L + ridge)) V' for the eigendecomposition V L V' of `covariance`.
/// Of all whitening transforms, this one (ZCA) keeps each output closest to its own sensor.
Eigen::MatrixXf computeZcaWhitening(const Eigen::MatrixXf& covariance, float ridge) {
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXf> solver(covariance);
    const Eigen::VectorXf gains =
        ((1 + ridge) / (solver.eigenvalues().array().max(0) + ridge)).sqrt();
    return solver.eigenvectors() * gains.asDiagonal() * solver.eigenvectors().transpose();
}

/// Returns the central 99% of `whitenedValues`, extended on each side by
///
///     max(width * (0.25 + 3 * driftRatio), noiseGain * kNoiseFloor).
///
/// A value that drifted during training has not yet shown its whole range. Where both the sensor
/// and its whitened value are drifting, 3 more widths are added, which leaves only gross faults.
/// `noiseGain` is the factor by which whitening amplifies the sensors' rounding.
std::pair<float, float> computeControlLimits(const Eigen::VectorXf& whitenedValues, float noiseGain,
                                             bool isDrifting) {
    constexpr float kMinMargin = 0.25F;
    constexpr float kMarginPerDriftRatio = 3;
    constexpr float kSeasonalMargin = 3;
    std::vector<float> values(whitenedValues.begin(), whitenedValues.end());
    const float driftRatio = computeDriftRatio(values);
    const float relativeMargin =
        kMinMargin + kMarginPerDriftRatio * driftRatio +
        (isDrifting && driftRatio > kDriftRatioLimit ? kSeasonalMargin : 0);
    const float low = selectQuantile(values, 0.005);
    const float high = selectQuantile(values, 0.995);
    const float margin = std::max((high - low) * relativeMargin, noiseGain * kNoiseFloor);
    return {low - margin, high + margin};
}

std::vector<float> flattenMatrix(const Eigen::MatrixXf& matrix) {
    return {matrix.data(), matrix.data() + matrix.size()};
}

}  // namespace

void fitWhitening(FittedPreprocessing& fitted, const StepBatch& batch,
                  std::span<const Segment> fitSegments, ThreadPool& pool, const JobControl& job) {
    PreprocessingParameters& parameters = fitted.parameters;
    const int sensorCount = batch.getSensorCount();
    SensorBlock sample = sampleBlocks(fitted, batch, fitSegments, job);
    zeroMissingValues(sample.innovations);
    dropIncompleteSteps(sample.standardisedValues);
    const Eigen::MatrixXf covariance = computeCovariance(sample.innovations, pool, job);
    parameters.innovationCovariance = flattenMatrix(covariance);
    parameters.innovationWhitening =
        flattenMatrix(computeZcaWhitening(covariance, kInnovationRidge));

    Eigen::MatrixXf valueWhitening =
        computeZcaWhitening(computeCovariance(sample.standardisedValues, pool, job), kValueRidge);
    for (int sensor = 0; sensor < sensorCount; ++sensor) {
        // A changed set point gives one event through its innovation, and no lasting exceedance.
        if (!fitted.profiles[sensor].isConstant) continue;
        valueWhitening.row(sensor).setZero();
        valueWhitening.col(sensor).setZero();
    }
    parameters.valueWhitening = flattenMatrix(valueWhitening);

    sample = sampleBlocks(fitted, batch, batch.segments, job);
    if (const MissingMask missing = zeroMissingValues(sample.standardisedValues); missing.any())
        MissingValueImputer(parameters).imputeConditionalMeans(sample.standardisedValues, missing);
    parameters.lowerControlLimit.resize(sensorCount);
    parameters.upperControlLimit.resize(sensorCount);
    pool.runTasks(sensorCount, [&](int64_t sensor, int) {
        job.throwIfCancelled();
        std::tie(parameters.lowerControlLimit[sensor], parameters.upperControlLimit[sensor]) =
            computeControlLimits(sample.standardisedValues * valueWhitening.col(sensor),
                                 valueWhitening.col(sensor).norm(),
                                 fitted.profiles[sensor].isDrifting);
    });
}

}  // namespace mscred
