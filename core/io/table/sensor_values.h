#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/io/table/raw_table.h"

namespace mscred {

/// Statistics of the non-zero first differences of a column's finite values.
struct DifferenceStatistics {
    int64_t increaseCount = 0;
    int64_t decreaseCount = 0;
    double medianDifference = 0;         ///< The median of the first 1001 differences.
    int64_t uniformDifferenceCount = 0;  ///< Differences within 0.1% of `medianDifference`.
};

DifferenceStatistics computeDifferenceStatistics(std::span<const double> cells);

/// Returns whether `column` contains numbers or binary states, as opposed to free text or tags.
bool isNumericColumn(const RawColumn& column);

/// Replaces the tokens of `column` in place with binary states or missing values, and appends a
/// notice for each change. For a text column, returns false and changes nothing unless
/// `isForcedSensor` is true.
bool resolveTokens(RawColumn& column, bool isForcedSensor, const ImportOptions& options,
                   std::vector<Diagnostic>& notices);

/// Returns one label per row, 1 for an anomaly, or nullopt if the cells are not valid labels.
std::optional<std::vector<uint8_t>> parseLabels(const RawColumn& column);

/// Returns for each row whether its quality is bad, or nullopt unless `column` contains Good and
/// Bad or, with `allowOpcCodes`, OPC quality codes.
std::optional<std::vector<bool>> parseBadQualityMask(const RawColumn& column, bool allowOpcCodes);

}  // namespace mscred
