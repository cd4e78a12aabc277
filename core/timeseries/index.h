#pragma once

#include <compare>
#include <cstdint>

namespace mscred {

/// A position on the axis that `Tag` names. It converts neither to an integer nor to a position on
/// another axis. Loaded rows, which users see, are plain int64_t.
template <typename Tag>
class Index {
public:
    constexpr Index() = default;
    constexpr explicit Index(int64_t value) : value_(value) {}

    constexpr int64_t getValue() const { return value_; }
    constexpr auto operator<=>(const Index&) const = default;
    constexpr Index operator+(int64_t count) const { return Index(value_ + count); }
    constexpr Index operator-(int64_t count) const { return Index(value_ - count); }
    constexpr int64_t operator-(Index other) const { return value_ - other.value_; }
    constexpr Index& operator+=(int64_t count) { return *this = *this + count; }
    constexpr Index& operator++() { return *this += 1; }

private:
    int64_t value_ = 0;
};

/// The half-open interval [first, end).
template <typename IndexType>
struct Interval {
    IndexType first{};
    IndexType end{};

    int64_t getLength() const { return end - first; }
    bool operator==(const Interval&) const = default;
};

/// Returns the total length of a range of Intervals.
int64_t countSteps(const auto& intervals) {
    int64_t stepCount = 0;
    for (const auto& interval : intervals) stepCount += interval.getLength();
    return stepCount;
}

/// A time step after resampling. Steps are numbered from 0, and gaps take no numbers.
using StepIndex = Index<struct StepTag>;
inline constexpr StepIndex kNoStep{-1};

/// Consecutive steps without a gap. No value is filled or filtered across two segments.
using Segment = Interval<StepIndex>;

}  // namespace mscred
