#pragma once

#include <array>
#include <span>
#include <utility>

#include "core/io/series.h"
#include "core/project/concurrent_events.h"

namespace mscred {

/// The user's verdict on an event.
enum class EventDisposition { None, False, Maintenance, Real };

inline constexpr std::array<std::string_view, 4> kDispositionNames{"", "false", "maintenance",
                                                                   "real"};

inline std::string_view getDispositionName(EventDisposition disposition) {
    return kDispositionNames[std::to_underlying(disposition)];
}

/// A verdict and a note, with the properties that the event had when the user entered them.
/// A list of annotations is in order of entry: a later one supersedes those that it overlaps.
struct EventAnnotation {
    RowRange rows;
    EventDisposition disposition = EventDisposition::None;
    std::string note;
    /// The peak score divided by the model's calibrated threshold, so that it is comparable between
    /// models. 0 if unknown, as in project format 1.
    float relativePeak = 0;
    /// The first contributor, and those with at least half of the largest contribution. Empty if
    /// unknown.
    std::vector<std::string> leadingSensors;

    bool isEmpty() const { return disposition == EventDisposition::None && note.empty(); }
    bool operator==(const EventAnnotation&) const = default;
};

/// What the annotations say about one event of the current detection.
struct EventReview {
    /// Describes the event as it is now. Its verdict and note are those of the latest overlapping
    /// annotation, or empty if the event has changed materially since that was entered.
    EventAnnotation current;
    /// The other overlapping annotations, oldest first.
    std::vector<EventAnnotation> earlier;

    /// Whether the event has an earlier verdict but no current one.
    bool isReopened() const;
};

/// An annotation refers to each event that it overlaps, unless a concurrent event matches its rows
/// and sensors better. An event has changed materially if any of these holds:
/// - it has more rows outside the annotated range than both 10 and 25% of that range;
/// - its relative peak has more than doubled;
/// - its first contributor is not one of the annotated leading sensors;
/// - it has merged with an event that had a different verdict.
EventReview reviewEvent(std::span<const EventAnnotation> annotations, const Event& event,
                        const Model& model, const ConcurrentEvents& concurrentEvents = {});

/// Makes `edited`, an edited EventReview::current of `event`, the event's current annotation. An
/// annotation that describes a different extent, or another of `allEventRows` too, is retained.
void setEventAnnotation(std::vector<EventAnnotation>& annotations, const EventAnnotation& edited,
                        const Event& event, const Model& model,
                        std::span<const RowRange> allEventRows,
                        const ConcurrentEvents& concurrentEvents = {});

/// One line for each of `review.earlier`: "Earlier review, START to END: false: NOTE".
std::string formatEarlierAnnotations(const EventReview& review, const Series& series);

/// The non-empty annotations that refer to none of `events`, sorted by first row.
std::vector<EventAnnotation> findUnmatchedAnnotations(
    std::span<const EventAnnotation> annotations, std::span<const Event> events, const Model& model,
    const ConcurrentEvents& concurrentEvents = {});

/// The rows that were marked Real and not later marked False, as sorted disjoint ranges. A
/// verdict on an event with other leading sensors does not cancel an earlier one.
std::vector<RowRange> listConfirmedFaultRows(std::span<const EventAnnotation> annotations);

}  // namespace mscred
