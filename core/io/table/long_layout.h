#pragma once

#include "core/io/table/merge.h"
#include "core/io/table/time_columns.h"

namespace mscred {

/// Returns the index of the column that names each row's sensor, if the table has the long layout
/// (one row per value).
std::optional<int> findTagColumn(const RawTable& table, const ColumnRoles& roles,
                                 const TimeColumn& timeColumn, const ImportOptions& options);

/// Returns one part for each tag, in order of first appearance. The rows of a part are in file
/// order.
std::vector<SeriesPart> splitByTag(RawTable& table, ColumnRoles& roles, int tagColumn,
                                   const TimeColumn& timeColumn, const std::vector<uint8_t>& labels,
                                   const ImportOptions& options);

}  // namespace mscred
