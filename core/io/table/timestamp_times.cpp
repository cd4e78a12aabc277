#include <cmath>
#include <format>
#include <set>

#include "core/base/strings.h"
#include "core/io/table/sensor_values.h"
#include "core/io/table/time_columns.h"

namespace mscred {
namespace {

constexpr std::pair<std::string_view, DateOrder> kDateOrders[]{
    {"day-first", DateOrder::DayFirst},
    {"month-first", DateOrder::MonthFirst},
    {"year-first", DateOrder::YearFirst}};

/// The result of interpreting a column's dates with one field order.
struct DateOrderFit {
    std::string_view name;
    DateOrder order = DateOrder::DayFirst;
    int64_t invalidDateCount = 0;
    int64_t consecutiveDayCount = 0;
    std::vector<std::optional<Time>> days;
};

std::vector<DateFields> listAmbiguousDates(const RawColumn& column) {
    std::vector<DateFields> dates;
    std::set<uint32_t> seenDates;
    DateFields previous;
    for (const DateFields date : column.dates) {
        if (date == previous || date.notation <= DateFields::Unambiguous) continue;
        previous = date;
        if (seenDates.insert(std::bit_cast<uint32_t>(date)).second) dates.push_back(date);
    }
    return dates;
}

DateOrderFit evaluateDateOrder(const std::vector<DateFields>& dates, std::string_view name,
                               DateOrder order) {
    DateOrderFit fit{name, order};
    std::set<Time> days;
    for (const DateFields date : dates) {
        const std::optional<Time> day = fit.days.emplace_back(computeMidnight(date, order));
        if (day) days.insert(*day);
        fit.invalidDateCount += day ? 0 : 1;
    }
    fit.consecutiveDayCount =
        std::ranges::count_if(days, [&](Time day) { return days.contains(day + 24h); });
    return fit;
}

std::string formatDate(std::optional<Time> day) {
    return day ? std::format("{:%F}", *day) : "no date";
}

/// Chooses one field order for the whole column: the order with the fewest invalid dates or, among
/// several, the one with the most pairs of consecutive days. The second test applies if days have
/// several rows each, or if there are more than 12 such pairs.
DateOrder chooseDateOrder(RawTable& table, const RawColumn& column, const ImportOptions& options) {
    for (const auto& [name, order] : kDateOrders) {
        if (options.timeFormat == name) return order;
    }
    const std::vector<DateFields> dates = listAmbiguousDates(column);
    if (dates.empty()) return DateOrder::DayFirst;

    std::vector<DateOrderFit> fits;
    for (const auto& [name, order] : kDateOrders)
        fits.push_back(evaluateDateOrder(dates, name, order));
    const int64_t minInvalidDateCount =
        std::ranges::min_element(fits, {}, &DateOrderFit::invalidDateCount)->invalidDateCount;
    std::erase_if(
        fits, [&](const DateOrderFit& fit) { return fit.invalidDateCount > minInvalidDateCount; });
    const bool isOnlyValidOrder = fits.size() == 1;

    const int64_t maxConsecutiveDayCount =
        std::ranges::max_element(fits, {}, &DateOrderFit::consecutiveDayCount)->consecutiveDayCount;
    if (column.getRowCount() >= 2 * std::ssize(dates) || maxConsecutiveDayCount > 12) {
        std::erase_if(fits, [&](const DateOrderFit& fit) {
            return fit.consecutiveDayCount < maxConsecutiveDayCount;
        });
    }
    // A leading two-digit year is rare, so it is chosen only if no other order remains. Likewise,
    // dot-separated dates default to day-first.
    if (fits.size() > 1 && fits.back().order == DateOrder::YearFirst) fits.pop_back();
    const bool isAmbiguous = fits.size() > 1 && fits[0].days != fits[1].days &&
                             minInvalidDateCount == 0 &&
                             dates[0].notation != DateFields::DotSeparated;

    const std::string example =
        quoteText(column.firstTimestamp.value_or(RawColumn::CellExample()).text);
    if (isAmbiguous && table.isComplete) {
        throwAmbiguousInput(
            makeDiagnostic(
                "ambiguous-date-order",
                "The order of day and month is ambiguous in column {column}, as in {example}.",
                {{"column", quoteText(column.name)}, {"example", example}}),
            "time-format",
            {{"day-first", formatDate(fits[0].days[0])},
             {"month-first", formatDate(fits[1].days[0])}});
    }
    if (isAmbiguous) {
        table.notices.push_back({"ambiguous-date-order",
                                 "The order of day and month is ambiguous in the previewed rows; "
                                 "the full file may resolve it."});
        return DateOrder::DayFirst;
    }
    table.resolvedOptions.timeFormat = fits[0].name;
    if (!isOnlyValidOrder) {
        table.notices.push_back(makeDiagnostic("date-order-detected",
                                               "Dates were read {order}: {example} is on {date}.",
                                               {{"order", fits[0].name},
                                                {"example", example},
                                                {"date", formatDate(fits[0].days[0])}}));
    }
    return fits[0].order;
}

/// Adds one day at each midnight wrap-around of times of day. Elapsed times, recognised by a value
/// above 24 h, stay unchanged.
void unwrapTimesOfDay(std::vector<Time>& times) {
    int64_t direction = 0;
    Time previous = kNoTime;
    for (const Time time : times) {
        if (time == kNoTime) continue;
        if (time > Time(24h)) return;
        if (previous != kNoTime && time != previous) direction += time > previous ? 1 : -1;
        previous = time;
    }
    const int sign = direction < 0 ? -1 : 1;
    Duration dayOffset{};
    previous = kNoTime;
    for (Time& time : times) {
        if (time == kNoTime) continue;
        if (previous != kNoTime && sign * (previous - time) > 12h &&
            std::chrono::abs(dayOffset) < Time() - kMinTime)
            dayOffset += sign * 24h;
        previous = time;
        time += dayOffset;
    }
}

[[noreturn]] void throwInvalidTimestamp(const RawTable& table, const RawColumn& column, int64_t row,
                                        std::string_view cellDescription) {
    throw InputError(makeDiagnostic("invalid-time",
                                    "{location}: {cell} in column {column} is not a valid time.",
                                    {{"location", table.formatRowLocation(row)},
                                     {"cell", cellDescription},
                                     {"column", quoteText(column.name)},
                                     {"option", "time-format,bad-rows"},
                                     {"value", "drop"}}));
}

void validateTimestamps(const RawTable& table, const RawColumn& column,
                        const ImportOptions& options) {
    if (const auto& invalidCell = column.firstInvalidTimestamp;
        invalidCell && options.badRows != "drop") {
        // Invalid cells after the last valid time belong to a footer or a truncated line.
        const bool isFooter =
            std::all_of(column.times.begin() + invalidCell->row, column.times.end(),
                        [](Time time) { return time == kNoTime; });
        if (!isFooter || column.getRowCount() - invalidCell->row > 5)
            throwInvalidTimestamp(table, column, invalidCell->row, quoteText(invalidCell->text));
    }
    if (const auto& mismatch = column.firstUtcOffsetMismatch) {
        throw InputError(
            std::format("{}: column {} mixes times with and without an offset from UTC, as at {}.",
                        table.formatRowLocation(mismatch->row), quoteText(column.name),
                        quoteText(mismatch->text)));
    }
    if (column.isHourMissing && column.firstTimestamp) {
        throwTimeColumnError(std::format(
            "Column {} contains only minutes and seconds (mm:ss.0), such as {}: the date and hour "
            "were lost when a spreadsheet saved the file. Export it again if you can.",
            quoteText(column.name), quoteText(column.firstTimestamp->text)));
    }
}

}  // namespace

TimeColumn convertTimestampColumn(RawTable& table, RawColumn& column,
                                  const ImportOptions& options) {
    validateTimestamps(table, column, options);

    if (std::ranges::all_of(column.dates,
                            [](DateFields date) { return date.notation == DateFields::Absent; })) {
        unwrapTimesOfDay(column.times);
        table.notices.push_back(makeDiagnostic(
            "dates-missing",
            "Column {column} has no dates, so times are measured from midnight of the first day.",
            {{"column", quoteText(column.name)}}));
        return {TimeKind::Elapsed, std::move(column.times)};
    }

    const DateOrder order = chooseDateOrder(table, column, options);
    DateFields date;
    std::optional<Time> midnight;
    for (int64_t row = 0; row < column.getRowCount(); ++row) {
        Time& time = column.times[row];
        if (time == kNoTime) continue;
        if (column.dates[row] != date) midnight = computeMidnight(date = column.dates[row], order);
        if (!midnight && options.badRows != "drop")
            throwInvalidTimestamp(table, column, row, "the date");

        time = midnight ? *midnight + time.time_since_epoch() : kNoTime;
    }
    column.dates = std::vector<DateFields>();
    return {column.hasUtcOffset ? TimeKind::Utc : TimeKind::Local, std::move(column.times)};
}

void addTimeOfDay(RawTable& table, TimeColumn& dates, const RawColumn& timeOfDayColumn,
                  const ImportOptions& options) {
    validateTimestamps(table, timeOfDayColumn, options);
    if (timeOfDayColumn.hasUtcOffset) dates.kind = TimeKind::Utc;

    const Duration resolution = chooseSerialDateResolution(
        computeDifferenceStatistics(timeOfDayColumn.cells).medianDifference);
    constexpr Duration kNoTimeOfDay = kNoTime.time_since_epoch();
    Time midnight = kNoTime;
    Duration previousTimeOfDay{};
    int64_t forwardFilledDateCount = 0;
    for (size_t row = 0; row < dates.times.size(); ++row) {
        Duration timeOfDay = kNoTimeOfDay;
        if (timeOfDayColumn.kind == RawColumn::Kind::Timestamps) {
            timeOfDay = timeOfDayColumn.times[row].time_since_epoch();
        } else if (!std::isnan(timeOfDayColumn.cells[row])) {
            timeOfDay =
                convertSerialDate(timeOfDayColumn.cells[row], resolution) - kSerialDateOrigin;
        }
        Time& time = dates.times[row];
        if (time != kNoTime || timeOfDay < previousTimeOfDay) midnight = time;
        const bool isValid = midnight != kNoTime && timeOfDay != kNoTimeOfDay && timeOfDay <= 48h;
        forwardFilledDateCount += isValid && time == kNoTime ? 1 : 0;
        time = isValid ? midnight + timeOfDay : kNoTime;
        previousTimeOfDay = timeOfDay;
    }
    if (forwardFilledDateCount > 0) {
        table.notices.push_back(makeDiagnostic(
            "dates-filled", "The date of the preceding row was used for {rows} without a date.",
            {{"rows", formatCount(forwardFilledDateCount, "row")}}));
    }
}

}  // namespace mscred
