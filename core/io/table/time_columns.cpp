#include "core/io/table/time_columns.h"

#include <cmath>

#include "core/base/strings.h"
#include "core/io/table/sensor_values.h"

namespace mscred {
namespace {

using ColumnKind = RawColumn::Kind;

bool hasDates(const RawColumn& column) {
    return column.kind == ColumnKind::Timestamps && column.firstTimestamp &&
           column.dates[column.firstTimestamp->row].notation != DateFields::Absent;
}

/// Returns whether `column` has dates without times of day, as text or as numbers such as 45462 and
/// 20240619.
bool isDateOnlyColumn(const RawColumn& column) {
    if (column.kind != ColumnKind::Cells) return hasDates(column) && !column.hasTimeOfDay;
    return std::ranges::any_of(column.cells, [](double cell) { return cell > 29'000; }) &&
           std::ranges::none_of(column.cells, [](double cell) {
               return cell > std::floor(cell) || cell < 29'000 || cell > 3e7;
           });
}

/// Returns whether `column` has a spreadsheet's numeric times of day, which lie in [0, 1].
bool isDayFractionColumn(const RawColumn& column) {
    return std::ranges::any_of(column.cells, [](double cell) { return cell > 0 && cell < 1; }) &&
           std::ranges::none_of(column.cells, [](double cell) { return cell < 0 || cell > 1; });
}

/// Returns whether the values vary, and at most `maxReversalFraction` of their non-zero differences
/// have the minority sign.
bool isMostlyMonotonic(const RawColumn& column, double maxReversalFraction) {
    const DifferenceStatistics statistics = computeDifferenceStatistics(column.cells);
    const auto changeCount =
        static_cast<double>(statistics.increaseCount + statistics.decreaseCount);
    return changeCount > 0 &&
           static_cast<double>(std::min(statistics.increaseCount, statistics.decreaseCount)) <=
               maxReversalFraction * changeCount;
}

/// Appends the spans of `times` that `runs` covers. A span also ends at a jump of over a day, so
/// that none encloses rows with another offset when the file is not sorted by time.
void appendUtcOffsetSpans(std::span<const RawColumn::OffsetRun> runs, std::span<const Time> times,
                          std::vector<UtcOffsetSpan>& spans) {
    for (size_t index = 0; index < runs.size(); ++index) {
        const int64_t endRow =
            index + 1 < runs.size() ? runs[index + 1].firstRow : std::ssize(times);
        Time previous = kNoTime;
        for (int64_t row = runs[index].firstRow; row < endRow; ++row) {
            const Time time = times[row];
            if (time == kNoTime) continue;
            if (previous == kNoTime || std::chrono::abs(time - previous) > 24h)
                spans.push_back({time, time, runs[index].offset});
            spans.back().first = std::min(spans.back().first, time);
            spans.back().last = std::max(spans.back().last, time);
            previous = time;
        }
    }
}

class TimeColumnDetector {
public:
    TimeColumnDetector(RawTable& table, ColumnRoles& roles, const ImportOptions& options)
        : table_(table), columns_(table.columns), roles_(roles), options_(options) {}

    std::vector<TimeColumn> extractColumns() {
        std::vector<TimeColumn> timeColumns;
        if (options_.timeColumn == "none") {
            timeColumns.emplace_back();
        } else if (!options_.timeColumn.empty()) {
            timeColumns.push_back(readRequestedColumn());
        } else if (const std::optional<int> column = findTimeColumn()) {
            for (const int timeColumnIndex : findPerSensorTimeColumns(*column))
                timeColumns.push_back(
                    readTimeColumn(timeColumnIndex, findTimeOfDayColumn(timeColumnIndex)));
        } else {
            timeColumns.push_back(readCalendarFieldColumns());
        }
        for (int column = 0; column < roles_.getColumnCount(); ++column) {
            const bool isUnusedTimeColumn =
                columns_[column].kind != ColumnKind::Cells
                    ? !roles_.hasRole(column)
                    : roles_.isAssignable(column) && isNumericTime(column);
            if (isUnusedTimeColumn)
                roles_.excludeColumn(column,
                                     "because it contains times but is not the time column");
        }
        table_.resolvedOptions.timeColumn =
            usedColumnNames_.empty() || timeColumns.front().kind == TimeKind::None
                ? "none"
                : joinList(usedColumnNames_);
        return timeColumns;
    }

private:
    bool isNumericTime(int column) const {
        return roles_.getNameHint(column) == ColumnNameHint::Time &&
               isMostlyMonotonic(columns_[column], 0.1);
    }

    /// Returns whether a first column without a recognised name is a time, based on the magnitude,
    /// monotonicity and even spacing of its values.
    bool resemblesTimeAxis(const RawColumn& column) const {
        const DifferenceStatistics statistics = computeDifferenceStatistics(column.cells);
        const double firstMagnitude = std::abs(column.cells.front());
        const bool isUnixTimeRange = (firstMagnitude > 9e8 && firstMagnitude < 2.5e9) ||
                                     (firstMagnitude > 9e11 && firstMagnitude < 2.5e12);
        if (isUnixTimeRange && !column.hasName) return isMostlyMonotonic(column, 0.01);
        const std::string name = normaliseKeyword(column.name);
        const auto nameContains = [&](std::string_view word) { return name.contains(word); };
        const bool hasTimeLikeName = std::ranges::any_of(
            std::initializer_list<std::string_view>{"time", "zeit", "date", "stamp", "hour",
                                                    "minute", "second"},
            nameContains);
        const bool isSerialDate = firstMagnitude > 36'000 && firstMagnitude < 55'000 &&
                                  std::abs(statistics.medianDifference) < 0.1 && !column.hasName;
        const bool isStrictlyMonotonic =
            std::max(statistics.increaseCount, statistics.decreaseCount) >=
            0.99 * (column.getRowCount() - 1);
        if ((hasTimeLikeName || isSerialDate) && isStrictlyMonotonic && column.getRowCount() >= 10)
            return true;
        const bool isEvenlySpaced =
            column.getRowCount() >= 20 &&
            statistics.uniformDifferenceCount >= 0.95 * (column.getRowCount() - 1);
        return isEvenlySpaced &&
               (isUnixTimeRange || (!column.hasName && std::abs(statistics.medianDifference) != 1));
    }

    std::optional<int> findTimeColumn() const {
        const auto findFirstColumn = [&](const auto& predicate) -> std::optional<int> {
            for (int column = 0; column < roles_.getColumnCount(); ++column) {
                if (roles_.isAssignable(column) && predicate(column)) return column;
            }
            return {};
        };
        const auto hasCalendarDates = [&](int i) {
            return hasDates(columns_[i]) || columns_[i].kind == ColumnKind::DecodedTimes;
        };
        if (const auto column = findFirstColumn([&](int i) {
                return hasCalendarDates(i) && roles_.getNameHint(i) == ColumnNameHint::Time;
            })) {
            // Prefer an adjacent column with UTC offsets to local times without them.
            return findFirstColumn([&](int i) {
                       return hasCalendarDates(i) && std::abs(i - *column) <= 1 &&
                              columns_[i].hasUtcOffset;
                   })
                .value_or(*column);
        }
        if (const auto column =
                findFirstColumn([&](int i) { return hasCalendarDates(i) && i < 2; }))
            return column;
        if (const auto column = findFirstColumn([&](int i) {
                return roles_.getNameHint(i) == ColumnNameHint::Time && findTimeOfDayColumn(i);
            }))
            return column;
        if (const auto column = findFirstColumn([&](int i) { return isNumericTime(i); }))
            return column;
        if (const auto column = findFirstColumn(hasCalendarDates)) return column;
        if (const auto column =
                findFirstColumn([&](int i) { return columns_[i].kind == ColumnKind::Timestamps; }))
            return column;
        if (const auto column = findFirstColumn([&](int i) {
                const bool hasPossibleTimeName =
                    roles_.getNameHint(i) == ColumnNameHint::PossibleTime && i < 2;
                return hasPossibleTimeName ? isMostlyMonotonic(columns_[i], 0)
                                           : i == 0 && roles_.getColumnCount() > 1 &&
                                                 resemblesTimeAxis(columns_[i]);
            })) {
            return column;
        }
        // A column with a time name is never imported as a sensor, whatever it contains.
        return findFirstColumn([&](int i) {
            return roles_.getNameHint(i) == ColumnNameHint::Time &&
                   (i == 0 || (!isNumericColumn(columns_[i]) && !columns_[i].tokens.empty()));
        });
    }

    /// Returns all time columns of the layout time, value, time, value, ..., in which historians
    /// export tags with different timestamps. Returns only `firstColumn` for any other layout.
    std::vector<int> findPerSensorTimeColumns(int firstColumn) const {
        std::vector<int> timeColumnIndices;
        for (int column = firstColumn; column < roles_.getColumnCount(); ++column) {
            const bool isTimeColumn =
                hasDates(columns_[firstColumn])
                    ? hasDates(columns_[column]) && columns_[column].hasTimeOfDay
                    : isNumericTime(column);
            if (roles_.isAssignable(column) && isTimeColumn) timeColumnIndices.push_back(column);
        }
        if (firstColumn > 1 || timeColumnIndices.size() < 2 ||
            timeColumnIndices[0] != firstColumn ||
            timeColumnIndices.back() + 1 == roles_.getColumnCount())
            return {firstColumn};
        const int columnStride = timeColumnIndices[1] - firstColumn;
        for (size_t i = 1; i < timeColumnIndices.size(); ++i) {
            if (timeColumnIndices[i] - timeColumnIndices[i - 1] != columnStride)
                return {firstColumn};
        }
        const int trailingColumnCount = roles_.getColumnCount() - timeColumnIndices.back();
        return columnStride > 1 && std::abs(trailingColumnCount - columnStride) <= 1
                   ? timeColumnIndices
                   : std::vector{firstColumn};
    }

    /// Returns the time-of-day column nearest to the date-only column `dateColumn`.
    std::optional<int> findTimeOfDayColumn(int dateColumn) const {
        if (!isDateOnlyColumn(columns_[dateColumn])) return {};
        std::optional<int> nearestColumn;
        for (int column = 0; column < roles_.getColumnCount(); ++column) {
            const RawColumn& timeOfDayColumn = columns_[column];
            const bool isCandidate = column != dateColumn && roles_.isAssignable(column) &&
                                     (timeOfDayColumn.hasTimeOfDay ||
                                      (roles_.getNameHint(column) == ColumnNameHint::Time &&
                                       isDayFractionColumn(timeOfDayColumn)));
            if (isCandidate && (!nearestColumn || std::abs(column - dateColumn) <=
                                                      std::abs(*nearestColumn - dateColumn)))
                nearestColumn = column;
        }
        return nearestColumn;
    }

    TimeColumn readRequestedColumn() {
        const bool isSingleName =
            std::ranges::contains(columns_, options_.timeColumn, &RawColumn::name);
        const std::vector<std::string> names =
            isSingleName ? std::vector{options_.timeColumn} : splitList(options_.timeColumn);
        if (names.empty() || names.size() > 2)
            throwInvalidOptionValue("time-column",
                                    "The time column must be one column, or two as DATE,TIME.");
        const int column = roles_.requireColumn(names[0], "time-column");
        if (names.size() == 1) return readTimeColumn(column, {});
        const int timeOfDayColumn = roles_.requireColumn(names[1], "time-column");
        const bool hasTimesOfDay = columns_[timeOfDayColumn].kind == ColumnKind::Timestamps ||
                                   isDayFractionColumn(columns_[timeOfDayColumn]);
        if (!isDateOnlyColumn(columns_[column]) || !hasTimesOfDay || timeOfDayColumn == column) {
            throwInvalidOptionValue(
                "time-column",
                "Two time columns must be a column of dates followed by a column of times of day.");
        }
        return readTimeColumn(column, timeOfDayColumn);
    }

    void assignTimeRole(int column) {
        roles_.assignRole(column, SourceColumn::Role::Time);
        usedColumnNames_.push_back(columns_[column].name);
    }

    TimeColumn readTimeColumn(int index, std::optional<int> timeOfDayColumn) {
        if (timeOfDayColumn && hasDates(columns_[*timeOfDayColumn]))
            index = *std::exchange(timeOfDayColumn, std::nullopt);
        RawColumn& column = columns_[index];
        assignTimeRole(index);
        if (timeOfDayColumn) assignTimeRole(*timeOfDayColumn);
        TimeColumn result;
        if (column.kind == ColumnKind::DecodedTimes) {
            result = {column.timeKind, std::move(column.times)};
        } else if (column.kind == ColumnKind::Timestamps) {
            result = convertTimestampColumn(table_, column, options_);
        } else {
            result = convertNumericTimeColumn(table_, column, options_);
        }
        if (timeOfDayColumn) addTimeOfDay(table_, result, columns_[*timeOfDayColumn], options_);
        appendUtcOffsetSpans(columns_[timeOfDayColumn.value_or(index)].offsetRuns, result.times,
                             table_.utcOffsets);
        result.columnIndex = index;
        return result;
    }

    /// Combines separate year, month, day, hour, minute and second columns.
    TimeColumn readCalendarFieldColumns() {
        std::vector<int> fieldColumns;
        for (const std::string_view name : {"year", "month", "day", "hour", "minute", "second"}) {
            const auto match = std::ranges::find(columns_, name, [](const RawColumn& column) {
                return normaliseKeyword(column.name);
            });
            if (match == columns_.end() || match->kind != ColumnKind::Cells ||
                !roles_.isAssignable(match - columns_.begin()))
                break;
            fieldColumns.push_back(static_cast<int>(match - columns_.begin()));
        }
        if (fieldColumns.size() < 3) return {};

        TimeColumn result{TimeKind::Local, std::vector<Time>(table_.getRowCount(), kNoTime)};
        for (int64_t row = 0; row < std::ssize(result.times); ++row) {
            double fields[6]{};
            for (size_t i = 0; i < fieldColumns.size(); ++i)
                fields[i] = columns_[fieldColumns[i]].cells[row];
            const auto [year, month, day, hour, minute, second] = fields;
            const bool isInRange =
                year >= 0 && year < 3000 &&
                std::ranges::all_of(
                    fields + 1, fields + 6, [](double field) { return field >= 0 && field <= 60; });
            const auto midnight =
                isInRange ? computeMidnight(static_cast<int>(year), static_cast<int>(month),
                                            static_cast<int>(day))
                          : std::nullopt;
            if (midnight)
                result.times[row] =
                    *midnight + Duration(std::llround((hour * 3600 + minute * 60 + second) * 1e9));
        }
        for (const int column : fieldColumns) assignTimeRole(column);
        return result;
    }

    RawTable& table_;
    std::vector<RawColumn>& columns_;
    ColumnRoles& roles_;
    const ImportOptions& options_;
    std::vector<std::string> usedColumnNames_;
};

}  // namespace

std::vector<TimeColumn> extractTimeColumns(RawTable& table, ColumnRoles& roles,
                                           const ImportOptions& options) {
    return TimeColumnDetector(table, roles, options).extractColumns();
}

void throwTimeColumnError(std::string cause) {
    throwAmbiguousInput({"unusable-time-column", std::move(cause)}, "time-column",
                        {{"none", "number the rows instead"}});
}

}  // namespace mscred
