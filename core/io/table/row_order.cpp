#include "core/io/table/row_order.h"

#include <cmath>
#include <ranges>

#include "core/base/strings.h"
#include "core/io/table/clock_changes.h"
#include "core/io/table/raw_table.h"
#include "core/timeseries/sampling_interval.h"

namespace mscred {
namespace {

void forEachColumn(Series& series, const auto& transform) {
    for (Sensor& sensor : series.sensors) transform(sensor.values);
    if (!series.labels.empty()) transform(series.labels);
    if (!series.times.empty()) transform(series.times);
}

void selectRows(Series& series, const std::vector<int64_t>& rows) {
    forEachColumn(series, [&](auto& column) {
        std::remove_reference_t<decltype(column)> selected(rows.size());
        for (size_t i = 0; i < rows.size(); ++i) selected[i] = column[rows[i]];
        column = std::move(selected);
    });
}

void dropRowsWithoutTime(Series& series) {
    if (!std::ranges::contains(series.times, kNoTime)) return;
    std::vector<int64_t> rows;
    for (int64_t row = 0; row < series.getRowCount(); ++row) {
        if (series.times[row] != kNoTime) rows.push_back(row);
    }
    selectRows(series, rows);
}

bool isNewestFirst(const std::vector<Time>& times) {
    int64_t netDecreaseCount = 0;
    for (size_t row = 1; row < times.size(); ++row) {
        if (times[row] != times[row - 1]) netDecreaseCount += times[row] < times[row - 1] ? 1 : -1;
    }
    return netDecreaseCount > 0;
}

/// A range [first, end) of rows with equal times.
struct DuplicateRange {
    int64_t first = 0;
    int64_t end = 0;
};

std::vector<DuplicateRange> findDuplicateRanges(const std::vector<Time>& times) {
    std::vector<DuplicateRange> duplicateRanges;
    for (int64_t row = 1; row < std::ssize(times); ++row) {
        if (times[row] != times[row - 1]) continue;
        if (duplicateRanges.empty() || duplicateRanges.back().end != row)
            duplicateRanges.push_back({row - 1});
        duplicateRanges.back().end = row + 1;
    }
    return duplicateRanges;
}

bool hasConflictingValues(const Series& series, DuplicateRange rows) {
    return std::ranges::any_of(series.sensors, [&](const Sensor& sensor) {
        double previousValue = kMissingCell;
        for (int64_t row = rows.first; row < rows.end; ++row) {
            const double value = sensor.values[row];
            if (value < previousValue || value > previousValue) return true;
            if (!std::isnan(value)) previousValue = value;
        }
        return false;
    });
}

double mergeValues(std::span<const double> values, std::string_view duplicatePolicy) {
    double result = kMissingCell;
    int64_t observedCount = 0;
    for (const double value : values) {
        if (std::isnan(value)) continue;
        if (++observedCount > 1 && duplicatePolicy == "mean") {
            result += value / observedCount - result / observedCount;
        } else if (observedCount == 1 || duplicatePolicy != "first") {
            result = value;
        }
    }
    return result;
}

/// Spaces the rows of each range evenly up to the next time, for timestamps whose seconds or
/// fractional seconds were truncated.
void distributeDuplicateTimes(Series& series, const std::vector<DuplicateRange>& duplicateRanges) {
    std::vector<Time> distinctTimes;
    std::ranges::unique_copy(series.times, std::back_inserter(distinctTimes));
    const Duration resolution =
        distinctTimes.size() > 1 ? estimateSamplingInterval(distinctTimes) : 1s;
    const DuplicateRange& middleRange = duplicateRanges[duplicateRanges.size() / 2];
    for (const auto& [first, end] : duplicateRanges) {
        const Time time = series.times[first];
        // The start or end of the file may truncate a range.
        const bool isBoundaryRange = first == 0 || end == series.getRowCount();
        const int64_t slotCount =
            std::max(end - first, isBoundaryRange ? middleRange.end - middleRange.first : 0);
        const Duration availableDuration = std::min(
            resolution, (end < series.getRowCount() ? series.times[end] : kMaxTime + 24h) - time);
        if (availableDuration < slotCount * 1ns) {
            throwInvalidOptionValue("duplicates",
                                    "The duplicate rows cannot be spaced evenly, because the "
                                    "interval to the next time is too short for their number.");
        }
        const int64_t firstSlotIndex = first == 0 ? slotCount - end : 0;
        for (int64_t row = first; row < end; ++row)
            series.times[row] =
                time + availableDuration / slotCount * (firstSlotIndex + row - first);
    }
    series.notices.push_back(makeDiagnostic(
        "duplicates-spread", "The rows of {times} were spaced evenly up to the next time.",
        {{"times", formatCount(std::ssize(duplicateRanges), "duplicate time")}}));
}

void mergeDuplicateRows(Series& series, const std::vector<DuplicateRange>& duplicateRanges,
                        const std::string& duplicatePolicy) {
    int64_t duplicateRowCount = 0;
    int64_t conflictingRowCount = 0;
    std::string firstConflictTime;
    for (const DuplicateRange& rows : duplicateRanges) {
        duplicateRowCount += rows.end - rows.first - 1;
        if (!hasConflictingValues(series, rows)) continue;
        if (conflictingRowCount == 0) firstConflictTime = series.formatRowTime(rows.first);
        conflictingRowCount += rows.end - rows.first - 1;
    }
    if (duplicatePolicy.empty() && conflictingRowCount >= 10 &&
        5 * conflictingRowCount > series.getRowCount()) {
        throwAmbiguousInput(
            makeDiagnostic("ambiguous-duplicates",
                           "{count} of {rows} repeat an earlier time with different values, first "
                           "at {time}. The times may have been saved without their seconds, or the "
                           "rows may come from several machines.",
                           {{"count", conflictingRowCount},
                            {"rows", formatCount(series.getRowCount(), "row")},
                            {"time", firstConflictTime}}),
            "duplicates",
            {{"spread", "keep all, evenly spaced"},
             {"mean", "average them"},
             {"last", "keep the last"},
             {"first", "keep the first"}});
    }

    for (const auto& [first, end] : duplicateRanges) {
        for (Sensor& sensor : series.sensors) {
            sensor.values[first] =
                mergeValues(std::span(sensor.values).subspan(first, end - first), duplicatePolicy);
        }
        if (!series.labels.empty())
            series.labels[first] =
                *std::max_element(&series.labels[first], series.labels.data() + end);
    }
    std::vector<int64_t> rows;
    for (int64_t row = 0; row < series.getRowCount(); ++row) {
        if (row == 0 || series.times[row] != series.times[row - 1]) rows.push_back(row);
    }
    selectRows(series, rows);

    series.duplicateRowCount += duplicateRowCount;
    if (duplicateRowCount > conflictingRowCount) {
        series.notices.push_back(makeDiagnostic(
            "duplicates-merged",
            "Merged {rows} into earlier rows with the same time and no conflicting values.",
            {{"rows", formatCount(duplicateRowCount - conflictingRowCount, "duplicate row")}}));
    }
    if (conflictingRowCount > 0) {
        series.notices.push_back(makeDiagnostic(
            "duplicates-conflict",
            "{rows} had conflicting values, first at {time}; the {policy} value is used.",
            {{"rows", formatCount(conflictingRowCount, "duplicate row")},
             {"time", firstConflictTime},
             {"policy", duplicatePolicy.empty() ? "last" : duplicatePolicy}}));
    }
}

}  // namespace

void orderRows(Series& series, const ImportOptions& options) {
    dropRowsWithoutTime(series);
    const bool isReversed =
        options.rowOrder.empty() ? isNewestFirst(series.times) : options.rowOrder == "newest-first";
    series.resolvedOptions.rowOrder = isReversed ? "newest-first" : "oldest-first";
    if (isReversed) {
        forEachColumn(series, [](auto& column) { std::ranges::reverse(column); });
        series.notices.push_back(
            {"rows-reversed", "The rows were in newest-first order and were reversed."});
    }
    if (options.clockChanges != "none") resolveRepeatedDstHours(series);
    sortAndMergeRows(series, options);
}

void sortAndMergeRows(Series& series, const ImportOptions& options) {
    const auto firstUnsorted = std::ranges::is_sorted_until(series.times);
    if (firstUnsorted != series.times.end()) {
        series.notices.push_back(makeDiagnostic(
            "rows-sorted", "Rows were out of order, first at {time}, and were sorted by time.",
            {{"time", series.formatRowTime(firstUnsorted - series.times.begin())}}));
        std::vector<int64_t> rows(std::from_range,
                                  std::views::iota(int64_t{0}, series.getRowCount()));
        std::ranges::stable_sort(rows, {}, [&](int64_t row) { return series.times[row]; });
        selectRows(series, rows);
    }
    const std::vector<DuplicateRange> duplicateRanges = findDuplicateRanges(series.times);
    if (duplicateRanges.empty()) return;
    if (options.duplicates == "spread") {
        distributeDuplicateTimes(series, duplicateRanges);
    } else {
        mergeDuplicateRows(series, duplicateRanges, options.duplicates);
    }
}

}  // namespace mscred
