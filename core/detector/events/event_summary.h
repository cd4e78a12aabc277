#pragma once

#include "core/detector/detection.h"
#include "core/detector/events/deviation_episodes.h"
#include "core/detector/events/event.h"

namespace mscred {

/// The alarms of both scores that are attributed to one fault.
struct EventEvidence {
    RowRange rows;
    std::vector<DeviationRun> deviationRuns;
    std::vector<RowRange> signatureAlarms;
    /// For each sensor, the sum of computeContributionIncreases() over `signatureAlarms`.
    std::vector<double> contributionIncreases;
};

/// Leaves Event::isOngoing false. The peak and the magnitude are those of this evidence alone, not
/// of another event that overlaps it.
Event summariseEvent(const Detection& detection, const EventEvidence& evidence, float threshold);

}  // namespace mscred
