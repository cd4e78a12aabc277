#pragma once

#include <Eigen/Core>
#include <vector>

#include "core/detector/preprocess/missing_value_imputer.h"
#include "core/detector/preprocess/sensor_block.h"

namespace mscred {

/// Keeps rounding that is coarser than in training out of the signatures. It reads
/// SensorBlock::roundingErrors, which must not be empty.
class RoundingCompensator {
public:
    explicit RoundingCompensator(const PreprocessingParameters& parameters);

    /// Shrinks each rounded sensor's innovation towards its conditional mean given the unrounded
    /// sensors, until the difference with its rounding noise has its normal variance. That
    /// preserves the covariances. Missing innovations must be 0.
    void shrinkInnovations(SensorBlock& block);

    /// Adds to `missing` the normal readings whose rounding noise exceeds kNoiseFloor, provided
    /// that another sensor remains. Their power is not comparable with that in training.
    static void maskCoarseValues(const SensorBlock& block, MissingMask& missing);

private:
    void selectSensors(const std::vector<int>& sensors);

    Eigen::MatrixXf precision_;   ///< Of the innovations.
    Eigen::VectorXf noiseGains_;  ///< Each filter's squared norm.
    std::vector<int> roundedSensors_;
    Eigen::VectorXf conditionalVariances_;
    /// [rounded sensors, sensors]: maps innovations to differences from the conditional means.
    Eigen::MatrixXf residualMap_;
};

}  // namespace mscred
