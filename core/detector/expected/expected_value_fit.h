#pragma once

#include "core/base/job_control.h"
#include "core/base/thread_pool.h"
#include "core/detector/expected/expected_value_model.h"
#include "core/detector/preprocess/preprocessing_parameters.h"
#include "core/timeseries/step_batch.h"

namespace mscred {

struct FittedExpectedValues {
    ExpectedValueModel model;
    std::vector<float> ratioQuantiles;  ///< For Calibration::ratioQuantiles.
};

/// Fits the modes, the lag and the normal bands. `batch` is a whole series, and batch.segments are
/// its normal steps.
FittedExpectedValues fitExpectedValues(const StepBatch& batch,
                                       const PreprocessingParameters& preprocessing,
                                       std::span<const OutlierBounds> outlierBounds,
                                       std::vector<int32_t> dependentFlags, ThreadPool& pool,
                                       const JobControl& job);

}  // namespace mscred
