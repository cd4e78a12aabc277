#include "core/project/concurrent_events.h"

namespace mscred {

ConcurrentEvents::ConcurrentEvents(std::span<const Event> events) {
    for (size_t index = 0; index < events.size(); ++index) {
        const Event& event = events[index];
        for (const Event& later : events.subspan(index + 1)) {
            if (later.rows.first > event.rows.last) break;
            identitiesByRows_[{event.rows.first, event.rows.last}].emplace_back(later);
            identitiesByRows_[{later.rows.first, later.rows.last}].emplace_back(event);
        }
    }
}

std::span<const EventIdentity> ConcurrentEvents::findOverlapping(const Event& event) const {
    const auto entry = identitiesByRows_.find({event.rows.first, event.rows.last});
    if (entry == identitiesByRows_.end()) return {};
    return entry->second;
}

double computeJaccardIndex(const RowRange& left, const RowRange& right) {
    const RowRange common{std::max(left.first, right.first), std::min(left.last, right.last)};
    const int64_t commonCount = std::max<int64_t>(common.getRowCount(), 0);
    return 1.0 * commonCount / (left.getRowCount() + right.getRowCount() - commonCount);
}

int findEventIndex(std::span<const Event> events, const Event& event) {
    const auto match = std::ranges::find_if(events, [&](const Event& other) {
        return other.rows == event.rows && EventIdentity(other) == EventIdentity(event);
    });
    return match == events.end() ? -1 : static_cast<int>(match - events.begin());
}

const Event* findSuccessorEvent(std::span<const Event> events, const Event& previous) {
    const auto computeSimilarity = [&](const Event& event) {
        return std::tuple(EventIdentity(event).firstSensor == EventIdentity(previous).firstSensor,
                          event.kind == previous.kind,
                          computeJaccardIndex(event.rows, previous.rows));
    };
    const Event* successor = nullptr;
    for (const Event& event : events) {
        if (event.rows.first > previous.peakRow) break;
        if (event.rows.last >= previous.peakRow &&
            (successor == nullptr || computeSimilarity(event) > computeSimilarity(*successor)))
            successor = &event;
    }
    return successor;
}

}  // namespace mscred
