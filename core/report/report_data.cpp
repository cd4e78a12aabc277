#include "core/report/report_data.h"

#include "core/detector/sensor_binding.h"

namespace mscred {
namespace {

std::vector<Event> filterEvents(const ReportData& reportData, bool isDismissed) {
    std::vector<Event> selected;
    for (const Event& event : reportData.events) {
        if (isDismissal(reportData.getAnnotation(event).disposition) == isDismissed)
            selected.push_back(event);
    }
    return selected;
}

}  // namespace

std::vector<SensorView> listModelledSensors(const Series& series, const Detection& detection) {
    const Model& model = *detection.model;
    const SeriesView view = series;
    std::vector<SensorView> sensors = view.selectSensors(matchSensors(view, model)).sensors;
    for (int index = 0; SensorView& sensor : sensors) {
        sensor.name = model.sensorNames[index];
        if (sensor.unit.empty()) sensor.unit = model.units[index];
        if (const std::optional<int> definition = model.findDefinition(index++))
            sensor.values = detection.operating.calculatedColumns[*definition];
    }
    return sensors;
}

std::vector<RowRange> listAlarmRanges(const Detection& detection, std::span<const Event> events) {
    std::vector<RowRange> ranges = getEventRanges(events);
    if (detection.operating.modes.empty()) return ranges;
    std::vector<uint8_t> mask = makeRowMask(ranges, detection.getRowCount());
    for (int64_t row = 0; row < detection.getRowCount(); ++row)
        if (detection.getRowState(row) == RowState::Off) mask[row] = 0;
    return findMaskedRanges(mask);
}

double computeScoredFraction(const Detection& detection, std::span<const RowRange> ranges) {
    double rowCount = 0;
    for (const auto [first, last] : ranges)
        for (int64_t row = first; row <= last; ++row) rowCount += detection.isScored(row) ? 1 : 0;
    return rowCount / detection.countScoredRows();
}

ReportData::ReportData(const Series& series, const Detection& detection,
                       const ThresholdRule& thresholdRule, std::vector<DataFile> files,
                       std::vector<Diagnostic> trainingNotices,
                       std::vector<EventAnnotation> annotations)
    : series(series),
      detection(detection),
      sensors(listModelledSensors(series, detection)),
      thresholdRule(thresholdRule),
      threshold(computeThreshold(detection.model->calibration, thresholdRule)),
      events(findEvents(detection, threshold)),
      concurrentEvents(events),
      metrics(computeLabelMetrics(series, detection, listAlarmRanges(detection, events))),
      files(std::move(files)),
      trainingNotices(std::move(trainingNotices)),
      annotations(std::move(annotations)) {}

std::vector<Event> ReportData::selectDismissedEvents() const {
    return filterEvents(*this, true);
}

std::vector<Event> ReportData::selectActiveEvents() const {
    return filterEvents(*this, false);
}

EventAnnotation ReportData::getAnnotation(const Event& event) const {
    const EventReview review = reviewEvent(annotations, event, *detection.model, concurrentEvents);
    EventAnnotation annotation = review.current;
    if (!annotation.note.empty() && !review.earlier.empty()) annotation.note += '\n';
    annotation.note += formatEarlierAnnotations(review, series);
    return annotation;
}

}  // namespace mscred
