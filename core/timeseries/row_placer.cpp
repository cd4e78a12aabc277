#include "core/timeseries/row_placer.h"

#include "core/timeseries/sampling_interval.h"

namespace mscred {

StepIndex RowPlacer::placeRow(Time time, std::vector<SegmentStart>& segmentStarts) {
    if (undersampling_.observeSample(time)) {
        isSegmentEnded_ = true;
        isLastStepOpen_ = false;
        return kNoStep;
    }
    int64_t advance = 1;
    if (const Time previousTime = std::exchange(lastTime_, time); previousTime != kNoTime) {
        lastInterval_ = time - previousTime;
        isOversampled_ = oversampling_.observeInterval(lastInterval_, samplingInterval_);
        if (isOversampled_) {
            advance = computeCeilingGridIndex(time, samplingInterval_) -
                      computeCeilingGridIndex(previousTime, samplingInterval_);
            ++oversampledRowCount_;
        } else if (lastInterval_ != samplingInterval_) {
            advance = countIntervals(lastInterval_, samplingInterval_);
        }
    }
    if (std::exchange(isSuspended_, false)) {
        advance = 1;
        ++resumedSegmentCount_;
    }
    const bool startsSegment = std::exchange(isSegmentEnded_, false) || advance - 1 > fillLimit_;
    if (startsSegment) segmentStarts.push_back({getEndStep(), std::max<int64_t>(advance - 1, 0)});

    // Loggers often skip one sample. Repeating a row for it would lower every sensor's apparent
    // variance, so it counts as jitter.
    const bool isSingleSkip = advance == 2 && !isOversampled_;
    if (startsSegment || isSingleSkip || (advance == 0 && !isLastStepOpen_)) advance = 1;
    followsSkippedSample_ = isSingleSkip && !startsSegment;
    isLastStepOpen_ = isOversampled_ || startsSegment;
    return lastStep_ += advance;
}

void RowPlacer::suspendSegment() {
    isSuspended_ = lastStep_ != kNoStep;
    isSegmentEnded_ = true;
    isLastStepOpen_ = false;
}

bool RowPlacer::isLastStepIncomplete() const {
    if (!isLastStepOpen_ || !isOversampled_) return false;
    const Time stepEnd(computeCeilingGridIndex(lastTime_, samplingInterval_) * samplingInterval_);
    return stepEnd - lastTime_ >= lastInterval_;
}

}  // namespace mscred
