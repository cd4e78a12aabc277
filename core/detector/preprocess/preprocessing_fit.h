#pragma once

#include "core/base/job_control.h"
#include "core/base/thread_pool.h"
#include "core/detector/model.h"
#include "core/timeseries/step_batch.h"

namespace mscred {

/// Above this drift ratio, a level is expected to leave the range that it had in training.
inline constexpr double kDriftRatioLimit = 0.5;

/// Statistics of one sensor on the normal steps.
struct SensorProfile {
    NormalRange range;
    bool isConstant = false;
    bool isDrifting = false;  ///< Its computeDriftRatio() exceeds kDriftRatioLimit.
};

struct FittedPreprocessing {
    PreprocessingParameters parameters;
    std::vector<OutlierBounds> outlierBounds;
    std::vector<SensorProfile> profiles;
};

/// `batch` is a whole series, and batch.segments are its normal steps. `fitSegments` are those of
/// them that are not held out for validation. A value outside `outlierBounds` counts as missing.
FittedPreprocessing fitPreprocessing(const StepBatch& batch, std::span<const Segment> fitSegments,
                                     std::vector<OutlierBounds> outlierBounds,
                                     PreprocessingMethod method, ThreadPool& pool,
                                     const JobControl& job);

}  // namespace mscred
