#pragma once

#include <vector>

#include "core/io/table/column_roles.h"

namespace mscred {

/// The time of each table row in file order; kNoTime for a row without a time.
struct TimeColumn {
    TimeKind kind = TimeKind::None;
    std::vector<Time> times;
    int columnIndex = 0;
};

/// Detects and converts the time columns. Returns several if each sensor has its own time column on
/// its left, and one with TimeKind::None if the table has no times.
std::vector<TimeColumn> extractTimeColumns(RawTable& table, ColumnRoles& roles,
                                           const ImportOptions& options);

/// Converts a column of textual dates and times.
TimeColumn convertTimestampColumn(RawTable& table, RawColumn& column, const ImportOptions& options);

/// Adds a column of textual times of day, or of fractions of a day, to the date-only column
/// `dates`.
void addTimeOfDay(RawTable& table, TimeColumn& dates, const RawColumn& timeOfDayColumn,
                  const ImportOptions& options);

/// Converts Unix times, spreadsheet serial dates or elapsed times. Returns TimeKind::None for a
/// column of row numbers.
TimeColumn convertNumericTimeColumn(RawTable& table, const RawColumn& column,
                                    const ImportOptions& options);

inline constexpr Time kSerialDateOrigin = std::chrono::sys_days(std::chrono::year(1899) / 12 / 30);

/// Converts a spreadsheet serial date (`days` since kSerialDateOrigin), rounded to `resolution`.
/// Returns kNoTime if it is out of range.
Time convertSerialDate(double days, Duration resolution);

/// Returns the resolution for serial dates that are `intervalDays` apart: 1 ms for a sub-second
/// interval, and 1 s otherwise, because serial dates are often saved with five decimals (0.864 s).
Duration chooseSerialDateResolution(double intervalDays);

/// Throws InputError with `cause`, and with the choice of row numbers instead of a time column.
[[noreturn]] void throwTimeColumnError(std::string cause);

}  // namespace mscred
