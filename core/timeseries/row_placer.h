#pragma once

#include <vector>

#include "core/timeseries/index.h"
#include "core/timeseries/sampling_rate.h"

namespace mscred {

/// The first step of a segment, and how many sampling intervals passed in the gap before it.
struct SegmentStart {
    StepIndex step;
    int64_t gapStepCount = 0;
};

/// Assigns rows to time steps, one row at a time and from the preceding rows alone.
///
/// At the nominal rate each row is one step, which jitter cannot disturb. Oversampled rows go to
/// the next multiple of the sampling interval. Undersampled rows get no step. A run of more than
/// `fillLimit` missing steps is a gap.
class RowPlacer {
public:
    /// `expectedInterval` is that of the training rows; zero accepts rows at any rate.
    RowPlacer(Duration samplingInterval, Duration expectedInterval, int fillLimit)
        : samplingInterval_(samplingInterval),
          fillLimit_(fillLimit),
          undersampling_(expectedInterval) {}

    /// Returns the step of the row at `time`, or kNoStep. A row that starts a segment appends to
    /// `segmentStarts`.
    StepIndex placeRow(Time time, std::vector<SegmentStart>& segmentStarts);
    /// Ends the segment at a stop. The time until the next row does not count as a gap.
    void suspendSegment();

    /// One past the last step so far, which may be open.
    StepIndex getEndStep() const { return lastStep_ + 1; }
    /// Whether a later row may still fall into the last step.
    bool isLastStepOpen() const { return isLastStepOpen_; }
    /// Whether, at the present rate, another row is due within the last step.
    bool isLastStepIncomplete() const;
    /// Whether a single sample, which has no step, is missing before the last step.
    bool followsSkippedSample() const { return followsSkippedSample_; }
    int64_t getOversampledRowCount() const { return oversampledRowCount_; }
    /// The number of segments that follow another one and a stop.
    int64_t getResumedSegmentCount() const { return resumedSegmentCount_; }

private:
    Duration samplingInterval_;
    int fillLimit_;
    UndersamplingMonitor undersampling_;
    OversamplingMonitor oversampling_;
    StepIndex lastStep_ = kNoStep;
    Time lastTime_ = kNoTime;
    Duration lastInterval_{};
    bool isLastStepOpen_ = false;
    bool followsSkippedSample_ = false;
    bool isOversampled_ = false;
    bool isSegmentEnded_ = true;
    bool isSuspended_ = false;
    int64_t oversampledRowCount_ = 0;
    int64_t resumedSegmentCount_ = 0;
};

}  // namespace mscred
