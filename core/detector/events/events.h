#pragma once

#include "core/detector/detection.h"
#include "core/detector/events/event.h"

namespace mscred {

/// Returns the events in the order of their first rows. They overlap where one fault begins during
/// another.
std::vector<Event> findEvents(const Detection& detection, float threshold, const EventRules& rules);
/// The same under the model's own rules.
std::vector<Event> findEvents(const Detection& detection, float threshold);

/// Returns the runs of alarms in any `scores` of the rows of `detection`, such as PCA's.
std::vector<RowRange> findAlarmRanges(std::span<const float> scores, float threshold,
                                      const EventRules& rules, const Detection& detection);

/// Returns the rows of `events`, with overlapping ranges merged.
std::vector<RowRange> getEventRanges(std::span<const Event> events);

}  // namespace mscred
