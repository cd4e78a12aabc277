#include "core/detector/events/deviation_episodes.h"

#include <algorithm>
#include <optional>
#include <ranges>

namespace mscred {
namespace {

constexpr float kReleaseFraction = 0.7F;

std::vector<DeviationRun> findRuns(const DeviationTable& table, float limit,
                                   int64_t mergeStepCount) {
    struct SensorState {
        std::optional<StepIndex> firstStep;  ///< Since which the ratio is above the release level.
        bool hasExceededLimit = false;
        int64_t lastRunIndex = -1;
    };
    std::vector<SensorState> states(table.getSensorCount());
    std::vector<DeviationRun> runs;
    const auto closeRun = [&](int sensor, StepIndex first, StepIndex end) {
        SensorState& state = states[sensor];
        if (state.lastRunIndex >= 0) {
            Interval<StepIndex>& previous = runs[state.lastRunIndex].steps;
            if (first - previous.end <= std::max(mergeStepCount, previous.getLength() / 2)) {
                previous.end = end;
                return;
            }
        }
        state.lastRunIndex = std::ssize(runs);
        runs.push_back({sensor, {first, end}});
    };
    const StepIndex endStep(std::ssize(table.maxRatios));
    int openCount = 0;
    for (StepIndex step; step <= endStep; ++step) {
        const bool hasRatios =
            step < endStep && table.maxRatios[step.getValue()] > kReleaseFraction * limit;
        for (int sensor = 0; sensor < std::ssize(states) && (hasRatios || openCount > 0);
             ++sensor) {
            SensorState& state = states[sensor];
            const float ratio = hasRatios ? table.getRatio(step, sensor) : 0;
            if (ratio > kReleaseFraction * limit) {
                openCount += state.firstStep ? 0 : 1;
                state.firstStep = state.firstStep.value_or(step);
                state.hasExceededLimit |= ratio > limit;
            } else if (state.firstStep) {
                if (state.hasExceededLimit) closeRun(sensor, *state.firstStep, step);
                state = {.lastRunIndex = state.lastRunIndex};
                --openCount;
            }
        }
    }
    std::ranges::stable_sort(runs, {}, [](const DeviationRun& run) { return run.steps.first; });
    return runs;
}

/// A sensor that leaves its band later is another fault, unless it does so gradually while the
/// episode's first sensor is still moving away, as when one growing fault reaches further sensors.
bool belongsToEpisode(const DeviationRun& run, const DeviationEpisode& episode,
                      const DeviationTable& table, float limit) {
    const StepIndex onset = run.steps.first;
    if (onset - episode.steps.first <= kSameOnsetStepCount) return onset <= episode.steps.end;
    if (onset >= episode.steps.end) return false;
    if (episode.containsSensor(run.sensor)) return true;
    const StepIndex settledStep = std::min(onset + kSameOnsetStepCount / 2, run.steps.end - 1);
    const bool isAbrupt = table.getRatio(settledStep, run.sensor) >= 2 * limit;
    const int leader = episode.runs.front().sensor;
    const StepIndex midpoint = episode.steps.first + (onset - episode.steps.first) / 2;
    return !isAbrupt && table.getRatio(onset, leader) > 1.25F * table.getRatio(midpoint, leader);
}

}  // namespace

bool DeviationEpisode::containsSensor(int sensor) const {
    return std::ranges::contains(runs, sensor, &DeviationRun::sensor);
}

std::vector<DeviationEpisode> findDeviationEpisodes(const DeviationTable& table, float limit,
                                                    int64_t mergeStepCount) {
    std::vector<DeviationEpisode> episodes;
    std::vector<size_t> openIndices;
    for (const DeviationRun& run : findRuns(table, limit, mergeStepCount)) {
        std::erase_if(openIndices,
                      [&](size_t index) { return episodes[index].steps.end < run.steps.first; });
        const auto latestFirst = openIndices | std::views::reverse;
        const auto match = std::ranges::find_if(latestFirst, [&](size_t index) {
            return belongsToEpisode(run, episodes[index], table, limit);
        });
        if (match == latestFirst.end()) {
            openIndices.push_back(episodes.size());
            episodes.push_back({run.steps, {run}});
            continue;
        }
        DeviationEpisode& episode = episodes[*match];
        episode.steps.end = std::max(episode.steps.end, run.steps.end);
        episode.runs.push_back(run);
    }
    return episodes;
}

}  // namespace mscred
