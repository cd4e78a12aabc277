#include "core/detector/operating/settling_time.h"

#include <algorithm>
#include <cmath>

#include "core/detector/statistics.h"

namespace mscred {
namespace {

int64_t getMiddleRow(const RowRange& run) {
    return run.first + run.getRowCount() / 2;
}

/// Advances each of `settledRows` to the first row of its run at which `values` is within the
/// central 99% of the runs' second halves, widened by a tenth. A sensor that does not get there in
/// the first half has a trend, not a transient, and is ignored for that run.
void advanceSettledRows(std::span<const double> values, std::span<const RowRange> runs,
                        std::span<int64_t> settledRows) {
    std::vector<double> steadyValues;
    for (const RowRange& run : runs)
        for (int64_t row = getMiddleRow(run); row <= run.last; ++row)
            if (!std::isnan(values[row])) steadyValues.push_back(values[row]);
    if (steadyValues.empty()) return;
    const double low = selectQuantile(steadyValues, 0.005);
    const double high = selectQuantile(steadyValues, 0.995);
    const double margin = (high - low) / 10;
    for (size_t i = 0; i < runs.size(); ++i) {
        bool wasOutside = false;
        for (int64_t row = runs[i].first; row < getMiddleRow(runs[i]); ++row) {
            if (std::isnan(values[row])) continue;
            if (values[row] >= low - margin && values[row] <= high + margin) {
                if (wasOutside) settledRows[i] = std::max(settledRows[i], row);
                break;
            }
            wasOutside = true;
        }
    }
}

}  // namespace

std::vector<RowRange> selectRunningRows(std::span<const RowRange> ranges,
                                        std::span<const OperatingMode> modes) {
    if (modes.empty()) return {ranges.begin(), ranges.end()};
    std::vector<RowRange> runs;
    for (const auto [first, last] : ranges) {
        for (int64_t row = first; row <= last; ++row) {
            if (modes[row] != OperatingMode::Running) continue;
            if (runs.empty() || runs.back().last + 1 < row) runs.push_back({row, row});
            runs.back().last = row;
        }
    }
    return runs;
}

int64_t estimateSettlingStepCount(const SeriesView& series, std::span<const OperatingMode> modes,
                                  std::span<const RowRange> normalRows, Duration timeStep) {
    const std::vector<RowRange> runs = selectRunningRows(normalRows, modes);
    std::vector<int64_t> settledRows(runs.size());
    std::ranges::transform(runs, settledRows.begin(), &RowRange::first);
    for (const SensorView& sensor : series.sensors)
        advanceSettledRows(sensor.values, runs, settledRows);

    std::vector<int64_t> stepCounts;
    for (size_t i = 0; i < runs.size(); ++i) {
        const int64_t first = runs[i].first;
        if (first == 0 || modes[first - 1] != OperatingMode::Off) continue;
        stepCounts.push_back(timeStep > Duration()
                                 ? (series.times[settledRows[i]] - series.times[first]) / timeStep
                                 : settledRows[i] - first);
    }
    if (stepCounts.empty()) return kMinDefaultSettlingStepCount;
    return std::max(selectQuantile(stepCounts, 0.5), kMinDefaultSettlingStepCount);
}

}  // namespace mscred
