#pragma once

#include <optional>
#include <vector>

#include "core/timeseries/step_batch.h"

namespace mscred {

/// Maps the loaded rows of a whole series to time steps. Every length in a model is counted in
/// steps, so it must pass through this class before it is applied to rows.
class StepAxis {
public:
    /// Appends the rows from which `batch` was made.
    void appendRows(const StepBatch& batch);

    /// Returns nothing for a row without a modelled value, an undersampled one, or one that is
    /// not running.
    std::optional<StepIndex> findOwnStep(int64_t row) const;
    /// A row without a step of its own takes that of the row before it.
    StepIndex getStep(int64_t row) const {
        return rowSteps_.empty() ? StepIndex(row) : rowSteps_[row];
    }
    /// The number of sampling intervals from the first step to the row's, including gaps but
    /// not stops.
    int64_t getElapsedStepCount(int64_t row) const;
    /// Returns the first row whose step is at least `step`, which may be past the last row.
    int64_t findFirstRow(StepIndex step) const;

private:
    int64_t rowCount_ = 0;
    std::vector<StepIndex> rowSteps_;  ///< Empty while each row has the step of the same number.
    std::vector<bool> hasOwnStep_;     ///< Of the same size.
    std::vector<SegmentStart> cumulativeGaps_;
};

}  // namespace mscred
