#pragma once

#include <optional>
#include <string_view>

/// The keywords and column names that the import recognises, ignoring letter case and spacing.
namespace mscred {

/// Returns whether `token` denotes a missing value, such as Bad, I/O Timeout, #N/A or NaN.
bool isMissingValueKeyword(std::string_view token);

/// Returns 1 for ON, open, true and similar tokens, and 0 for their opposites.
std::optional<double> parseBinaryState(std::string_view token);

/// Returns 1 for tokens such as attack or anomaly, 0 for normal, and otherwise the result of
/// parseBinaryState().
std::optional<double> parseLabelKeyword(std::string_view token);

/// Returns whether `token` starts a spreadsheet's summary row, such as Total or Average.
bool isSummaryKeyword(std::string_view token);

enum class ColumnNameHint {
    None,
    Time,
    PossibleTime,  ///< "t" can denote either time or temperature.
    Index,
    Label,
    OtherAnnotation,
    Tag,
    Value,
    Unit,
    Quality,
    Comment,
};

ColumnNameHint classifyColumnName(std::string_view columnName);

/// Returns the unit suffix of `columnName`: "ms" for "time [ms]", "time (ms)" or "time_ms". The
/// result is empty if there is no suffix.
std::string_view extractUnitFromName(std::string_view columnName);

}  // namespace mscred
