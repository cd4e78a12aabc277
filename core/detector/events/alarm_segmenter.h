#pragma once

#include <optional>

#include "core/detector/events/threshold.h"
#include "core/timeseries/row_range.h"

namespace mscred {

/// The pipeline stage that groups the rows in alarm into events.
///
/// State: the open event. Look-ahead: an event ends after EventRules::mergeStepCount + 1 normal
/// steps. Steps without a score are no evidence of recovery, so they end an event only once they
/// exceed its length so far plus `historyLength`, the most that scoring needs to resume after a
/// gap.
class AlarmSegmenter {
public:
    AlarmSegmenter(float threshold, const EventRules& rules, int64_t historyLength)
        : threshold_(threshold), rules_(rules), historyLength_(historyLength) {}

    /// Takes the next scored row, and returns the event that it ends, if any. `elapsedStepCount` is
    /// as StepAxis::getElapsedStepCount() returns it.
    std::optional<RowRange> push(int64_t row, int64_t elapsedStepCount, float score);
    /// Ends the open event and returns it, unless it is too short.
    std::optional<RowRange> finish();

    /// Rows that are not in alarm need be pushed only while this is true.
    bool hasOpenEvent() const { return openEvent_.has_value(); }

private:
    float threshold_;
    EventRules rules_;
    int64_t historyLength_;
    std::optional<RowRange> openEvent_;
    int64_t firstAlarmTime_ = 0;  ///< These three are elapsed step counts.
    int64_t lastAlarmTime_ = 0;
    int64_t previousTime_ = -1;
    int64_t normalStepCount_ = 0;  ///< Since the last alarm.
};

}  // namespace mscred
