#include "core/io/export.h"
#include "core/io/row_writer.h"
#include "core/report/exports.h"
#include "core/report/json.h"

namespace mscred {
namespace {

OrderedJson makePrecisionRecallJson(const DetectionMetrics::PrecisionRecall& precisionRecall) {
    return {{"precision", precisionRecall.precision},
            {"recall", precisionRecall.recall},
            {"f1", precisionRecall.f1}};
}

OrderedJson makeMetricsJson(const ReportData& reportData) {
    if (!reportData.metrics) return nullptr;
    const DetectionMetrics& metrics = *reportData.metrics;
    return {
        {"rows", metrics.rowCount},
        {"by_row", makePrecisionRecallJson(metrics.byRow)},
        {"by_event", makePrecisionRecallJson(metrics.byEvent)},
        {"false_alarm_rate", metrics.falseAlarmRate},
        {"average_precision", computeLabelAveragePrecision(reportData.series, reportData.detection,
                                                           reportData.detection.scores)},
        {"faults", metrics.faultCount},
        {"faults_found", metrics.detectedFaultCount},
        {"false_events", metrics.falseEventCount},
        {"mean_delay_rows", metrics.meanDelayRows}};
}

OrderedJson makeEventJson(const ReportData& reportData, const Event& event) {
    OrderedJson contributors = OrderedJson::array();
    for (const Contributor& contributor : event.contributors) {
        contributors.push_back(
            {{"sensor", reportData.detection.model->sensorNames[contributor.sensor]},
             {"share", contributor.relativeContribution}});
    }
    const EventAnnotation annotation = reportData.getAnnotation(event);
    return {{"first_row", event.rows.first},
            {"last_row", event.rows.last},
            {"start", reportData.series.formatRowTime(event.rows.first)},
            {"end", reportData.series.formatRowTime(event.rows.last)},
            {"peak", event.peakScore},
            {"severity", getSeverityName(event.severity)},
            {"verdict", getDispositionName(annotation.disposition)},
            {"note", annotation.note},
            {"kind", getEventKindName(event.kind)},
            {"observed", event.observed},
            {"expected", event.expected},
            {"deviation", event.deviation},
            {"unit", reportData.getFirstSensor(event).unit},
            {"ongoing", event.isOngoing},
            {"contributors", std::move(contributors)}};
}

OrderedJson makeHeaderJson(const ReportData& reportData) {
    OrderedJson files = OrderedJson::array();
    for (const DataFile& file : reportData.files) {
        files.push_back({{"name", file.path.filename().string()},
                         {"bytes", file.byteCount},
                         {"xxh3", file.contentHash}});
    }
    return {{"format", 1},
            {"files", std::move(files)},
            {"model", reportData.detection.model->computeIdentity()},
            {"threshold", reportData.threshold},
            {"threshold_rule", formatThresholdRule(reportData.thresholdRule)},
            {"metrics", makeMetricsJson(reportData)}};
}

void appendScore(std::string& text, float score) {
    if (std::isnan(score)) text += "null";
    appendCsvNumber(text, score);
}

}  // namespace

void serialiseJson(const ReportData& reportData, AtomicFile& file, const JobControl& job) {
    const Detection& detection = reportData.detection;
    // The `events` and `scores` arrays are written in blocks to bound the memory, so a comma
    // replaces the header's closing brace.
    std::string header = dumpJson(makeHeaderJson(reportData));
    header.back() = ',';
    file.writeBytes(header + "\n\"events\":[");
    writeRows(file, std::ssize(reportData.events), job, [&](std::string& text, int64_t index) {
        text.append(index > 0 ? ",\n" : "\n");
        text += dumpJson(makeEventJson(reportData, reportData.events[index]));
    });

    file.writeBytes("],\n\"scores\":[");
    const std::vector<uint8_t> eventMask =
        makeRowMask(listAlarmRanges(detection, reportData.events), detection.getRowCount());
    writeRows(file, detection.getRowCount(), job, [&](std::string& text, int64_t row) {
        text.append(row > 0 ? ",\n" : "\n").append(R"({"row":)").append(std::to_string(row));
        text.append(R"(,"time":")").append(reportData.series.formatRowTime(row));
        appendScore(text.append(R"(","score":)"), detection.scores[row]);
        text += eventMask[row] != 0 ? R"(,"anomaly":true)" : R"(,"anomaly":false)";
        appendScore(text.append(R"(,"signature_score":)"), detection.getSignatureScores()[row]);
        appendScore(text.append(R"(,"deviation_score":)"), detection.deviationScores[row]);
        text.append(R"(,"state":")").append(getRowStateName(detection.getRowState(row)));
        text += "\"}";
    });
    file.writeBytes("]}\n");
}

}  // namespace mscred
