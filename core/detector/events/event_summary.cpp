#include "core/detector/events/event_summary.h"

#include <utility>

#include "core/detector/statistics.h"

namespace mscred {
namespace {

Severity classifyByLongestScale(const Detection& detection, const RowRange& rows, float threshold) {
    int longestAlarmScale = 0;
    for (int64_t row = rows.first; row <= rows.last; ++row) {
        const std::span<const float> errors = detection.getScaleErrors(row);
        for (int scale = longestAlarmScale + 1; scale < detection.getScaleCount(); ++scale)
            if (errors[scale] > threshold) longestAlarmScale = scale;
    }
    if (longestAlarmScale == 0) return Severity::Low;
    return longestAlarmScale + 1 == detection.getScaleCount() ? Severity::High : Severity::Medium;
}

Severity classifyByMagnitude(double magnitude) {
    constexpr double kMediumMagnitude = 60;
    constexpr double kHighMagnitude = 600;
    return magnitude >= kHighMagnitude     ? Severity::High
           : magnitude >= kMediumMagnitude ? Severity::Medium
                                           : Severity::Low;
}

/// Returns the evidence's score on each of its rows, or 0, and adds each run's scores to `weights`.
std::vector<float> collectScores(const Detection& detection, const EventEvidence& evidence,
                                 std::vector<double>& weights) {
    std::vector<float> scores(evidence.rows.getRowCount());
    for (const RowRange& alarm : evidence.signatureAlarms) {
        for (int64_t row = alarm.first; row <= alarm.last; ++row)
            scores[row - evidence.rows.first] =
                std::fmax(detection.getSignatureScores()[row], 0.0F);
    }
    const StepAxis& axis = detection.getStepAxis();
    for (const auto& [sensor, steps] : evidence.deviationRuns) {
        for (StepIndex step = steps.first; step < steps.end; ++step) {
            const float score =
                detection.convertRatioToScore(detection.deviations.getRatio(step, sensor));
            weights[sensor] += score;
            const int64_t row = axis.findFirstRow(step);
            if (row > evidence.rows.last || axis.getStep(row) != step) continue;  // A filled step.
            scores[row - evidence.rows.first] = std::max(scores[row - evidence.rows.first], score);
        }
    }
    return scores;
}

std::vector<Contributor> rankContributors(const EventEvidence& evidence,
                                          const std::vector<double>& weights) {
    // Onsets within the resolution of the running median are ties, which the weights decide.
    std::vector<int64_t> onsetRanks(weights.size(), INT64_MAX);
    for (const auto& [sensor, steps] : evidence.deviationRuns) {
        const int64_t delay = steps.first - evidence.deviationRuns.front().steps.first;
        onsetRanks[sensor] = std::min(onsetRanks[sensor], delay / kDeviationRadius);
    }
    double totalWeight = 0;
    for (const double weight : weights) totalWeight += std::max(weight, 0.0);
    std::vector<Contributor> contributors(weights.size());
    for (int sensor = 0; sensor < std::ssize(weights); ++sensor) {
        const double fraction =
            totalWeight > 0 ? std::max(weights[sensor], 0.0) / totalWeight : 1.0 / weights.size();
        contributors[sensor] = {sensor, static_cast<float>(fraction)};
    }
    std::ranges::stable_sort(contributors, {}, [&](const Contributor& contributor) {
        return std::pair(onsetRanks[contributor.sensor], -weights[contributor.sensor]);
    });
    return contributors;
}

void measureDeviation(const Detection& detection, Event& event) {
    const int sensor = event.contributors.front().sensor;
    const DeviationTable& table = detection.deviations;
    const StepAxis& axis = detection.getStepAxis();
    std::vector<float> values;
    std::vector<float> residuals;
    for (StepIndex step = axis.getStep(event.rows.first); step <= axis.getStep(event.rows.last);
         ++step) {
        const size_t cell = table.getCellIndex(step, sensor);
        if (std::isnan(table.observed[cell])) continue;
        values.push_back(table.observed[cell]);
        residuals.push_back(table.observed[cell] - table.expected[cell]);
    }
    if (values.empty()) return;
    const UnitConversion& toDataUnit = detection.standardisedToDataUnits[sensor];
    event.observed = toDataUnit.convertValue(selectQuantile(values, 0.5));
    event.deviation = toDataUnit.factor * selectQuantile(residuals, 0.5);
    event.expected = event.observed - event.deviation;
}

}  // namespace

Event summariseEvent(const Detection& detection, const EventEvidence& evidence, float threshold) {
    std::vector<double> weights = evidence.contributionIncreases;
    const std::vector<float> scores = collectScores(detection, evidence, weights);
    const auto peak = std::ranges::max_element(scores);
    Event event{
        .rows = evidence.rows,
        .peakRow = evidence.rows.first + (peak - scores.begin()),
        .peakScore = *peak,
        .contributors = rankContributors(evidence, weights),
        .kind = evidence.deviationRuns.empty() ? EventKind::Signature : EventKind::Deviation};
    StepIndex previousStep = kNoStep;
    for (int64_t row = event.rows.first; row <= event.rows.last; ++row) {
        const StepIndex step = detection.getStepAxis().getStep(row);
        if (std::exchange(previousStep, step) != step)
            event.magnitude +=
                std::sqrt(scores[row - event.rows.first] / std::max(threshold, 1e-6F));
    }
    const bool usesMagnitude =
        detection.model->config.scoring.severityRule == ScoringConfig::SeverityRule::Magnitude;
    event.severity = usesMagnitude ? classifyByMagnitude(event.magnitude)
                                   : classifyByLongestScale(detection, event.rows, threshold);
    if (detection.hasDeviations()) measureDeviation(detection, event);
    return event;
}

}  // namespace mscred
