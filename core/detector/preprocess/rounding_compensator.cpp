#include "core/detector/preprocess/rounding_compensator.h"

#include <numbers>

namespace mscred {
namespace {

Eigen::MatrixXf invertPositiveDefinite(const Eigen::MatrixXf& matrix) {
    Eigen::MatrixXf inverse = Eigen::MatrixXf::Identity(matrix.rows(), matrix.cols());
    matrix.llt().solveInPlace(inverse);
    return inverse;
}

}  // namespace

RoundingCompensator::RoundingCompensator(const PreprocessingParameters& parameters) {
    constexpr float kVarianceFloor = 0.01F;
    const int sensorCount = std::ssize(parameters.offset);
    Eigen::MatrixXf covariance = mapSquareMatrix(parameters.innovationCovariance, sensorCount);
    covariance.diagonal().array() += kVarianceFloor;
    precision_ = invertPositiveDefinite(covariance);
    const Eigen::Map<const Eigen::MatrixXf> taps(parameters.filterTaps.data(), kFilterOrder + 1,
                                                 sensorCount);
    noiseGains_ = taps.colwise().squaredNorm();
}

void RoundingCompensator::shrinkInnovations(SensorBlock& block) {
    std::vector<int> sensors;
    for (int step = 0; step < kBlockLength; ++step) {
        sensors.clear();
        for (int sensor = 0; sensor < block.innovations.cols(); ++sensor)
            if (block.roundingErrors(step, sensor) > 0) sensors.push_back(sensor);
        if (sensors.empty()) continue;
        if (sensors != roundedSensors_) selectSensors(sensors);
        const Eigen::VectorXf innovations = block.innovations.row(step);
        const Eigen::VectorXf residuals = residualMap_ * innovations;
        for (int i = 0; const int sensor : sensors) {
            // An error that is uniform within +-e has the variance e^2 / 3.
            const float error = block.roundingErrors(step, sensor);
            const float noiseVariance = noiseGains_[sensor] * error * error / 3;
            const float gain = 1 / std::sqrt(1 + noiseVariance / conditionalVariances_[i]);
            block.innovations(step, sensor) -= (1 - gain) * residuals[i++];
        }
    }
}

void RoundingCompensator::selectSensors(const std::vector<int>& sensors) {
    roundedSensors_ = sensors;
    const Eigen::MatrixXf covariance = invertPositiveDefinite(precision_(sensors, sensors));
    const Eigen::MatrixXf precisionRows = precision_(sensors, Eigen::all);
    conditionalVariances_ = covariance.diagonal();
    residualMap_ = covariance * precisionRows;
}

void RoundingCompensator::maskCoarseValues(const SensorBlock& block, MissingMask& missing) {
    constexpr float kNormalDeviation = 3;
    const auto errors = block.roundingErrors.array();
    const MissingMask masked =
        missing || (errors > std::numbers::sqrt3_v<float> * kNoiseFloor &&
                    block.standardisedValues.array().abs() <= errors + kNormalDeviation);
    for (int step = 0; step < kBlockLength; ++step)
        if (!masked.row(step).all()) missing.row(step) = masked.row(step);
}

}  // namespace mscred
