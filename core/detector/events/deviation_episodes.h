#pragma once

#include "core/detector/expected/deviation_table.h"
#include "core/timeseries/index.h"

namespace mscred {

/// The steps on which one sensor is outside its normal band.
struct DeviationRun {
    int sensor = 0;
    Interval<StepIndex> steps;
};

/// The runs that one fault caused, in the order of their first steps.
struct DeviationEpisode {
    Interval<StepIndex> steps;
    std::vector<DeviationRun> runs;

    bool containsSensor(int sensor) const;
};

/// Two changes that begin within this many steps of each other are attributed to one fault. It is
/// the length of the running median, which cannot resolve them.
inline constexpr int64_t kSameOnsetStepCount = 61;

/// Returns the episodes in the order of their first steps. A run exceeds the ratio `limit`, extends
/// on both sides while the ratio stays above 70% of it, and continues across a pause of up to
/// `mergeStepCount` steps or half its own length.
std::vector<DeviationEpisode> findDeviationEpisodes(const DeviationTable& table, float limit,
                                                    int64_t mergeStepCount);

}  // namespace mscred
