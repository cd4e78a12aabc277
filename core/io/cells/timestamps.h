#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/timeseries/time.h"

namespace mscred {

/// The fields of a date in their textual order. The order of day and month can only be inferred
/// from the whole column.
struct DateFields {
    enum Notation : uint16_t {
        Absent,
        /// The year is first or the month is a name; stored as day, month, year.
        Unambiguous,
        SlashOrDashSeparated,
        DotSeparated,
    };

    uint8_t first = 0;
    uint8_t second = 0;
    uint16_t third : 14 = 0;
    Notation notation : 2 = Absent;

    bool operator==(const DateFields&) const = default;
};

enum class DateOrder { DayFirst, MonthFirst, YearFirst };

/// Returns 00:00 of the given day, or nullopt if the date is invalid or outside the range
/// [kMinTime, kMaxTime).
std::optional<Time> computeMidnight(int year, int month, int day);
std::optional<Time> computeMidnight(DateFields date, DateOrder order);

/// A date, a time of day, or both.
struct ParsedTimestamp {
    DateFields date;
    /// Time since midnight, minus the UTC offset if there is one.
    Duration timeOfDay{};
    Duration utcOffset{};  ///< Positive east of Greenwich.
    bool hasTimeOfDay = false;
    bool hasUtcOffset = false;
    /// The format mm:ss.0, which Excel uses for times with fractional seconds.
    bool isHourMissing = false;
};

/// Parses all of the trimmed `text` in any supported date or time format.
std::optional<ParsedTimestamp> parseTimestamp(std::string_view text);

}  // namespace mscred
