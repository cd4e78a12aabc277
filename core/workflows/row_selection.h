#pragma once

#include "core/io/series.h"
#include "core/timeseries/row_range.h"

namespace mscred {

/// The normal rows as a user specifies them, before the data has been loaded.
struct NormalRowSelection {
    std::optional<int64_t> leadingRowCount;
    /// Each is FIRST..LAST, both included. A bound is a row index, a timestamp, or empty for that
    /// end of the data.
    std::vector<std::string> rangeTexts;

    bool selectsAllRows() const { return !leadingRowCount && rangeTexts.empty(); }
};

/// Returns the value for TrainingSettings::normalRows. Throws InputError for a range that is
/// malformed or contains no rows.
std::vector<RowRange> resolveNormalRows(const NormalRowSelection& selection, const Series& series);

}  // namespace mscred
