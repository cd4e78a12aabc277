#include "core/detector/expected/expected_value_fit.h"

#include <numeric>

#include "core/detector/expected/conditional_predictor.h"
#include "core/detector/expected/feature_table.h"
#include "core/detector/expected/mixture_fit.h"
#include "core/detector/expected/running_median.h"
#include "core/detector/statistics.h"

namespace mscred {
namespace {

constexpr int kFoldCount = 4;
constexpr int kSamplesPerSensor = 20;  ///< The fewest for one mode.
/// In standard deviations of the sensor: the smallest deviation that is reported, and the largest
/// 80th percentile of the smoothed out-of-fold residual at which a sensor counts as predictable.
constexpr float kMinBand = 0.1F;
constexpr float kMaxPredictableResidual = 0.15F;

/// The columns of a FeatureTable to which the mixture is fitted, evenly spaced.
std::vector<int64_t> sampleColumns(const FeatureTable& table) {
    const size_t maxCount = std::max<size_t>(4096, 8 * table.values.rows());
    std::vector<int64_t> columns(table.values.cols());
    std::ranges::iota(columns, 0);
    std::vector<int64_t> completeColumns = columns;
    std::erase_if(completeColumns,
                  [&](int64_t column) { return table.values.col(column).hasNaN(); });
    return sampleEquidistant(
        2 * completeColumns.size() >= columns.size() ? completeColumns : columns, maxCount);
}

std::vector<int> listMaskedSensors(const Eigen::VectorXf& features,
                                   const ExpectedValueModel& model) {
    std::vector<int> sensors;
    for (int sensor = 0; sensor < model.getSensorCount(); ++sensor)
        if (!model.isPeer(sensor, features[sensor])) sensors.push_back(sensor);
    return sensors;
}

/// Returns [features, samples]. A missing value takes the sensor's value in the nearest earlier
/// sample, which weakens that sensor's relations but invents no mode.
Eigen::MatrixXf gatherSamples(const FeatureTable& table, std::span<const int64_t> columns,
                              int lagLength) {
    Eigen::VectorXf features;
    Eigen::MatrixXf samples((lagLength > 0 ? 2 : 1) * table.values.rows(), std::ssize(columns));
    Eigen::VectorXf heldFeatures = Eigen::VectorXf::Zero(samples.rows());
    for (Eigen::Index sample = 0; sample < samples.cols(); ++sample) {
        table.computeFeatures(columns[sample], lagLength, features);
        heldFeatures = features.array().isNaN().select(heldFeatures, features);
        samples.col(sample) = heldFeatures;
    }
    return samples;
}

/// Returns the lag length that gives a single Gaussian the smallest geometric mean of conditional
/// standard deviations. Lags quadruple the cost, so they must reduce it by a tenth.
int chooseLagLength(const FeatureTable& table, std::span<const int64_t> columns, ThreadPool& pool) {
    const int sensorCount = table.values.rows();
    if (std::ssize(columns) < 2 * sensorCount * 2 * kSamplesPerSensor) return 0;
    constexpr float kMinLagGain = 0.1F;
    int bestLength = 0;
    float bestCost = INFINITY;
    for (const int length : {0, 2, kMaxLagLength}) {
        const Eigen::MatrixXf samples = gatherSamples(table, columns, length);
        const GaussianMixture mixture =
            estimateMixture(samples, Eigen::MatrixXf::Ones(1, samples.cols()), pool);
        Prediction prediction;
        ConditionalPredictor(mixture, sensorCount).predictSensors(samples.col(0), {}, prediction);
        const float cost =
            prediction.standardDeviations.log().mean() + (length > 0 ? kMinLagGain : 0);
        if (cost >= bestCost) continue;
        bestCost = cost;
        bestLength = length;
    }
    return bestLength;
}

/// [sensors, steps], from mixtures that were fitted without the step's fold.
struct OutOfFoldResiduals {
    Eigen::MatrixXf residuals;
    Eigen::MatrixXf standardDeviations;  ///< The conditional ones.
};

/// The folds are consecutive blocks, so the residuals show how well each relation holds over time.
OutOfFoldResiduals predictOutOfFold(const FeatureTable& table, const ExpectedValueModel& model,
                                    std::span<const int64_t> sampledColumns,
                                    const Eigen::MatrixXf& samples,
                                    const Eigen::MatrixXf& responsibilities, ThreadPool& pool,
                                    const JobControl& job) {
    // A long series is represented by evenly spaced runs, since the running median needs runs.
    constexpr int64_t kRunLength = 256;
    constexpr size_t kMaxRunCount = 32;
    const int sensorCount = table.values.rows();
    OutOfFoldResiduals result{Eigen::MatrixXf(sensorCount, 0), Eigen::MatrixXf(sensorCount, 0)};
    for (int fold = 0; fold < kFoldCount; ++fold) {
        const int64_t firstSample = fold * samples.cols() / kFoldCount;
        const int64_t endSample = (fold + 1) * samples.cols() / kFoldCount;
        Eigen::MatrixXf weights = responsibilities;
        weights.middleCols(firstSample, endSample - firstSample).setZero();
        const GaussianMixture mixture = estimateMixture(samples, weights, pool);

        const int64_t endColumn = sampledColumns[endSample - 1] + 1;
        std::vector<Interval<int64_t>> runs;
        for (int64_t column = sampledColumns[firstSample]; column < endColumn; column += kRunLength)
            runs.push_back({column, std::min(column + kRunLength, endColumn)});
        runs = sampleEquidistant(runs, kMaxRunCount);
        const int64_t offset = result.residuals.cols();
        result.residuals.conservativeResize(sensorCount, offset + countSteps(runs));
        result.standardDeviations.conservativeResizeLike(result.residuals);
        pool.runTasks(std::ssize(runs), [&](int64_t run, int) {
            ConditionalPredictor predictor(mixture, sensorCount);
            Eigen::VectorXf features;
            Prediction prediction;
            for (int64_t i = 0; i < runs[run].getLength(); ++i) {
                job.throwIfCancelled();
                table.computeFeatures(runs[run].first + i, model.lagLength, features);
                predictor.predictSensors(features, listMaskedSensors(features, model), prediction);
                const Eigen::ArrayXf residuals =
                    features.head(sensorCount).array() - prediction.means;
                result.residuals.col(offset + run * kRunLength + i) = residuals;
                result.standardDeviations.col(offset + run * kRunLength + i) =
                    prediction.standardDeviations;
            }
        });
    }
    return result;
}

Eigen::ArrayXf smoothValues(const Eigen::ArrayXf& values) {
    Eigen::ArrayXf medians(values.size());
    computeRunningMedians(
        0, values.size(), values.size(), [&](int64_t step) { return values[step]; },
        [&](int64_t step, float median) { medians[step] = median; });
    return medians;
}

/// Ignores NaN, and returns infinity where there is nothing else.
float computeMagnitudeQuantile(const Eigen::ArrayXf& values, double probability) {
    std::vector<float> magnitudes;
    for (const float value : values)
        if (!std::isnan(value)) magnitudes.push_back(std::abs(value));
    return magnitudes.empty() ? INFINITY : selectQuantile(magnitudes, probability);
}

/// Sets the sensor's band and predictability, and returns its out-of-fold ratios.
Eigen::ArrayXf fitBand(ExpectedValueModel& model, int sensor, const OutOfFoldResiduals& outOfFold,
                       bool isConstant) {
    const Eigen::ArrayXf residuals = outOfFold.residuals.row(sensor);
    const Eigen::ArrayXf standardDeviations = outOfFold.standardDeviations.row(sensor);
    const Eigen::ArrayXf standardised = residuals / standardDeviations;
    // The band is twice the running median's normal range, and contains most single values too.
    const float factor =
        std::max<float>(2 * computeMagnitudeQuantile(smoothValues(standardised), 0.98),
                        2 * computeMagnitudeQuantile(standardised, 0.8));
    model.bandFactors[sensor] = std::isfinite(factor) ? factor : 0;
    // The scale of a constant sensor is 1% of its value.
    model.minBands[sensor] = isConstant ? 1 : kMinBand;
    const bool isPredictable =
        model.dependentFlags[sensor] == 0 &&
        computeMagnitudeQuantile(smoothValues(residuals), 0.8) < kMaxPredictableResidual;
    model.predictableFlags[sensor] = isPredictable ? 1 : 0;
    if (!isPredictable) return Eigen::ArrayXf::Zero(residuals.size());
    const Eigen::ArrayXf ratios =
        smoothValues(residuals / (factor * standardDeviations).max(model.minBands[sensor])).abs();
    return ratios.isNaN().select(0, ratios);
}

}  // namespace

FittedExpectedValues fitExpectedValues(const StepBatch& batch,
                                       const PreprocessingParameters& preprocessing,
                                       std::span<const OutlierBounds> outlierBounds,
                                       std::vector<int32_t> dependentFlags, ThreadPool& pool,
                                       const JobControl& job) {
    const int sensorCount = batch.getSensorCount();
    ExpectedValueModel model{preprocessing.offset, preprocessing.scale};
    model.dependentFlags = std::move(dependentFlags);
    FeatureTable table;
    table.appendSteps(batch, model, outlierBounds, pool);
    const std::vector<int64_t> columns = sampleColumns(table);
    model.lagLength = chooseLagLength(table, columns, pool);

    const Eigen::MatrixXf samples = gatherSamples(table, columns, model.lagLength);
    const int modeCount =
        std::clamp<int>(samples.cols() / (kSamplesPerSensor * sensorCount), 1, kMaxModeCount);
    const Eigen::MatrixXf responsibilities = assignModes(samples, modeCount, pool, job);
    model.mixture = estimateMixture(samples, responsibilities, pool);

    const OutOfFoldResiduals outOfFold =
        predictOutOfFold(table, model, columns, samples, responsibilities, pool, job);
    model.bandFactors.resize(sensorCount);
    model.minBands.resize(sensorCount);
    model.predictableFlags.resize(sensorCount);
    Eigen::ArrayXXf ratios(outOfFold.residuals.cols(), sensorCount);
    pool.runTasks(sensorCount, [&](int64_t sensor, int) {
        job.throwIfCancelled();
        const bool isConstant = !(table.values.row(sensor).array().abs() > 1e-6F).any();
        ratios.col(sensor) = fitBand(model, sensor, outOfFold, isConstant);
    });

    constexpr size_t kMaxQuantileCount = 501;
    std::vector<float> maxRatios(ratios.rows());
    Eigen::ArrayXf::Map(maxRatios.data(), ratios.rows()) = ratios.rowwise().maxCoeff();
    std::ranges::sort(maxRatios);
    std::vector<float> quantiles = sampleEquidistant(maxRatios, kMaxQuantileCount);
    quantiles.back() = maxRatios.back();
    return {std::move(model), std::move(quantiles)};
}

}  // namespace mscred
