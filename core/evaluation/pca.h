#pragma once

#include "core/base/job_control.h"
#include "core/detector/model.h"
#include "core/timeseries/series_view.h"

namespace mscred {

/// The monitoring statistics of principal component analysis, which serve as a baseline. With t_i
/// a row's score on component i, lambda_i that component's variance, and k = componentCount:
///
///     T^2 = sum over i <= k of t_i^2 / lambda_i        Q = sum over i > k of t_i^2
///
/// Both vectors have one element for each loaded row, which is NaN if the row has no time step.
struct PcaStatistics {
    int componentCount = 0;  ///< The fewest components that explain 90% of the variance.
    std::vector<float> t2;   ///< Hotelling's T^2.
    std::vector<float> q;    ///< The squared prediction error.
    float t2Limit = 0;       ///< Each control limit is the 99th percentile on the normal rows.
    float qLimit = 0;

    /// Returns max(T^2 / t2Limit, Q / qLimit) for each row, for which the threshold is 1.
    std::vector<float> computeScores() const;
};

/// Fits PCA to the correlation matrix of the model's sensors on `normalRows`, which are usually
/// Detection::trainedRows, and evaluates every row of `series`. Throws InputError unless there are
/// more normal time steps than sensors, and CancelledError.
PcaStatistics computePcaStatistics(const SeriesView& series, const Model& model,
                                   std::span<const RowRange> normalRows,
                                   const JobControl& job = {});

}  // namespace mscred
