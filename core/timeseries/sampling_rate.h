#pragma once

#include <algorithm>
#include <utility>

#include "core/timeseries/time.h"

namespace mscred {

// Both monitors are causal leaky buckets with hysteresis, so a decision depends on the last few
// intervals alone and never on the rest of the file.

/// Detects samples that arrive more slowly than the model was trained on. Forward filling them
/// would give a staircase, whose innovations look like a fault.
class UndersamplingMonitor {
public:
    /// An `expectedInterval` of zero disables the monitor.
    explicit UndersamplingMonitor(Duration expectedInterval = {})
        : expectedInterval_(expectedInterval) {}

    /// Returns whether the sample at `time` is undersampled. A sample that is late by 20% or more
    /// adds the number of skipped samples to the deficit; any other subtracts 1.
    bool observeSample(Time time) {
        const Time previousTime = std::exchange(previousTime_, time);
        if (previousTime == kNoTime || expectedInterval_ == Duration()) return false;
        const Duration interval = time - previousTime;
        const bool isLate = interval - expectedInterval_ >= expectedInterval_ / 5;
        if (!isLate && deficit_ == 0) return false;
        const double skippedCount = 1.0 * interval / expectedInterval_ - 1;
        deficit_ += isLate ? std::min(skippedCount, kMaxDeficit / 2) : -1;
        deficit_ = std::clamp(deficit_, 0.0, kMaxDeficit);
        isUndersampled_ = deficit_ == kMaxDeficit || (isUndersampled_ && deficit_ > 0);
        return isUndersampled_;
    }

private:
    /// One interval adds half of this at most, so a single run of missing rows is still filled.
    static constexpr double kMaxDeficit = 5;

    Duration expectedInterval_;
    Time previousTime_ = kNoTime;
    double deficit_ = 0;
    bool isUndersampled_ = false;
};

/// Detects rows that arrive faster than the sampling interval. Jitter causes an isolated short
/// interval; faster data causes consecutive ones, or one in every five.
class OversamplingMonitor {
public:
    /// Returns whether the row that ends `interval` is oversampled.
    bool observeInterval(Duration interval, Duration samplingInterval) {
        const double ratio = 1.0 * interval / samplingInterval;
        level_ = std::clamp(level_ + (ratio <= 0.5 ? 4 : ratio <= 0.85 ? 1 : -1), 0, kMaxLevel);
        isOversampled_ = level_ >= kTriggerLevel || (isOversampled_ && level_ > 0);
        return isOversampled_;
    }

private:
    static constexpr int kTriggerLevel = 8;
    static constexpr int kMaxLevel = 12;

    int level_ = kTriggerLevel / 2;  ///< The first interval alone can trigger.
    bool isOversampled_ = false;
};

}  // namespace mscred
