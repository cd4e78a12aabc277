#include <cmath>
#include <format>

#include "core/base/strings.h"
#include "core/io/table/sensor_values.h"
#include "core/io/table/time_columns.h"
#include "core/io/time_parsing.h"

namespace mscred {
namespace {

struct NumericTimeFormat {
    std::string_view name;
    Duration unit = 1s;
    TimeKind kind = TimeKind::Elapsed;
    Time origin{};
};

constexpr NumericTimeFormat kNumericTimeFormats[]{{"unix-s", 1s, TimeKind::Utc},
                                                  {"unix-ms", 1ms, TimeKind::Utc},
                                                  {"unix-us", 1us, TimeKind::Utc},
                                                  {"unix-ns", 1ns, TimeKind::Utc},
                                                  {"excel", 24h, TimeKind::Local},
                                                  {"digits", 0s, TimeKind::Local},
                                                  {"milliseconds", 1ms},
                                                  {"seconds", 1s},
                                                  {"minutes", 1min},
                                                  {"hours", 1h},
                                                  {"days", 24h}};

std::optional<NumericTimeFormat> findTimeFormat(std::string_view name) {
    const auto* match = std::ranges::find(kNumericTimeFormats, name, &NumericTimeFormat::name);
    return match != std::end(kNumericTimeFormats) ? std::optional(*match) : std::nullopt;
}

std::optional<Duration> parseTimeUnit(std::string_view text) {
    const std::string name = normaliseKeyword(text);
    if (isOneOf(name, {"ns", "nanoseconds"})) return 1ns;
    if (isOneOf(name, {"us", "\u00B5s", "microseconds"})) return 1us;
    if (isOneOf(name, {"ms", "milliseconds"})) return 1ms;
    if (isOneOf(name, {"s", "sec", "secs", "seconds"})) return 1s;
    if (isOneOf(name, {"min", "minutes"})) return 1min;
    if (isOneOf(name, {"h", "hr", "hours"})) return 1h;
    if (isOneOf(name, {"d", "days"})) return 24h;
    return {};
}

Time convertUnitCount(double unitCount, Duration unit, Time origin, Duration resolution) {
    // A long double represents every nanosecond of the supported range.
    const auto time = origin + static_cast<long double>(unitCount) * unit;
    if (std::isnan(unitCount) || time < kMinTime || time > kMaxTime) return kNoTime;
    return Time(std::llround(time.time_since_epoch() / resolution) * resolution);
}

/// Converts a number with the digits YYYYMMDD, YYYYMMDDhhmm or YYYYMMDDhhmmss.
Time convertCompactTimestamp(double number) {
    if (!(number > 1.9e7 && number < 2.2e13) || number != std::floor(number)) return kNoTime;
    std::string digits = std::to_string(static_cast<int64_t>(number));
    if (digits.size() == 8) digits += "0000";
    if (digits.size() != 12 && digits.size() != 14) return kNoTime;
    return parseTime(digits.insert(8, "T")).value_or(kNoTime);
}

/// Parses time units in the CF convention ("hours since 2024-01-01"), which netCDF and many HDF5
/// files use.
std::optional<NumericTimeFormat> parseCfTimeUnits(std::string_view units) {
    constexpr std::string_view kSinceKeyword = " since ";
    const size_t keywordIndex = units.find(kSinceKeyword);
    if (keywordIndex == std::string_view::npos) return {};
    const std::optional<Duration> unit = parseTimeUnit(units.substr(0, keywordIndex));
    const std::optional<Time> origin = parseTime(units.substr(keywordIndex + kSinceKeyword.size()));
    if (!unit || !origin)
        throwTimeColumnError(std::format("The time unit {} is not supported.", quoteText(units)));
    return NumericTimeFormat{"", *unit, TimeKind::Utc, *origin};
}

std::string_view inferFormatFromMagnitude(const RawColumn& column, double firstValue,
                                          double interval) {
    const auto isCompactTimestamp = [](double cell) {
        return std::isnan(cell) || convertCompactTimestamp(cell) != kNoTime;
    };
    if (std::ranges::all_of(column.cells, isCompactTimestamp)) return "digits";
    if (firstValue > 3e8 && firstValue < 6.9e9) return "unix-s";
    if (firstValue > 3e11 && firstValue < 6.9e12) return "unix-ms";
    if (firstValue > 3e14 && firstValue < 6.9e15) return "unix-us";
    if (firstValue > 3e17 && firstValue < 6.9e18) return "unix-ns";
    if (firstValue < 29'000 || firstValue > 73'000)
        return "";  // Not a serial date from 1979 to 2099.
    if (normaliseKeyword(column.name).starts_with("dat")) return "excel";
    if (interval >= 1) return "";
    if (interval < 0.0009 || std::abs(interval * 1000 - std::round(interval * 1000)) > 1e-4)
        return "excel";
    throwAmbiguousInput(makeDiagnostic("ambiguous-time-format",
                                       "The time {number} in column {column} could be a "
                                       "spreadsheet serial date or a number of seconds.",
                                       {{"number", std::format("{}", firstValue)},
                                        {"column", quoteText(column.name)}}),
                        "time-format",
                        {{"excel", formatTime(convertSerialDate(firstValue, 1s), TimeKind::Local)},
                         {"seconds", ""}});
}

/// Infers the format from the column's unit, name and magnitude. Returns nullopt for a column of
/// row numbers.
std::optional<NumericTimeFormat> inferTimeFormat(const RawColumn& column, double firstValue,
                                                 const DifferenceStatistics& statistics) {
    if (const auto declaredFormat = parseCfTimeUnits(column.unit)) return declaredFormat;
    std::optional<Duration> unit =
        parseTimeUnit(column.unit.empty() ? extractUnitFromName(column.name) : column.unit);
    if (!unit) unit = parseTimeUnit(column.name);
    const bool isElapsed =
        unit && (firstValue < 3e8 || normaliseKeyword(column.name).starts_with("elapsed"));
    const auto magnitudeFormat =
        findTimeFormat(isElapsed ? ""
                                 : inferFormatFromMagnitude(column, firstValue,
                                                            std::abs(statistics.medianDifference)));
    if (magnitudeFormat && (!unit || magnitudeFormat->unit == *unit)) return magnitudeFormat;
    if (!unit && statistics.medianDifference == 1 &&
        statistics.uniformDifferenceCount == column.getRowCount() - 1 &&
        firstValue == std::floor(firstValue))
        return {};
    for (const NumericTimeFormat& format : kNumericTimeFormats) {
        if (format.kind == TimeKind::Elapsed && format.unit == unit.value_or(1s)) return format;
    }
    return NumericTimeFormat{"", unit.value_or(1s)};
}

}  // namespace

Duration chooseSerialDateResolution(double intervalDays) {
    return intervalDays == 0 || std::abs(intervalDays) > 0.85 / 86'400 ? 1s : 1ms;
}

Time convertSerialDate(double days, Duration resolution) {
    return convertUnitCount(days, 24h, kSerialDateOrigin, resolution);
}

TimeColumn convertNumericTimeColumn(RawTable& table, const RawColumn& column,
                                    const ImportOptions& options) {
    const auto firstValue =
        std::ranges::find_if(column.cells, [](double cell) { return std::isfinite(cell); });
    if (firstValue == column.cells.end() || !isNumericColumn(column)) {
        throwTimeColumnError(
            column.tokens.empty()
                ? std::format("Column {} contains no times.", quoteText(column.name))
                : std::format("{} in column {} is not a time in any supported format.",
                              quoteText(column.tokens.front()), quoteText(column.name)));
    }
    const DifferenceStatistics statistics = computeDifferenceStatistics(column.cells);
    std::optional<NumericTimeFormat> format = findTimeFormat(options.timeFormat);
    if (!format) format = inferTimeFormat(column, *firstValue, statistics);
    if (!format) {
        table.notices.push_back(makeDiagnostic("row-numbers-found",
                                               "Column {column} contains row numbers, not times.",
                                               {{"column", quoteText(column.name)}}));
        return {};
    }
    table.resolvedOptions.timeFormat = format->name;
    if (!format->name.empty() && options.timeFormat != format->name) {
        table.notices.push_back(makeDiagnostic(
            "time-format-detected",
            "The numbers in column {column} were read as times in the format {format}.",
            {{"column", quoteText(column.name)}, {"format", format->name}}));
    }

    // A double represents an absolute time with a precision of about 1 us.
    const Duration resolution = format->kind == TimeKind::Elapsed ? 1ns : 1us;
    const bool isSerialDate = format->name == "excel";
    TimeColumn result{format->kind, std::vector<Time>(column.getRowCount())};
    for (int64_t row = 0; row < column.getRowCount(); ++row) {
        const double cell = column.cells[row];
        const Time time = result.times[row] =
            isSerialDate
                ? convertSerialDate(cell, chooseSerialDateResolution(statistics.medianDifference))
            : format->unit == 0s ? convertCompactTimestamp(cell)
                                 : convertUnitCount(cell, format->unit, format->origin, resolution);
        if (time == kNoTime && !std::isnan(cell) && options.badRows != "drop") {
            throw InputError(makeDiagnostic(
                "time-out-of-range",
                "{location}: {number} in column {column} is out of range for a time.",
                {{"location", table.formatRowLocation(row)},
                 {"number", std::format("{}", cell)},
                 {"column", quoteText(column.name)},
                 {"option", "time-format,time-column"},
                 {"value", "none"}}));
        }
    }
    return result;
}

}  // namespace mscred
