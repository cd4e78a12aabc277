#pragma once

#include <memory>

#include "core/base/job_control.h"
#include "core/base/thread_pool.h"
#include "core/detector/expected/deviation_table.h"
#include "core/detector/expected/expected_value_model.h"
#include "core/timeseries/step_batch.h"

namespace mscred {

/// The pipeline stage that computes each sensor's expected value and deviation.
///
/// Look-ahead: kDeviationRadius steps. State: the results of twice as many steps, and
/// kMaxLagLength steps of values. The running median spans gaps, so short segments are scored too.
class DeviationScorer {
public:
    /// `model` must be fitted, and must outlive it. Steps before `firstScoredStep` get no ratios.
    DeviationScorer(const ExpectedValueModel& model, StepIndex firstScoredStep);
    ~DeviationScorer();

    /// Returns the steps that have become final, from the first that has not yet been returned.
    DeviationTable push(const StepBatch& batch, ThreadPool& pool, const JobControl& job);
    /// As push(), for the last steps. Returns all remaining ones.
    DeviationTable finish(const StepBatch& batch, ThreadPool& pool, const JobControl& job);

private:
    struct Impl;
    std::unique_ptr<Impl> impl_;
};

}  // namespace mscred
