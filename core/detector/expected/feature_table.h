#pragma once

#include <Eigen/Core>

#include "core/base/thread_pool.h"
#include "core/detector/expected/expected_value_model.h"
#include "core/detector/preprocess/preprocessing_parameters.h"
#include "core/timeseries/step_batch.h"

namespace mscred {

/// Standardised values [sensors, steps], preceded by up to kMaxLagLength earlier steps.
struct FeatureTable {
    Eigen::MatrixXf values;  ///< NaN where missing.
    /// For each column, the first column of its segment that the table has.
    std::vector<int64_t> segmentFirstColumns;

    /// Discards all but the last kMaxLagLength columns, and appends the steps of batch.segments.
    /// Returns the first new column. `outlierBounds` may be empty.
    int64_t appendSteps(const StepBatch& batch, const ExpectedValueModel& model,
                        std::span<const OutlierBounds> outlierBounds, ThreadPool& pool);

    /// Writes the features that ExpectedValueModel describes. A sensor without a value among the
    /// preceding steps has its present value as its lag.
    void computeFeatures(int64_t column, int lagLength, Eigen::VectorXf& features) const;
};

}  // namespace mscred
