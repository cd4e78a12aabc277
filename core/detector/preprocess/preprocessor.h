#pragma once

#include "core/base/job_control.h"
#include "core/base/thread_pool.h"
#include "core/detector/detector_config.h"
#include "core/detector/preprocess/preprocessed_series.h"
#include "core/detector/preprocess/preprocessing_parameters.h"
#include "core/timeseries/step_batch.h"

namespace mscred {

struct SensorHistory;

/// The pipeline stage that applies PreprocessingParameters to time steps.
///
/// State: a SensorHistory and one age for each sensor. Look-ahead: none.
class Preprocessor {
public:
    /// `parameters` and `outlierBounds` must outlive it. The bounds may be empty.
    Preprocessor(const PreprocessingParameters& parameters, const DetectorConfig& config,
                 std::span<const OutlierBounds> outlierBounds = {});
    ~Preprocessor();

    /// Returns the steps of batch.segments.
    PreprocessedSeries push(const StepBatch& batch, ThreadPool& pool, const JobControl& job);

private:
    void dilateMissingMask(PreprocessedSeries& series);

    const PreprocessingParameters& parameters_;
    SignatureSpec signature_;
    bool bridgesGaps_;
    std::span<const OutlierBounds> outlierBounds_;
    std::vector<SensorHistory> history_;
    /// For each sensor, the number of steps since its last missing value, up to the longest scale.
    std::vector<int> missingValueAges_;
};

}  // namespace mscred
