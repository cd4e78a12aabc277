#include "core/detector/preprocess/preprocessing_fit.h"

#include <Eigen/Cholesky>

#include "core/detector/preprocess/whitening_fit.h"
#include "core/detector/statistics.h"
#include "core/timeseries/value_format.h"

namespace mscred {
namespace {

/// A constant sensor has no standard deviation by which to measure a change, so its innovation is
/// limited to this magnitude.
constexpr float kConstantInnovationLimit = 10;

/// One sensor's values on some segments of a whole series, without missing values and outliers.
struct SensorSample {
    std::span<const double> column;
    std::span<const Segment> segments;
    OutlierBounds outlierBounds;

    double getValue(StepIndex step) const {
        return outlierBounds.maskOutlier(column[step.getValue()]);
    }
    template <typename Visitor>
    void visitValues(const Visitor& visitor) const {
        for (const auto [first, end] : segments)
            for (StepIndex step = first; step < end; ++step)
                if (const double value = getValue(step); !std::isnan(value)) visitor(value);
    }
};

struct ValueRange {
    double minimum = INFINITY;
    double maximum = -INFINITY;

    /// A relative difference of 1e-12 or less is floating-point rounding of a constant.
    bool isConstant() const {
        return !(maximum - minimum > std::max(1e-12 * std::abs(maximum), 1e-300));
    }
};

ValueRange computeValueRange(const SensorSample& sample) {
    ValueRange range;
    sample.visitValues([&](double value) {
        range = {std::min(range.minimum, value), std::max(range.maximum, value)};
    });
    return range;
}

/// The sums are taken of values scaled to [0, 1], so that no magnitude of unit overflows.
std::pair<double, double> computeMeanAndStandardDeviation(const SensorSample& sample) {
    const ValueRange range = computeValueRange(sample);
    const double width = range.maximum - range.minimum;
    double count = 0, sum = 0, sumOfSquares = 0;
    sample.visitValues([&](double value) {
        const double scaled = (value - range.minimum) / width;
        count += 1;
        sum += scaled;
        sumOfSquares += scaled * scaled;
    });
    const double mean = sum / count;
    return {range.minimum + mean * width, std::sqrt(sumOfSquares / count - mean * mean) * width};
}

/// Returns the standardisation scale. The quantisation step q is the smallest non-zero distance of
/// `values` from their median. A standard deviation under q / 3 comes from a reading that rarely
/// changes by one count; the scale is then q / kNoiseFloor, so that such a change raises no alarm.
/// A two-state signal, for which q exceeds a tenth of the median, keeps its standard deviation.
double applyQuantisationFloor(std::vector<double>& values, double standardDeviation) {
    const double median = selectQuantile(values, 0.5);
    double quantisationStep = INFINITY;
    for (const double value : values)
        if (value != median)
            quantisationStep = std::min(quantisationStep, std::abs(value - median));
    const bool isTwoState = quantisationStep > std::abs(median) / 10;
    return !isTwoState && standardDeviation < quantisationStep / 3 ? quantisationStep / kNoiseFloor
                                                                   : standardDeviation;
}

using LagVector = Eigen::Matrix<double, kFilterOrder + 1, 1>;

/// Fits an autoregression by least squares, with its order chosen by the Bayesian information
/// criterion. Returns (1, -a_1, ..., -a_p) / sqrt(prediction error variance + kNoiseFloor^2).
/// With `ignoresLevel` the taps sum to zero, so that a new level adds no offset to the innovations.
LagVector fitPredictionErrorFilter(const SensorSample& sample, double offset, double scale,
                                   double period, bool ignoresLevel) {
    Eigen::Matrix<double, kFilterOrder + 1, kFilterOrder + 1> autocovariance;
    autocovariance.setZero();
    double count = 0;
    for (const auto [first, end] : sample.segments) {
        LagVector lags = LagVector::Constant(NAN);
        for (StepIndex step = first; step < end; ++step) {
            std::copy_backward(lags.data(), lags.data() + kFilterOrder, lags.data() + lags.size());
            lags[0] = (sample.getValue(step) - offset) / scale;
            if (std::isnan(lags.sum())) continue;
            if (period > 0) {
                for (double& lag : lags) lag = unwrapAngle(lag, lags[0], period / scale);
            }
            autocovariance.noalias() += lags * lags.transpose();
            count += 1;
        }
    }
    LagVector bestTaps = LagVector::Unit(0);
    if (count < 2) return bestTaps;
    autocovariance /= count;
    autocovariance.diagonal().array() += 1e-4;
    constexpr double kLevelPenalty = 1e3;  // On the square of the sum of the taps.
    if (ignoresLevel) autocovariance.array() += kLevelPenalty;

    double bestCriterion = INFINITY;
    for (int order = 1; order <= kFilterOrder; ++order) {
        LagVector taps = LagVector::Unit(0);
        const Eigen::MatrixXd lagCovariance = autocovariance.block(1, 1, order, order);
        taps.segment(1, order) =
            -lagCovariance.llt().solve(Eigen::VectorXd(autocovariance.col(0).segment(1, order)));
        const double variance = taps.dot(autocovariance * taps) + kNoiseFloor * kNoiseFloor;
        const double criterion = count * std::log(variance) + order * std::log(count);
        if (criterion >= bestCriterion) continue;
        bestCriterion = criterion;
        bestTaps = taps / std::sqrt(variance);
    }
    return bestTaps;
}

void fitSensor(FittedPreprocessing& fitted, int sensor, const StepBatch& batch,
               std::span<const Segment> fitSegments) {
    PreprocessingParameters& parameters = fitted.parameters;
    SensorProfile& profile = fitted.profiles[sensor];
    double& offset = parameters.offset[sensor];
    double& scale = parameters.scale[sensor];

    const OutlierBounds bounds = fitted.outlierBounds[sensor];
    const SensorSample normal{batch.columns[sensor], batch.segments, bounds};
    std::vector<double> values;
    values.reserve(countSteps(batch.segments));
    normal.visitValues([&](double value) { values.push_back(value); });
    if (values.empty()) values.push_back(0);
    profile.range = {selectQuantile(values, 0.005), selectQuantile(values, 0.995)};
    const ValueRange range = computeValueRange(normal);
    profile.isConstant = range.isConstant();

    const bool isFiltered = parameters.hasInnovationFilter();
    LagVector taps = LagVector::Unit(0) - LagVector::Unit(1);
    if (profile.isConstant) {
        offset = values.front();
        scale = std::abs(offset) > 1e-290 ? std::abs(offset) : 0.1;
        if (isFiltered) scale /= 100;
    } else if (!isFiltered) {
        offset = range.minimum;
        scale = range.maximum - range.minimum;
    } else {
        // A sensor that changes only in the validation steps is fitted on all normal steps.
        const SensorSample training{normal.column, fitSegments, bounds};
        const SensorSample& sample = computeValueRange(training).isConstant() ? normal : training;
        std::tie(offset, scale) = computeMeanAndStandardDeviation(sample);
        scale = applyQuantisationFloor(values, scale);
        values.clear();
        normal.visitValues([&](double value) { values.push_back((value - offset) / scale); });
        profile.isDrifting = computeDriftRatio(values) > kDriftRatioLimit;
        // Over fewer steps, a slow stationary signal cannot be told from a trend.
        constexpr int64_t kMinTrendLength = 2000;
        const bool hasTrend = profile.isDrifting && std::ssize(values) >= kMinTrendLength;
        taps = fitPredictionErrorFilter(sample, offset, scale, batch.getPeriod(sensor), hasTrend);
    }
    if (!isFiltered) return;
    std::copy_n(taps.data(), taps.size(), &parameters.filterTaps[sensor * taps.size()]);
    parameters.innovationLimit[sensor] =
        profile.isConstant ? kConstantInnovationLimit : kMaxSeriesMagnitude;
}

}  // namespace

FittedPreprocessing fitPreprocessing(const StepBatch& batch, std::span<const Segment> fitSegments,
                                     std::vector<OutlierBounds> outlierBounds,
                                     PreprocessingMethod method, ThreadPool& pool,
                                     const JobControl& job) {
    const size_t sensorCount = batch.getSensorCount();
    FittedPreprocessing fitted;
    fitted.outlierBounds = std::move(outlierBounds);
    fitted.profiles.resize(sensorCount);
    fitted.parameters.offset.resize(sensorCount);
    fitted.parameters.scale.resize(sensorCount);
    if (method == PreprocessingMethod::Innovation) {
        fitted.parameters.substitutesFilledValues = true;
        fitted.parameters.filterTaps.resize(sensorCount * (kFilterOrder + 1));
        fitted.parameters.innovationLimit.resize(sensorCount);
    }
    pool.runTasks(sensorCount, [&](int64_t sensor, int) {
        job.throwIfCancelled();
        fitSensor(fitted, sensor, batch, fitSegments);
    });
    if (method == PreprocessingMethod::Innovation)
        fitWhitening(fitted, batch, fitSegments, pool, job);
    return fitted;
}

}  // namespace mscred
