#pragma once

#include <span>
#include <vector>

#include "core/timeseries/index.h"

namespace mscred {

/// A position within a PreprocessedSeries. Training concatenates the normal segments and a pipeline
/// works in batches, so in general it is not a StepIndex.
using BufferIndex = Index<struct BufferTag>;

/// Steps as the network reads them: segments, one after the other.
struct PreprocessedSeries {
    int sensorCount = 0;
    std::vector<float> values;  ///< [length, sensors]
    /// The first begins before position 0 where it continues an earlier batch.
    std::vector<Interval<BufferIndex>> segments;
    /// [length, sensors]: bit s is set where the sensor lacks a value within scale s of the frame
    /// that ends at the position. Empty where no bit is set.
    std::vector<uint8_t> missingMask;

    int64_t getLength() const { return segments.empty() ? 0 : segments.back().end.getValue(); }
    /// Returns the values from position 0 to `last`, inclusive.
    std::span<const float> getValuesUpTo(BufferIndex last) const {
        return std::span(values).first((last.getValue() + 1) * sensorCount);
    }
    bool isSensorObserved(BufferIndex frameEnd, int sensor, int scale) const {
        return missingMask.empty() ||
               (missingMask[frameEnd.getValue() * sensorCount + sensor] >> scale & 1) == 0;
    }
    bool isPairObserved(BufferIndex frameEnd, int firstSensor, int secondSensor, int scale) const {
        return isSensorObserved(frameEnd, firstSensor, scale) &&
               isSensorObserved(frameEnd, secondSensor, scale);
    }
    /// Whether the `length` positions up to `last` lie in one segment.
    bool hasHistory(BufferIndex last, int64_t length) const;
    /// Returns every position with that much history, as the 32-bit offsets that a Scorer takes.
    std::vector<int32_t> listWindowEnds(int64_t historyLength) const;

    /// Appends the next batch of the same series.
    void appendBatch(PreprocessedSeries batch);
};

}  // namespace mscred
