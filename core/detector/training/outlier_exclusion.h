#pragma once

#include "core/base/job_control.h"
#include "core/base/thread_pool.h"
#include "core/detector/model.h"
#include "core/timeseries/step_batch.h"

namespace mscred {

/// Finds the values of the normal steps that lie far from the range that recurs, and lists them in
/// `notices`. Returns, for each sensor, the bounds outside which training must treat a value as
/// missing. Under TrainingConfig::excludesIsolatedStretches, a stretch in which several sensors
/// are outside their bounds, such as a shutdown, is also removed from steps.segments.
///
/// `steps` is a whole series, and steps.segments are its normal steps.
std::vector<OutlierBounds> excludeOutliers(StepBatch& steps, const Model& model,
                                           std::vector<Diagnostic>& notices, ThreadPool& pool,
                                           const JobControl& job);

}  // namespace mscred
