#pragma once

#include <Eigen/Cholesky>
#include <vector>

#include "core/detector/preprocess/preprocessing_parameters.h"

namespace mscred {

using MissingMask = Eigen::ArrayXX<bool>;

/// Compensates for sensors without a value, so that the others are scored as usual. Its matrix
/// arguments are [steps, sensors], and must be 0 where `missing` is true.
class MissingValueImputer {
public:
    explicit MissingValueImputer(const PreprocessingParameters& parameters);

    /// Replaces the missing values x_m of each step by their Gaussian conditional mean given the
    /// observed values x_o: x_m = -inverse(P_mm) P_mo x_o, where P is the precision matrix.
    void imputeConditionalMeans(Eigen::MatrixXf& standardisedValues, const MissingMask& missing);
    /// Scales the whitened innovations to the variance that they have with no sensor missing.
    void rescaleInnovationVariance(Eigen::MatrixXf& whitenedInnovations,
                                   const MissingMask& missing);

private:
    /// Updates the cached factors for the sensors that are missing at `step`. Returns whether any
    /// is.
    bool updateMissingPattern(const MissingMask& missing, Eigen::Index step);

    const PreprocessingParameters& parameters_;
    Eigen::MatrixXf precision_;        ///< Of the standardised values.
    Eigen::MatrixXf crossCovariance_;  ///< Of the innovations with the whitened innovations.
    std::vector<int> missingSensors_;
    Eigen::MatrixXf missingPrecisionRows_;  ///< [missing sensors, sensors]
    Eigen::LLT<Eigen::MatrixXf> missingPrecisionCholesky_;
    Eigen::RowVectorXf innovationGains_;
};

}  // namespace mscred
