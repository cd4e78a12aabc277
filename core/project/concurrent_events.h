#pragma once

#include <map>

#include "core/detector/events/events.h"

namespace mscred {

/// The properties by which an event is told from another one that overlaps it.
struct EventIdentity {
    explicit EventIdentity(const Event& event)
        : rows(event.rows), firstSensor(event.contributors.front().sensor), kind(event.kind) {}

    RowRange rows;
    int firstSensor;
    EventKind kind;

    bool operator==(const EventIdentity&) const = default;
};

/// For each event of one detection, the other events that overlap it.
class ConcurrentEvents {
public:
    ConcurrentEvents() = default;
    /// `events` are sorted by first row. The time is linear in the number of overlapping pairs.
    explicit ConcurrentEvents(std::span<const Event> events);

    std::span<const EventIdentity> findOverlapping(const Event& event) const;

private:
    std::map<std::pair<int64_t, int64_t>, std::vector<EventIdentity>> identitiesByRows_;
};

/// Returns the number of rows in both ranges, divided by the number in either.
double computeJaccardIndex(const RowRange& left, const RowRange& right);

/// Returns the index of `event` in `events`, or -1.
int findEventIndex(std::span<const Event> events, const Event& event);

/// Returns the event that corresponds to `previous` after a change of threshold: of those that
/// contain its peak, the most similar one. Returns nullptr if there is none.
const Event* findSuccessorEvent(std::span<const Event> events, const Event& previous);

}  // namespace mscred
