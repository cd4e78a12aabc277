#include "core/workflows/detection_summary.h"

#include <format>
#include <ranges>

#include "core/report/text_formatting.h"

namespace mscred {
namespace {

constexpr size_t kMaxSummaryEventCount = 20;
constexpr size_t kMaxSummarySensorCount = 3;

std::string describeEvent(const ReportData& reportData, const Event& event) {
    std::vector<std::string> contributorTexts;
    for (const auto [sensor, relativeContribution] :
         event.contributors | std::views::take(kMaxSummarySensorCount)) {
        contributorTexts.push_back(std::format("{} {}",
                                               reportData.detection.model->sensorNames[sensor],
                                               formatPercentage(relativeContribution)));
    }
    const std::string details = describeEventState(event, reportData.getFirstSensor(event));
    return std::format("{}  {:>10}  {:<6}  peak {:<7} {}{}",
                       reportData.series.formatRowTime(event.rows.first),
                       formatCount(event.rows.getRowCount(), "row"),
                       getSeverityName(event.severity), formatCompactNumber(event.peakScore),
                       joinTexts(contributorTexts), details.empty() ? "" : "\n      " + details);
}

std::string describeMetrics(const DetectionMetrics& metrics, double averagePrecision) {
    std::string text = "\nAgainst the labels, on rows outside the training ranges:";
    for (const auto& [label, value] : listMetricValues(metrics, averagePrecision))
        text += std::format("\n  {:<22} {}", label, value);
    return text;
}

}  // namespace

std::string describeDetection(const ReportData& reportData) {
    const Detection& detection = reportData.detection;
    const std::vector<Event>& events = reportData.events;
    const std::string backendText =
        detection.backendName.empty() ? "" : " with " + detection.backendName;
    std::string text = std::format(
        "Scored {}: {} above the threshold of {}.", describeScoredRows(detection) + backendText,
        formatCount(std::ssize(events), "event"), formatCompactNumber(reportData.threshold));
    for (const Event& event : events | std::views::take(kMaxSummaryEventCount))
        text += "\n  " + describeEvent(reportData, event);
    if (events.size() > kMaxSummaryEventCount)
        text += std::format("\n  and {} more", events.size() - kMaxSummaryEventCount);
    if (reportData.metrics) {
        text += describeMetrics(
            *reportData.metrics,
            computeLabelAveragePrecision(reportData.series, detection, detection.scores));
    }
    return text;
}

std::string describePcaComparison(const PcaComparison& comparison) {
    std::string text = std::format("PCA with {}, by T-squared or Q: {}.",
                                   formatCount(comparison.statistics.componentCount, "component"),
                                   formatCount(std::ssize(comparison.alarmRanges), "event"));
    if (comparison.metrics)
        text += describeMetrics(*comparison.metrics, comparison.averagePrecision);
    return text;
}

}  // namespace mscred
