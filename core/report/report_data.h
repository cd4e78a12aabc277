#pragma once

#include "core/detector/events/events.h"
#include "core/project/data_file.h"
#include "core/project/event_annotation.h"
#include "core/report/label_metrics.h"

namespace mscred {

/// Whether the verdict states that the event was not a fault.
inline bool isDismissal(EventDisposition disposition) {
    return disposition == EventDisposition::False || disposition == EventDisposition::Maintenance;
}

/// Returns the model's sensors with the values and units that they have in `series`, or in
/// `detection` for calculated ones. An absent sensor has no values.
std::vector<SensorView> listModelledSensors(const Series& series, const Detection& detection);

/// Returns the rows that lie within one of `events` and are not off, as sorted disjoint ranges.
std::vector<RowRange> listAlarmRanges(const Detection& detection, std::span<const Event> events);

/// Returns the fraction of the scored rows that lie within the disjoint `ranges`.
double computeScoredFraction(const Detection& detection, std::span<const RowRange> ranges);

/// The input of every export. `series` and `detection` must outlive it.
struct ReportData {
    /// Finds the events under `thresholdRule` and, if `series` has labels, computes the metrics.
    ReportData(const Series& series, const Detection& detection, const ThresholdRule& thresholdRule,
               std::vector<DataFile> files = {}, std::vector<Diagnostic> trainingNotices = {},
               std::vector<EventAnnotation> annotations = {});

    /// These two functions partition `events` by isDismissal().
    std::vector<Event> selectDismissedEvents() const;
    std::vector<Event> selectActiveEvents() const;
    /// Returns the event's current verdict and note, with its earlier reviews appended to the note.
    EventAnnotation getAnnotation(const Event& event) const;
    /// Returns the sensor to which the event's observed and expected values refer.
    const SensorView& getFirstSensor(const Event& event) const {
        return sensors[event.contributors.front().sensor];
    }

    const Series& series;
    const Detection& detection;
    std::vector<SensorView> sensors;  ///< As listModelledSensors() returns them.
    ThresholdRule thresholdRule;
    float threshold;
    std::vector<Event> events;
    ConcurrentEvents concurrentEvents;
    std::optional<DetectionMetrics> metrics;

    /// The input files, which the HTML report and the JSON export list.
    std::vector<DataFile> files;
    std::vector<Diagnostic> trainingNotices;
    std::vector<EventAnnotation> annotations;
};

}  // namespace mscred
