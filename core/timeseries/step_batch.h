#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/timeseries/row_placer.h"

namespace mscred {

/// The time steps that a batch of rows completed. It may borrow the rows' columns.
struct StepBatch {
    Interval<StepIndex> steps;
    /// [sensors][steps], in the model's units. NaN before a sensor's first value, past its hold
    /// limit, and where it is undersampled.
    std::vector<std::span<const double>> columns;
    /// The segments that overlap `steps`. The first may have begun in an earlier batch, and the
    /// last may continue in the next.
    std::vector<Segment> segments;
    std::vector<SegmentStart> segmentStarts;  ///< Those within `steps`.
    /// [sensors][steps]: 1 where a value was forward-filled. Empty for a sensor without any.
    std::vector<std::vector<uint8_t>> fillFlags;
    /// The steps before which a single sample was skipped, ascending.
    std::vector<StepIndex> stepsAfterSkips;
    /// [sensors][steps]: the apparent rounding step in the model's unit where it is coarser than in
    /// training, and otherwise 0. Empty for a sensor without any.
    std::vector<std::vector<float>> roundingSteps;
    /// For each sensor, ValueFormat::period. An angle lies within half a period of its centre.
    std::vector<double> periods;

    int64_t rowCount = 0;
    std::vector<StepIndex> rowSteps;  ///< Empty where row i has step steps.first + i.
    std::vector<std::unique_ptr<double[]>> storage;  ///< The columns that are not borrowed.

    int getSensorCount() const { return static_cast<int>(columns.size()); }
    std::span<const uint8_t> getFillFlags(int sensor) const {
        return fillFlags.empty() ? std::span<const uint8_t>() : fillFlags[sensor];
    }
    std::span<const float> getRoundingSteps(int sensor) const {
        return roundingSteps.empty() ? std::span<const float>() : roundingSteps[sensor];
    }
    double getPeriod(int sensor) const { return periods.empty() ? 0 : periods[sensor]; }
    /// Returns the step of a row of the batch, or kNoStep. An open step is not within `steps`.
    StepIndex getStep(int64_t row) const {
        return rowSteps.empty() ? steps.first + row : rowSteps[row];
    }
};

}  // namespace mscred
