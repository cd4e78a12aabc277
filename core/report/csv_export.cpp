#include <format>
#include <ranges>

#include "core/base/strings.h"
#include "core/io/export.h"
#include "core/io/row_writer.h"
#include "core/report/exports.h"

namespace mscred {
namespace {

/// Writes `header`, and for each row its index, its time and what appendValues(text, row) appends.
/// It avoids std::format, which would be the largest cost for a table of millions of rows.
void writeRowTable(const Series& series, std::string_view header, AtomicFile& file,
                   const JobControl& job, const auto& appendValues) {
    file.writeBytes(std::string(header) + '\n');
    writeRows(file, series.getRowCount(), job, [&](std::string& text, int64_t row) {
        text.append(std::to_string(row)).push_back(',');
        text.append(series.formatRowTime(row)).push_back(',');
        appendValues(text, row);
        text.push_back('\n');
    });
}

/// The detector computes in single precision relative to a sensor's normal range, so further digits
/// than these would be rounding errors.
int countSignificantDigits(const NormalRange& range) {
    const double length = range.high - range.low;
    const double magnitude = std::max({std::abs(range.low), std::abs(range.high), length});
    return length > 0 ? std::min(6 + static_cast<int>(std::log10(magnitude / length)), 15) : 9;
}

/// Appends nothing for NaN.
void appendMeasurement(std::string& text, double value, int digitCount) {
    if (std::isnan(value)) return;
    char buffer[32];
    text.append(
        buffer,
        std::to_chars(buffer, std::end(buffer), value, std::chars_format::general, digitCount).ptr);
}

}  // namespace

void serialiseScoresCsv(const ReportData& reportData, AtomicFile& file, const JobControl& job) {
    const Detection& detection = reportData.detection;
    const std::vector<uint8_t> eventMask =
        makeRowMask(listAlarmRanges(detection, reportData.events), detection.getRowCount());
    std::string thresholdField = ",";
    appendCsvNumber(thresholdField, reportData.threshold);
    writeRowTable(reportData.series, kScoresCsvHeader, file, job,
                  [&](std::string& text, int64_t row) {
                      appendCsvNumber(text, detection.scores[row]);
                      text.append(thresholdField).append(eventMask[row] != 0 ? ",1," : ",0,");
                      appendCsvNumber(text, detection.getSignatureScores()[row]);
                      text.push_back(',');
                      appendCsvNumber(text, detection.deviationScores[row]);
                      text.push_back(',');
                      text.append(getRowStateName(detection.getRowState(row)));
                  });
}

void serialiseExpectedCsv(const ReportData& reportData, AtomicFile& file, const JobControl& job) {
    const Detection& detection = reportData.detection;
    const std::vector digitCounts(
        std::from_range, std::views::transform(detection.normalRanges, countSignificantDigits));
    std::vector<std::string> fields;
    for (const std::string_view suffix : {std::string_view(), kBandSuffix})
        for (const std::string& name : detection.model->sensorNames)
            fields.push_back(formatCsvField(name + std::string(suffix)));
    writeRowTable(reportData.series, std::string(kExpectedCsvPrologue) + joinTexts(fields, ","),
                  file, job, [&](std::string& text, int64_t row) {
                      for (int sensor = 0; sensor < detection.getSensorCount(); ++sensor) {
                          appendMeasurement(text, detection.getExpectedValue(row, sensor),
                                            digitCounts[sensor]);
                          text.push_back(',');
                      }
                      for (int sensor = 0; sensor < detection.getSensorCount(); ++sensor) {
                          appendMeasurement(text, detection.getNormalBand(row, sensor),
                                            digitCounts[sensor]);
                          text.push_back(',');
                      }
                      text.pop_back();
                  });
}

void serialiseTermsCsv(const ReportData& reportData, AtomicFile& file, const JobControl& job) {
    const Detection& detection = reportData.detection;
    if (detection.distanceScores.size() != detection.scores.size())
        throw std::invalid_argument("The detection was made without separatesTerms");
    writeRowTable(reportData.series, kTermsCsvHeader, file, job,
                  [&](std::string& text, int64_t row) {
                      appendCsvNumber(text, detection.distanceScores[row]);
                      text.push_back(',');
                      appendCsvNumber(text, detection.residualScores[row]);
                  });
}

void serialiseEventsCsv(const ReportData& reportData, AtomicFile& file, const JobControl& job) {
    const auto getSensorName = [&](const Contributor& contributor) -> const std::string& {
        return reportData.detection.model->sensorNames[contributor.sensor];
    };
    const auto formatContribution = [](const Contributor& contributor) {
        return std::format("{:.3f}", contributor.relativeContribution);
    };
    file.writeBytes(std::string(kEventsCsvHeader) + '\n');
    writeRows(file, std::ssize(reportData.events), job, [&](std::string& text, int64_t index) {
        const Event& event = reportData.events[index];
        const EventAnnotation annotation = reportData.getAnnotation(event);
        text += std::format("{},{},{},{},", event.rows.first, event.rows.last,
                            reportData.series.formatRowTime(event.rows.first),
                            reportData.series.formatRowTime(event.rows.last));
        appendCsvNumber(text, event.peakScore);
        text += std::format(
            ",{},{},{},{},{},{},", getSeverityName(event.severity),
            formatCsvField(
                joinTexts(std::views::transform(event.contributors, getSensorName), "|")),
            joinTexts(std::views::transform(event.contributors, formatContribution), "|"),
            getDispositionName(annotation.disposition), formatCsvField(annotation.note),
            getEventKindName(event.kind));
        const int digitCount = countSignificantDigits(
            reportData.detection.normalRanges[event.contributors.front().sensor]);
        for (const double value : {event.observed, event.expected, event.deviation}) {
            appendMeasurement(text, value, digitCount);
            text.push_back(',');
        }
        text += formatCsvField(reportData.getFirstSensor(event).unit);
        text += event.isOngoing ? ",1\n" : ",0\n";
    });
}

}  // namespace mscred
