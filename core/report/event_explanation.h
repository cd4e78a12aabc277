#pragma once

#include "core/detector/inspection/window_inspector.h"

namespace mscred {

/// The number of top contributors that an event's signature matrices display.
inline constexpr int kDisplayedContributorCount = 12;

/// The row, scale and sensor pairs that characterise an event.
struct EventExplanation {
    /// The end row of the window in which the event is most distinct.
    int64_t representativeRow = 0;
    /// The index of the scale with the largest reconstruction error at the event's peak.
    int dominantScale = 0;
    /// Up to five sensor pairs in descending order of error. Each contains a main contributor and
    /// has a statistically significant error.
    std::vector<ChangedPair> changedPairs;
};

EventExplanation explainEvent(const Event& event, const Detection& detection,
                              WindowInspector& inspector);

/// Returns the top contributor, and up to two more whose relative contribution is at least 0.1.
std::span<const Contributor> selectMainContributors(const Event& event);

}  // namespace mscred
