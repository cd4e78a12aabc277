#pragma once

#include <vector>

#include "core/io/table/raw_table.h"

namespace mscred {

/// Records which numeric cells of a sheet have a percent format. Rows and columns count from 1.
class PercentCells {
public:
    /// Cells must be recorded in the order of their rows.
    void recordCell(size_t row, size_t column, bool isPercent);

    /// Gives the unit % to each column of `table` whose data cells all have a percent format.
    /// Throws InputError for a sensor with both kinds of cell, where 0.5 could be 0.5% or 50%.
    void assignUnits(RawTable& table, const ImportOptions& options) const;

private:
    struct FormatRun {
        int64_t firstRow = 0;
        int64_t lastRow = 0;
        bool isPercent = false;
    };

    std::vector<std::vector<FormatRun>> runsByColumn_;
};

}  // namespace mscred
