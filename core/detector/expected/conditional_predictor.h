#pragma once

#include <Eigen/Core>
#include <map>

#include "core/detector/expected/expected_value_model.h"

namespace mscred {

/// For each sensor, its distribution given the other sensors, in standardised units.
struct Prediction {
    Eigen::ArrayXf means;
    Eigen::ArrayXf standardDeviations;
    /// The log density of the other sensors' features, up to a constant. It is largest for the
    /// sensor whose fault best explains the step.
    Eigen::ArrayXf peerLogDensities;
};

/// Computes leave-one-sensor-out predictions from a GaussianMixture. It is not thread-safe.
///
/// Within one mode with precision P and g = P (x - mean), the features B of one sensor have the
/// conditional mean x_B - inverse(P_BB) g_B and the covariance inverse(P_BB), which gives all
/// sensors in one matrix-vector product. Modes are weighted by the density of the other features.
class ConditionalPredictor {
public:
    /// `mixture` must outlive it.
    ConditionalPredictor(const GaussianMixture& mixture, int sensorCount);

    /// No prediction uses the features of `maskedSensors`, which are ascending and may be NaN.
    void predictSensors(const Eigen::VectorXf& features, const std::vector<int>& maskedSensors,
                        Prediction& prediction);

    /// As predictSensors(), but masks, one at a time, the sensors that best explain a residual of
    /// more than three standard deviations, so that a faulty sensor does not shift the expected
    /// values of the others. `prediction` is the result for `maskedSensors` on entry.
    void isolateFaults(const Eigen::VectorXf& features, std::vector<int> maskedSensors,
                       Prediction& prediction);

private:
    /// What one mode contributes once the masked features M are marginalised out.
    struct ModeFactors {
        Eigen::MatrixXf maskedCovariance;  ///< inverse(P_MM)
        Eigen::MatrixXf maskedColumns;     ///< The columns M of P.
        /// [sensors]: the entries of inverse(P_BB) for the value, the value and its lag, the lag.
        Eigen::ArrayXf valueVariances, crossCovariances, lagVariances;
        Eigen::ArrayXf logNormalisers;  ///< [sensors]: of the density of the other features.
    };
    struct MaskFactors {
        std::vector<int> maskedFeatures;
        std::vector<ModeFactors> modes;
    };

    const MaskFactors& getMaskFactors(const std::vector<int>& maskedSensors);
    ModeFactors computeModeFactors(int mode, const std::vector<int>& maskedFeatures) const;
    void predictInMode(int mode, const Eigen::VectorXf& features, const MaskFactors& mask);
    Eigen::Map<const Eigen::MatrixXf> getPrecision(int mode) const;

    const GaussianMixture& mixture_;
    int sensorCount_;
    bool hasLags_;
    std::map<std::vector<int>, MaskFactors> factorCache_;
    Eigen::VectorXf centred_, gradient_, maskedGradient_, maskedShift_;
    Eigen::ArrayXXf modeMeans_, modeVariances_, modeWeights_;  ///< [sensors, modes]
};

}  // namespace mscred
