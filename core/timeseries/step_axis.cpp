#include "core/timeseries/step_axis.h"

#include <algorithm>

namespace mscred {

void StepAxis::appendRows(const StepBatch& batch) {
    for (const auto [step, gapStepCount] : batch.segmentStarts) {
        const int64_t earlier = cumulativeGaps_.empty() ? 0 : cumulativeGaps_.back().gapStepCount;
        cumulativeGaps_.push_back({step, earlier + gapStepCount});
    }
    const int64_t firstRow = std::exchange(rowCount_, rowCount_ + batch.rowCount);
    if (rowSteps_.empty()) {
        if (batch.rowSteps.empty() && batch.steps.first == StepIndex(firstRow)) return;
        for (int64_t row = 0; row < firstRow; ++row) rowSteps_.emplace_back(row);
        hasOwnStep_.assign(firstRow, true);
    }
    for (int64_t row = 0; row < batch.rowCount; ++row) {
        const StepIndex step = batch.getStep(row);
        rowSteps_.push_back(std::max(step, rowSteps_.empty() ? StepIndex() : rowSteps_.back()));
        hasOwnStep_.push_back(step != kNoStep);
    }
}

std::optional<StepIndex> StepAxis::findOwnStep(int64_t row) const {
    if (!hasOwnStep_.empty() && !hasOwnStep_[row]) return std::nullopt;
    return getStep(row);
}

int64_t StepAxis::getElapsedStepCount(int64_t row) const {
    const StepIndex step = getStep(row);
    const auto next = std::ranges::upper_bound(cumulativeGaps_, step, {}, &SegmentStart::step);
    return step.getValue() + (next == cumulativeGaps_.begin() ? 0 : std::prev(next)->gapStepCount);
}

int64_t StepAxis::findFirstRow(StepIndex step) const {
    if (rowSteps_.empty()) return std::max<int64_t>(step.getValue(), 0);
    return std::ranges::lower_bound(rowSteps_, step) - rowSteps_.begin();
}

}  // namespace mscred
