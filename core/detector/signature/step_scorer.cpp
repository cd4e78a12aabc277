#include "core/detector/signature/step_scorer.h"

#include <algorithm>
#include <numeric>

#include "core/base/host_memory.h"
#include "core/detector/signature/score_filters.h"

namespace mscred {

ScoreTable StepScorer::push(WindowErrors errors, std::span<const Segment> segments,
                            ThreadPool& pool) {
    appendErrors(std::move(errors), segments);
    if (segments_.empty()) return {};
    ScoreTable table = scoreStepsUpTo(
        std::max(bufferedSteps_.end - model_.config.getLookAhead(), segments_.back().first), pool);

    segments_.erase(segments_.begin(), segments_.end() - 1);
    const StepIndex firstNeededStep =
        std::max(nextStep_ - model_.config.scoring.smoothingRadius, bufferedSteps_.first);
    const int64_t discardedCount = firstNeededStep - bufferedSteps_.first;
    const auto discardSteps = [&](std::vector<float>& values, int64_t columnCount) {
        values = std::vector(values.begin() + discardedCount * columnCount, values.end());
    };
    discardSteps(errors_.scaleErrors, model_.config.shape.signature.scaleCount);
    discardSteps(errors_.contributions, model_.config.shape.network.sensorCount);
    bufferedSteps_.first = firstNeededStep;
    return table;
}

ScoreTable StepScorer::finish(WindowErrors errors, std::span<const Segment> segments,
                              ThreadPool& pool) {
    appendErrors(std::move(errors), segments);
    return scoreStepsUpTo(bufferedSteps_.end, pool);
}

void StepScorer::appendErrors(WindowErrors errors, std::span<const Segment> segments) {
    appendValues(errors_.scaleErrors, std::move(errors.scaleErrors));
    appendValues(errors_.contributions, std::move(errors.contributions));
    for (const Segment& segment : segments) {
        const StepIndex firstWindowEnd = getFirstWindowEnd(segment);
        const bool followsGap = segment.first > StepIndex() && !model_.config.bridgesGaps;
        if (followsGap && firstWindowEnd >= bufferedSteps_.end && firstWindowEnd < segment.end)
            extendFirstWindowBackwards(firstWindowEnd);
        if (segment.first < bufferedSteps_.end) segments_.pop_back();  // It continues that one.
        segments_.push_back(segment);
        bufferedSteps_.end = segment.end;
    }
}

/// No window ends at the steps between a gap and the end of the first window after it, but some
/// scales of that window contain them. An infinite error lets the sliding minimum take that
/// window's error there.
void StepScorer::extendFirstWindowBackwards(StepIndex firstWindowEnd) {
    const SignatureSpec& signature = model_.config.shape.signature;
    const auto getErrors = [&](StepIndex step) {
        return &errors_.scaleErrors[(step - bufferedSteps_.first) * signature.scaleCount];
    };
    if (!model_.config.scoring.usesSlidingMinimum || std::isnan(*getErrors(firstWindowEnd))) return;
    for (int lag = 1; lag < signature.getMaxScaleLength(); ++lag) {
        for (int scale = 0; scale < signature.scaleCount; ++scale)
            getErrors(firstWindowEnd - lag)[scale] =
                lag < signature.scaleLengths[scale] ? INFINITY : 0;
    }
}

ScoreTable StepScorer::scoreStepsUpTo(StepIndex endStep, ThreadPool& pool) {
    const int64_t stepCount = endStep - nextStep_;
    ScoreTable table;
    resizeWithHugePages(table.scores, stepCount, NAN);
    resizeWithHugePages(table.scaleErrors, stepCount * model_.config.shape.signature.scaleCount,
                        NAN);
    resizeWithHugePages(table.contributions, stepCount * model_.sensorNames.size(), 0.0F);

    constexpr int64_t kStepsPerTask = 4096;
    std::vector<std::pair<Segment, Interval<StepIndex>>> tasks;
    for (const Segment& segment : segments_) {
        const StepIndex end = std::min(segment.end, endStep);
        for (StepIndex step = std::max(segment.first, nextStep_); step < end; step += kStepsPerTask)
            tasks.push_back({segment, {step, std::min(step + kStepsPerTask, end)}});
    }
    pool.runTasks(std::ssize(tasks), [&](int64_t task, int) {
        scoreInterval(tasks[task].first, tasks[task].second, table);
    });
    nextStep_ = endStep;
    return table;
}

/// Scores `steps`, which lie within `segment`, and divides each score among the sensors.
void StepScorer::scoreInterval(const Segment& segment, const Interval<StepIndex>& steps,
                               ScoreTable& table) const {
    const int64_t scaleCount = model_.config.shape.signature.scaleCount;
    const int64_t sensorCount = model_.config.shape.network.sensorCount;
    const int radius = model_.config.scoring.smoothingRadius;
    const Interval<StepIndex> inputs{
        std::max(steps.first - radius, segment.first),
        std::min(steps.end + model_.config.getLookAhead(), segment.end)};
    const auto firstError =
        errors_.scaleErrors.begin() + (inputs.first - bufferedSteps_.first) * scaleCount;
    std::vector<float> scaleErrors(firstError, firstError + inputs.getLength() * scaleCount);
    std::vector<float> scores(inputs.getLength());
    scoreConsecutiveSteps(model_, scaleErrors, scores);

    // The first steps of a series would score differently if it began earlier, so they get no
    // score. Neither do those after a gap whose innovations lack their lags.
    const StepIndex firstWindowEnd = getFirstWindowEnd(segment);
    const bool followsRestart = segment.first > StepIndex() && !model_.config.bridgesGaps;
    const StepIndex firstScoredStep =
        followsRestart ? segment.first
                       : std::max(firstWindowEnd + radius, segment.first + kFilterOrder);
    for (StepIndex step = std::max(steps.first, firstScoredStep); step < steps.end; ++step) {
        const float score = scores[step - inputs.first];
        if (std::isnan(score)) continue;
        const int64_t index = step - nextStep_;
        table.scores[index] = score;
        std::copy_n(&scaleErrors[(step - inputs.first) * scaleCount], scaleCount,
                    &table.scaleErrors[index * scaleCount]);

        // The contributions are those of the latest window that the moving average reads.
        const StepIndex windowEnd = std::clamp(step + radius, firstWindowEnd, segment.end - 1);
        const float* parts =
            &errors_.contributions[(windowEnd - bufferedSteps_.first) * sensorCount];
        const float total = std::accumulate(parts, parts + sensorCount, 0.0F);
        const float factor = total > 0 ? score / total : 0;
        std::transform(parts, parts + sensorCount, &table.contributions[index * sensorCount],
                       [factor](float part) { return part * factor; });
    }
}

}  // namespace mscred
