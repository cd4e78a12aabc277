#include "core/detector/preprocess/missing_value_imputer.h"

#include "core/detector/preprocess/sensor_block.h"

namespace mscred {

MissingValueImputer::MissingValueImputer(const PreprocessingParameters& parameters)
    : parameters_(parameters) {
    const int sensorCount = std::ssize(parameters.offset);
    const auto valueWhitening = mapSquareMatrix(parameters.valueWhitening, sensorCount);
    precision_ = valueWhitening * valueWhitening;
    precision_.diagonal().array() += 1e-3F;  // A constant sensor's row would be all zeros.
    crossCovariance_ = mapSquareMatrix(parameters.innovationCovariance, sensorCount) *
                       mapSquareMatrix(parameters.innovationWhitening, sensorCount);
}

void MissingValueImputer::imputeConditionalMeans(Eigen::MatrixXf& standardisedValues,
                                                 const MissingMask& missing) {
    for (Eigen::Index step = 0; step < standardisedValues.rows(); ++step) {
        if (!updateMissingPattern(missing, step)) continue;
        const Eigen::VectorXf observed = standardisedValues.row(step);
        const Eigen::RowVectorXf means =
            -missingPrecisionCholesky_.solve(missingPrecisionRows_ * observed);
        standardisedValues(step, missingSensors_) = means;
    }
}

void MissingValueImputer::rescaleInnovationVariance(Eigen::MatrixXf& whitenedInnovations,
                                                    const MissingMask& missing) {
    for (Eigen::Index step = 0; step < whitenedInnovations.rows(); ++step) {
        if (updateMissingPattern(missing, step))
            whitenedInnovations.row(step).array() *= innovationGains_.array();
    }
}

bool MissingValueImputer::updateMissingPattern(const MissingMask& missing, Eigen::Index step) {
    const int sensorCount = missing.cols();
    std::vector<int> sensors;
    for (int sensor = 0; sensor < sensorCount; ++sensor)
        if (missing(step, sensor)) sensors.push_back(sensor);
    if (sensors.empty() || sensors == missingSensors_) return !sensors.empty();
    missingSensors_ = sensors;
    missingPrecisionRows_ = precision_(sensors, Eigen::all);
    missingPrecisionCholesky_.compute(precision_(sensors, sensors));

    // With covariance C and whitening W, output j has the variance (W' C W)_jj. Setting the inputs
    // m to zero changes it by (W_m' (C_mm W_m - 2 (C W)_m))_jj.
    const auto whitening = mapSquareMatrix(parameters_.innovationWhitening, sensorCount);
    const Eigen::MatrixXf missingWhitening = whitening(sensors, Eigen::all);
    const Eigen::MatrixXf missingCovariance =
        mapSquareMatrix(parameters_.innovationCovariance, sensorCount)(sensors, sensors);
    const Eigen::MatrixXf correction =
        missingCovariance * missingWhitening - 2 * crossCovariance_(sensors, Eigen::all);
    const Eigen::RowVectorXf fullVariance =
        whitening.cwiseProduct(crossCovariance_).colwise().sum();
    const Eigen::RowVectorXf reducedVariance =
        fullVariance + missingWhitening.cwiseProduct(correction).colwise().sum();
    constexpr float kVarianceFloor = 0.01F;
    innovationGains_ = ((fullVariance.array().max(0) + kVarianceFloor) /
                        (reducedVariance.array().max(0) + kVarianceFloor))
                           .sqrt();
    return true;
}

}  // namespace mscred
