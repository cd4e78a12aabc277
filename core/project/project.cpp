#include "core/project/project.h"

#include <algorithm>
#include <utility>

#include "core/project/column_numbering.h"

namespace mscred {
namespace {

RowTimestamp getRowTimestamp(const Series& series, int64_t row) {
    const Time clockTime = series.toClockTime(series.times[row]);
    return {clockTime, series.times[row] - series.toAxisTime(clockTime)};
}

Time convertToAxisTime(const Series& series, const RowTimestamp& timestamp) {
    const Time firstPass = series.toAxisTime(timestamp.clockTime);
    const Time repeatedPass = firstPass + timestamp.repeatOffset;
    return series.toClockTime(repeatedPass) == timestamp.clockTime ? repeatedPass : firstPass;
}

/// Whether the timestamps of a format 1 project are positions on the time axis of `series`. They
/// are not if the same files now give a different axis: the importer has then found a clock change
/// that the earlier release missed, so the stored values are clock times.
bool hasAxisTimestamps(const Project& project, const Series& series,
                       std::span<const DataFile> files) {
    if (project.format > 1) return false;
    return !haveSameContents(project.files, files) ||
           std::ranges::all_of(project.rowTimestamps, [&](const auto& entry) {
               const auto& [row, timestamp] = entry;
               return row >= 0 && row < std::ssize(series.times) &&
                      series.times[row] == timestamp.clockTime;
           });
}

}  // namespace

Project createProject(std::vector<DataFile> files, ImportOptions importOptions, ProjectState state,
                      const Series& series) {
    Project project{std::move(files), std::move(importOptions), std::move(state)};
    if (!series.hasTimes()) return project;
    const auto recordTimestamps = [&](const RowRange& rows) {
        for (const int64_t row : {rows.first, rows.last})
            project.rowTimestamps[row] = getRowTimestamp(series, row);
    };
    std::ranges::for_each(project.state.trainingRanges.normal, recordTimestamps);
    std::ranges::for_each(project.state.trainingRanges.excluded, recordTimestamps);
    std::ranges::for_each(project.state.annotations, recordTimestamps, &EventAnnotation::rows);
    return project;
}

RestoredState restoreProjectState(const Project& project, const Series& series,
                                  std::span<const DataFile> files) {
    const bool isOnAxis = hasAxisTimestamps(project, series, files);
    const auto getAxisTime = [&](int64_t row) {
        const RowTimestamp& timestamp = project.rowTimestamps.at(row);
        return isOnAxis ? timestamp.clockTime : convertToAxisTime(series, timestamp);
    };
    const auto remapRange = [&](RowRange& rows) {
        const std::vector<Time>& times = series.times;
        if (series.hasTimes() && project.rowTimestamps.contains(rows.first) &&
            project.rowTimestamps.contains(rows.last)) {
            // The ends can be reversed where the two passes through an hour have become one.
            const auto [start, end] =
                std::minmax({getAxisTime(rows.first), getAxisTime(rows.last)});
            rows = {std::ranges::lower_bound(times, start) - times.begin(),
                    std::ranges::upper_bound(times, end) - times.begin() - 1};
        }
        rows = {std::max<int64_t>(rows.first, 0), std::min(rows.last, series.getRowCount() - 1)};
    };
    const auto isEmpty = [](const RowRange& rows) { return rows.last < rows.first; };

    ProjectState state =
        project.format == 1 ? migrateColumnNumbers(project.state, series) : project.state;
    size_t droppedCount = 0;
    for (auto* ranges : {&state.trainingRanges.normal, &state.trainingRanges.excluded}) {
        std::ranges::for_each(*ranges, remapRange);
        droppedCount += std::erase_if(*ranges, isEmpty);
        for (const RowRange& rows : std::exchange(*ranges, {})) insertRange(*ranges, rows);
    }
    std::ranges::for_each(state.annotations, remapRange, &EventAnnotation::rows);
    droppedCount += std::erase_if(state.annotations, [&](const EventAnnotation& annotation) {
        return isEmpty(annotation.rows);
    });
    return {std::move(state), static_cast<int>(droppedCount)};
}

bool haveSameContents(std::span<const DataFile> left, std::span<const DataFile> right) {
    return std::ranges::equal(left, right, {}, &DataFile::contentHash, &DataFile::contentHash);
}

}  // namespace mscred
