#include "core/project/event_annotation.h"

#include <algorithm>
#include <format>

#include "core/project/training_ranges.h"

namespace mscred {
namespace {

/// A change of threshold moves an event's edges by about the length of the shortest scale,
/// however short the event is.
constexpr int64_t kMinExtentToleranceRows = 10;
constexpr double kExtentToleranceFraction = 0.25;
constexpr float kMaxPeakGrowthFactor = 2;
constexpr size_t kMaxLeadingSensorCount = 8;

EventAnnotation createEmptyAnnotation(const Event& event, const Model& model) {
    EventAnnotation annotation{event.rows};
    if (model.calibration.threshold > 0)
        annotation.relativePeak = event.peakScore / model.calibration.threshold;
    const float maxContribution =
        std::ranges::max(event.contributors, {}, &Contributor::relativeContribution)
            .relativeContribution;
    for (const Contributor& contributor : event.contributors) {
        if (annotation.leadingSensors.size() == kMaxLeadingSensorCount) break;
        if (annotation.leadingSensors.empty() ||
            2 * contributor.relativeContribution >= maxContribution)
            annotation.leadingSensors.push_back(model.sensorNames[contributor.sensor]);
    }
    return annotation;
}

/// Whether `outer` contains the overlapping range `inner`, within the extent tolerance.
bool containsApproximately(const RowRange& outer, const RowRange& inner) {
    const RowRange common{std::max(outer.first, inner.first), std::min(outer.last, inner.last)};
    const auto relativeTolerance =
        static_cast<int64_t>(kExtentToleranceFraction * outer.getRowCount());
    return inner.getRowCount() - common.getRowCount() <=
           std::max(kMinExtentToleranceRows, relativeTolerance);
}

bool hasChangedMaterially(const EventAnnotation& annotated, const EventAnnotation& current) {
    const bool hasPeakGrown = annotated.relativePeak > 0 &&
                              current.relativePeak > kMaxPeakGrowthFactor * annotated.relativePeak;
    const bool hasOtherLeadingSensor =
        !annotated.leadingSensors.empty() && !current.leadingSensors.empty() &&
        !std::ranges::contains(annotated.leadingSensors, current.leadingSensors.front());
    return !containsApproximately(annotated.rows, current.rows) || hasPeakGrown ||
           hasOtherLeadingSensor;
}

/// The Jaccard index of the rows, halved where the first sensor is not an annotated one.
double computeMatch(const EventAnnotation& annotation, const EventIdentity& event,
                    const Model& model) {
    const bool isLeading =
        std::ranges::contains(annotation.leadingSensors, model.sensorNames[event.firstSensor]);
    return computeJaccardIndex(annotation.rows, event.rows) * (isLeading ? 1 : 0.5);
}

bool refersToEvent(const EventAnnotation& annotation, const Event& event, const Model& model,
                   const ConcurrentEvents& concurrentEvents) {
    if (!rangesOverlap(annotation.rows, event.rows)) return false;
    const double match = computeMatch(annotation, EventIdentity(event), model);
    return std::ranges::none_of(
        concurrentEvents.findOverlapping(event),
        [&](const EventIdentity& other) { return computeMatch(annotation, other, model) > match; });
}

std::vector<const EventAnnotation*> listReferringAnnotations(
    std::span<const EventAnnotation> annotations, const Event& event, const Model& model,
    const ConcurrentEvents& concurrentEvents) {
    std::vector<const EventAnnotation*> referring;
    for (const EventAnnotation& annotation : annotations)
        if (refersToEvent(annotation, event, model, concurrentEvents))
            referring.push_back(&annotation);
    return referring;
}

/// Returns the one of `referring` that applies to the event that `current` describes, or nullptr.
const EventAnnotation* findApplicableAnnotation(std::span<const EventAnnotation* const> referring,
                                                const EventAnnotation& current) {
    if (referring.empty() || hasChangedMaterially(*referring.back(), current)) return nullptr;
    const EventAnnotation& latest = *referring.back();
    const bool hasConflict = std::ranges::any_of(referring, [&](const EventAnnotation* other) {
        return !rangesOverlap(other->rows, latest.rows) &&
               other->disposition != EventDisposition::None &&
               other->disposition != latest.disposition;
    });
    return hasConflict ? nullptr : &latest;
}

bool mayDescribeSameFault(const EventAnnotation& left, const EventAnnotation& right) {
    return left.leadingSensors.empty() || right.leadingSensors.empty() ||
           std::ranges::find_first_of(left.leadingSensors, right.leadingSensors) !=
               left.leadingSensors.end();
}

}  // namespace

bool EventReview::isReopened() const {
    return current.disposition == EventDisposition::None &&
           std::ranges::any_of(earlier, [](const EventAnnotation& annotation) {
               return annotation.disposition != EventDisposition::None;
           });
}

EventReview reviewEvent(std::span<const EventAnnotation> annotations, const Event& event,
                        const Model& model, const ConcurrentEvents& concurrentEvents) {
    EventReview review{createEmptyAnnotation(event, model)};
    const auto referring = listReferringAnnotations(annotations, event, model, concurrentEvents);
    if (const auto* applicable = findApplicableAnnotation(referring, review.current)) {
        review.current.disposition = applicable->disposition;
        review.current.note = applicable->note;
    }
    for (const EventAnnotation* annotation : referring) {
        const bool repeatsCurrent = annotation->disposition == review.current.disposition &&
                                    annotation->note == review.current.note;
        if (!annotation->isEmpty() && !repeatsCurrent) review.earlier.push_back(*annotation);
    }
    return review;
}

void setEventAnnotation(std::vector<EventAnnotation>& annotations, const EventAnnotation& edited,
                        const Event& event, const Model& model,
                        std::span<const RowRange> allEventRows,
                        const ConcurrentEvents& concurrentEvents) {
    const auto referring = listReferringAnnotations(annotations, event, model, concurrentEvents);
    if (const auto* previous = findApplicableAnnotation(referring, edited)) {
        const bool isShared = std::ranges::any_of(allEventRows, [&](const RowRange& rows) {
            return !rangesOverlap(rows, event.rows) && rangesOverlap(rows, previous->rows);
        });
        if (!isShared && containsApproximately(event.rows, previous->rows))
            annotations.erase(annotations.begin() + (previous - annotations.data()));
    }
    // An empty annotation is stored only to supersede one that would apply otherwise.
    if (!edited.isEmpty() ||
        !reviewEvent(annotations, event, model, concurrentEvents).current.isEmpty())
        annotations.push_back(edited);
}

std::string formatEarlierAnnotations(const EventReview& review, const Series& series) {
    std::string text;
    for (const EventAnnotation& annotation : review.earlier) {
        text += std::format("{}Earlier review, {} to {}", text.empty() ? "" : "\n",
                            series.formatRowTime(annotation.rows.first),
                            series.formatRowTime(annotation.rows.last));
        for (const std::string_view field :
             {getDispositionName(annotation.disposition), std::string_view(annotation.note)}) {
            if (!field.empty()) text.append(": ").append(field);
        }
    }
    return text;
}

std::vector<EventAnnotation> findUnmatchedAnnotations(std::span<const EventAnnotation> annotations,
                                                      std::span<const Event> events,
                                                      const Model& model,
                                                      const ConcurrentEvents& concurrentEvents) {
    std::vector<EventAnnotation> unmatched;
    for (const EventAnnotation& annotation : annotations) {
        const bool isMatched = std::ranges::any_of(events, [&](const Event& event) {
            return refersToEvent(annotation, event, model, concurrentEvents);
        });
        if (!isMatched && !annotation.isEmpty()) unmatched.push_back(annotation);
    }
    std::ranges::stable_sort(
        unmatched, {}, [](const EventAnnotation& annotation) { return annotation.rows.first; });
    return unmatched;
}

std::vector<RowRange> listConfirmedFaultRows(std::span<const EventAnnotation> annotations) {
    std::vector<RowRange> faultRows;
    for (size_t index = 0; index < annotations.size(); ++index) {
        const EventAnnotation& annotation = annotations[index];
        if (annotation.disposition != EventDisposition::Real) continue;
        std::vector<RowRange> confirmedRows{annotation.rows};
        for (const EventAnnotation& later : annotations.subspan(index + 1)) {
            if (later.disposition == EventDisposition::False &&
                rangesOverlap(later.rows, annotation.rows) &&
                mayDescribeSameFault(annotation, later))
                subtractRange(confirmedRows, later.rows);
        }
        for (const RowRange& rows : confirmedRows) insertRange(faultRows, rows);
    }
    return faultRows;
}

}  // namespace mscred
