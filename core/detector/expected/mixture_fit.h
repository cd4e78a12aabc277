#pragma once

#include <Eigen/Core>

#include "core/base/job_control.h"
#include "core/base/thread_pool.h"
#include "core/detector/expected/expected_value_model.h"

namespace mscred {

/// Added to the variance of every feature. It keeps covariances invertible where a sensor is
/// constant within a mode, and bounds the precision that is claimed for a prediction.
inline constexpr double kFeatureVarianceFloor = 0.015 * 0.015;

/// Assigns `samples` [features, samples] to at most `maxModeCount` modes by k-means and then by
/// expectation maximisation. Returns the responsibilities [modes, samples].
Eigen::MatrixXf assignModes(const Eigen::MatrixXf& samples, int maxModeCount, ThreadPool& pool,
                            const JobControl& job);

/// The maximisation step. Each covariance is shrunk towards the pooled one, with the weight of one
/// sample for each feature. A mode whose responsibilities sum to 2 or less is omitted.
GaussianMixture estimateMixture(const Eigen::MatrixXf& samples,
                                const Eigen::MatrixXf& responsibilities, ThreadPool& pool);

}  // namespace mscred
