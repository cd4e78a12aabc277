#include "core/detector/training/outlier_exclusion.h"

#include <algorithm>
#include <format>

#include "core/base/strings.h"
#include "core/detector/statistics.h"
#include "core/timeseries/step_axis.h"

namespace mscred {
namespace {

/// The range that a sensor's normal values take repeatedly, and the wider outlier bounds.
struct RecurringRange {
    NormalRange core{-INFINITY, INFINITY};
    OutlierBounds bounds;
};

/// Whether `value` is one of those that loggers write in place of a failed reading.
bool isErrorCode(double value) {
    constexpr std::array kCodes{999.0, 999.9, 9999.0, 99999.0, 999999.0, 32767.0, 32768.0, 65535.0};
    return std::abs(value) >= kCodes[0] && std::ranges::contains(kCodes, std::abs(value));
}

/// Returns the element of rank `rank` in the order `precedes`, after omitting the quarter of
/// `values` that moves it furthest towards the centre. That quarter is 5 consecutive blocks of 20,
/// so it covers any one stretch of up to a fifth of the values, but not a mode that recurs.
double selectRecurringExtreme(std::span<const double> values, size_t rank, auto precedes) {
    constexpr size_t kBlockCount = 20;
    constexpr size_t kOmittedBlockCount = 5;
    std::array<std::vector<double>, kBlockCount> blockExtremes;
    for (size_t block = 0; block < kBlockCount; ++block) {
        const auto first = values.begin() + block * values.size() / kBlockCount;
        const auto end = values.begin() + (block + 1) * values.size() / kBlockCount;
        std::vector<double>& extremes = blockExtremes[block];
        extremes.resize(std::min<size_t>(rank + 1, end - first));
        std::partial_sort_copy(first, end, extremes.begin(), extremes.end(), precedes);
    }
    std::vector<double> candidates;
    for (size_t omitted = 0; omitted + kOmittedBlockCount <= kBlockCount; ++omitted) {
        std::vector<double> remaining;
        for (size_t block = 0; block < kBlockCount; ++block) {
            if (block < omitted || block >= omitted + kOmittedBlockCount)
                remaining.append_range(blockExtremes[block]);
        }
        std::ranges::nth_element(remaining, remaining.begin() + rank, precedes);
        candidates.push_back(remaining[rank]);
    }
    return std::ranges::max(candidates, precedes);
}

/// `values` are in the order of time. The core omits 0.2% to 5% of them at each end, so recurrent
/// spikes are within it. The bounds extend it by five times its width on each side.
RecurringRange estimateRecurringRange(std::vector<double> values, bool excludesIsolatedStretches) {
    constexpr double kMarginWidths = 5;
    constexpr size_t kMinValueCount = 20;
    if (excludesIsolatedStretches) std::erase_if(values, isErrorCode);
    if (values.size() < kMinValueCount) return {};
    const double minTailCount = excludesIsolatedStretches ? 16 : 4;
    const double tailFraction = std::clamp(minTailCount / values.size(), 0.002, 0.05);
    NormalRange core;
    if (excludesIsolatedStretches) {
        const size_t rank = tailFraction * values.size();
        core = {selectRecurringExtreme(values, rank, std::less()),
                selectRecurringExtreme(values, rank, std::greater())};
    } else {
        core = {selectQuantile(values, tailFraction), selectQuantile(values, 1 - tailFraction)};
    }
    double margin = kMarginWidths * (core.high - core.low);
    if (!(margin > 0)) {
        if (!excludesIsolatedStretches) return {};
        // Another state of a nearly constant sensor is no outlier, unless it is of another order.
        constexpr double kConstantMarginFactor = 100;
        margin = std::max(kConstantMarginFactor * std::abs(core.high), 500.0);
    }
    const OutlierBounds bounds{core.low - margin, core.high + margin};
    if (!excludesIsolatedStretches) return {core, bounds};

    // A heavy tail that recurs within the bounds is taken to continue for as far again.
    std::erase_if(values, [&](double value) { return std::isnan(bounds.maskOutlier(value)); });
    if (values.size() < kMinValueCount) return {core, bounds};
    return {
        core,
        {std::min(bounds.low, 2 * selectRecurringExtreme(values, 0, std::less()) - core.low),
         std::max(bounds.high, 2 * selectRecurringExtreme(values, 0, std::greater()) - core.high)}};
}

bool isOutside(double value, const auto& range) {
    return value < range.low || value > range.high;
}

/// Returns the maximal runs of steps within `segments` that satisfy `predicate`.
std::vector<Segment> findRuns(std::span<const Segment> segments, const auto& predicate) {
    std::vector<Segment> runs;
    for (const auto [first, end] : segments) {
        for (StepIndex step = first; step < end; ++step) {
            if (!predicate(step.getValue())) continue;
            if (step == first || runs.empty() || runs.back().end != step) runs.push_back({step});
            runs.back().end = step + 1;
        }
    }
    return runs;
}

/// Flags the steps at which two or more sensors are outliers. Each such run is extended, by up to
/// its own length on either side, while one of those sensors is outside its core range, which
/// covers the run-down and the warm-up around a shutdown.
std::vector<uint8_t> flagStretches(const StepBatch& steps, std::span<const RecurringRange> ranges,
                                   std::span<const std::vector<Segment>> outlierRuns) {
    const int minSensorCount = std::min(steps.getSensorCount(), 2);
    std::vector<uint16_t> outlierCounts(steps.steps.getLength());
    for (const std::vector<Segment>& runs : outlierRuns)
        for (const auto [first, end] : runs)
            for (StepIndex step = first; step < end; ++step) ++outlierCounts[step.getValue()];

    std::vector<uint8_t> isExcluded(outlierCounts.size());
    const auto hasManyOutliers = [&](int64_t step) {
        return outlierCounts[step] >= minSensorCount;
    };
    for (const Segment& run : findRuns(steps.segments, hasManyOutliers)) {
        const Segment& segment =
            *std::ranges::upper_bound(steps.segments, run.first, {}, &Segment::end);
        const Segment limits{std::max(run.first - run.getLength(), segment.first),
                             std::min(run.end + run.getLength(), segment.end)};
        Segment stretch = run;
        for (int sensor = 0; sensor < steps.getSensorCount(); ++sensor) {
            const auto isUnusual = [&](StepIndex step, const auto& range) {
                return isOutside(steps.columns[sensor][step.getValue()], range);
            };
            const auto& [core, bounds] = ranges[sensor];
            if (!isUnusual(run.first, bounds) && !isUnusual(run.end - 1, bounds)) continue;
            while (stretch.first > limits.first && isUnusual(stretch.first - 1, core))
                stretch.first += -1;
            while (stretch.end < limits.end && isUnusual(stretch.end, core)) ++stretch.end;
        }
        std::fill_n(&isExcluded[stretch.first.getValue()], stretch.getLength(), 1);
    }
    return isExcluded;
}

/// Returns text such as "rows 10 to 21, 400 and 3 more ranges".
std::string formatRowRanges(std::span<const Segment> runs, const StepAxis& axis) {
    constexpr size_t kMaxListedCount = 16;
    std::vector<std::string> ranges;
    for (const auto [first, end] : runs.first(std::min(runs.size(), kMaxListedCount))) {
        const int64_t firstRow = axis.findFirstRow(first);
        const int64_t lastRow = axis.findFirstRow(end) - 1;
        ranges.push_back(lastRow > firstRow ? std::format("{} to {}", firstRow, lastRow)
                                            : std::to_string(firstRow));
    }
    std::string text = (countSteps(runs) == 1 ? "row " : "rows ") + joinTexts(ranges);
    if (runs.size() > kMaxListedCount)
        text += " and " + formatCount(runs.size() - kMaxListedCount, "more range");
    return text;
}

}  // namespace

std::vector<OutlierBounds> excludeOutliers(StepBatch& steps, const Model& model,
                                           std::vector<Diagnostic>& notices, ThreadPool& pool,
                                           const JobControl& job) {
    const bool excludesStretches = model.config.training.excludesIsolatedStretches;
    const int sensorCount = steps.getSensorCount();
    std::vector<RecurringRange> ranges(sensorCount);
    std::vector<OutlierBounds> bounds(sensorCount);
    std::vector<std::vector<Segment>> outlierRuns(sensorCount);
    const auto findOutlierRuns = [&](int64_t sensor) {
        return findRuns(steps.segments, [&](int64_t step) {
            return isOutside(steps.columns[sensor][step], bounds[sensor]);
        });
    };
    pool.runTasks(sensorCount, [&](int64_t sensor, int) {
        job.throwIfCancelled();
        std::vector<double> values;
        values.reserve(countSteps(steps.segments));
        for (const Segment& segment : steps.segments) {
            values.append_range(
                steps.columns[sensor].subspan(segment.first.getValue(), segment.getLength()));
        }
        std::erase_if(values, [](double value) { return std::isnan(value); });
        ranges[sensor] = estimateRecurringRange(std::move(values), excludesStretches);
        bounds[sensor] = ranges[sensor].bounds;
        outlierRuns[sensor] = findOutlierRuns(sensor);
    });
    if (std::ranges::all_of(outlierRuns, std::ranges::empty)) return bounds;

    StepAxis axis;
    axis.appendRows(steps);
    if (excludesStretches) {
        const std::vector<uint8_t> isExcluded = flagStretches(steps, ranges, outlierRuns);
        const std::vector<Segment> stretches =
            findRuns(steps.segments, [&](int64_t step) { return isExcluded[step] != 0; });
        steps.segments =
            findRuns(steps.segments, [&](int64_t step) { return isExcluded[step] == 0; });
        if (!stretches.empty()) {
            notices.push_back(makeDiagnostic(
                "stretches-excluded",
                "Excluded from training, as sensors are far from their recurring range: {rows}.",
                {{"rows", formatRowRanges(stretches, axis)}}));
        }
    }
    std::vector<std::string> listings;
    for (int sensor = 0; sensor < sensorCount; ++sensor) {
        if (outlierRuns[sensor].empty()) continue;
        const std::vector<Segment> runs = findOutlierRuns(sensor);
        if (runs.empty()) continue;
        listings.push_back(
            std::format("{} ({})", model.sensorNames[sensor], formatRowRanges(runs, axis)));
    }
    if (!listings.empty()) {
        notices.push_back(makeDiagnostic("outliers-excluded",
                                         "Outliers were excluded from training: {sensors}.",
                                         {{"sensors", joinTexts(listings, "; ")}}));
    }
    return bounds;
}

}  // namespace mscred
