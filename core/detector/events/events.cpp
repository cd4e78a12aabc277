#include "core/detector/events/events.h"

#include <array>
#include <ranges>
#include <utility>

#include "core/detector/events/alarm_segmenter.h"
#include "core/detector/events/event_summary.h"
#include "core/detector/events/signature_attribution.h"

namespace mscred {
namespace {

/// Returns one EventEvidence for each deviation episode that includes a loaded row.
std::vector<EventEvidence> collectDeviationEvidence(const Detection& detection, float threshold,
                                                    const EventRules& rules) {
    if (!detection.hasDeviations()) return {};
    const StepAxis& axis = detection.getStepAxis();
    const float limit = threshold / detection.convertRatioToScore(1);
    std::vector<EventEvidence> evidence;
    for (DeviationEpisode& episode :
         findDeviationEpisodes(detection.deviations, limit, rules.mergeStepCount)) {
        RowRange rows{axis.findFirstRow(episode.steps.first),
                      std::min(axis.findFirstRow(episode.steps.end), detection.getRowCount()) - 1};
        while (rows.last >= rows.first && !detection.isScored(rows.last)) --rows.last;
        if (rows.last < rows.first) continue;
        evidence.push_back(
            {rows, std::move(episode.runs), {}, std::vector<double>(detection.getSensorCount())});
    }
    return evidence;
}

/// A signature alarm is part of a deviation if it marks the deviation's onset or its end, or if one
/// of the deviating sensors leads it.
bool explainsAlarm(const EventEvidence& evidence, const Interval<StepIndex>& alarm, int leader) {
    const StepIndex onset = evidence.deviationRuns.front().steps.first;
    StepIndex end = onset;
    for (const DeviationRun& run : evidence.deviationRuns) end = std::max(end, run.steps.end);
    if (alarm.first - end > kDeviationRadius || onset - alarm.end > kDeviationRadius) return false;
    return std::abs(alarm.first - onset) <= kSameOnsetStepCount ||
           std::abs(alarm.first - end) <= kDeviationRadius ||
           std::ranges::contains(evidence.deviationRuns, leader, &DeviationRun::sensor);
}

void addSignatureEvidence(const Detection& detection, float threshold, const EventRules& rules,
                          std::vector<EventEvidence>& evidence) {
    const StepAxis& axis = detection.getStepAxis();
    const size_t deviationCount = evidence.size();
    size_t nextDeviation = 0;
    std::vector<size_t> candidates;  // The deviations near the present alarm.
    for (const RowRange& rows : findAlarmRanges(detection.getSignatureScores(), threshold,
                                                {1, rules.mergeStepCount}, detection)) {
        const Interval<StepIndex> steps{axis.getStep(rows.first), axis.getStep(rows.last) + 1};
        while (nextDeviation < deviationCount &&
               axis.getStep(evidence[nextDeviation].rows.first) <= steps.end + kDeviationRadius)
            candidates.push_back(nextDeviation++);
        std::erase_if(candidates, [&](size_t index) {
            return axis.getStep(evidence[index].rows.last) + kSameOnsetStepCount < steps.first;
        });

        std::vector<double> increases = computeContributionIncreases(detection, rows, threshold);
        const int leader = std::ranges::max_element(increases) - increases.begin();
        EventEvidence* match = nullptr;  // The one whose onset is nearest.
        const auto measureDistance = [&](const EventEvidence& each) {
            return std::abs(each.deviationRuns.front().steps.first - steps.first);
        };
        for (const size_t index : candidates) {
            if (explainsAlarm(evidence[index], steps, leader) &&
                (match == nullptr || measureDistance(evidence[index]) < measureDistance(*match)))
                match = &evidence[index];
        }
        if (match == nullptr) {
            evidence.push_back({rows, {}, {rows}, std::move(increases)});
            continue;
        }
        match->rows = {std::min(match->rows.first, rows.first),
                       std::max(match->rows.last, rows.last)};
        match->signatureAlarms.push_back(rows);
        std::ranges::transform(match->contributionIncreases, increases,
                               match->contributionIncreases.begin(), std::plus());
    }
}

}  // namespace

std::string_view getSeverityName(Severity severity) {
    constexpr std::array<std::string_view, 3> kNames{"low", "medium", "high"};
    return kNames[std::to_underlying(severity)];
}

std::string_view getEventKindName(EventKind kind) {
    return kind == EventKind::Deviation ? "deviation" : "signature";
}

std::vector<RowRange> findAlarmRanges(std::span<const float> scores, float threshold,
                                      const EventRules& rules, const Detection& detection) {
    const StepAxis& axis = detection.getStepAxis();
    AlarmSegmenter segmenter(threshold, rules, detection.model->config.getHistoryLength());
    std::vector<RowRange> ranges;
    for (int64_t row = 0; row < std::ssize(scores); ++row) {
        if (std::isnan(scores[row]) || (scores[row] <= threshold && !segmenter.hasOpenEvent()))
            continue;
        if (const auto event = segmenter.push(row, axis.getElapsedStepCount(row), scores[row]))
            ranges.push_back(*event);
    }
    if (const auto event = segmenter.finish()) ranges.push_back(*event);
    return ranges;
}

std::vector<Event> findEvents(const Detection& detection, float threshold,
                              const EventRules& rules) {
    std::vector<EventEvidence> evidence = collectDeviationEvidence(detection, threshold, rules);
    addSignatureEvidence(detection, threshold, rules, evidence);
    std::ranges::stable_sort(evidence, {},
                             [](const EventEvidence& each) { return each.rows.first; });

    int64_t lastScoredRow = detection.getRowCount() - 1;
    while (lastScoredRow > 0 && !detection.isScored(lastScoredRow)) --lastScoredRow;
    const StepAxis& axis = detection.getStepAxis();
    std::vector<Event> events;
    for (const EventEvidence& each : evidence) {
        const int64_t length = axis.getElapsedStepCount(each.rows.last) -
                               axis.getElapsedStepCount(each.rows.first) + 1;
        if (length < rules.minStepCount) continue;
        events.push_back(summariseEvent(detection, each, threshold));
        events.back().isOngoing = each.rows.last == lastScoredRow;
    }
    return events;
}

std::vector<Event> findEvents(const Detection& detection, float threshold) {
    return findEvents(detection, threshold, detection.model->eventRules);
}

std::vector<RowRange> getEventRanges(std::span<const Event> events) {
    std::vector<RowRange> ranges;
    for (const Event& event : events) {
        if (!ranges.empty() && event.rows.first <= ranges.back().last)
            ranges.back().last = std::max(ranges.back().last, event.rows.last);
        else
            ranges.push_back(event.rows);
    }
    return ranges;
}

}  // namespace mscred
