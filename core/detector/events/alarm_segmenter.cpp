#include "core/detector/events/alarm_segmenter.h"

#include <utility>

namespace mscred {

std::optional<RowRange> AlarmSegmenter::push(int64_t row, int64_t elapsedStepCount, float score) {
    const bool isNewStep = std::exchange(previousTime_, elapsedStepCount) != elapsedStepCount;
    if (score <= threshold_) {
        normalStepCount_ += isNewStep ? 1 : 0;
        return normalStepCount_ > rules_.mergeStepCount ? finish() : std::nullopt;
    }
    const int64_t eventLength = lastAlarmTime_ - firstAlarmTime_ + 1;
    const int64_t unscoredStepCount = elapsedStepCount - lastAlarmTime_ - 1 - normalStepCount_;
    const std::optional<RowRange> endedEvent =
        unscoredStepCount > eventLength + historyLength_ ? finish() : std::nullopt;
    if (!openEvent_) {
        openEvent_ = {row, row};
        firstAlarmTime_ = elapsedStepCount;
    }
    openEvent_->last = row;
    lastAlarmTime_ = elapsedStepCount;
    normalStepCount_ = 0;
    return endedEvent;
}

std::optional<RowRange> AlarmSegmenter::finish() {
    const std::optional<RowRange> event = std::exchange(openEvent_, std::nullopt);
    return lastAlarmTime_ - firstAlarmTime_ + 1 >= rules_.minStepCount ? event : std::nullopt;
}

}  // namespace mscred
