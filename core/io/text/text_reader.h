#pragma once

#include "core/io/table/raw_table.h"
#include "core/io/text/text_source.h"

namespace mscred {

/// Parses delimited text on all cores. `allowRaggedRows` permits rows that end at their last
/// non-empty cell, as worksheet rows do.
RawTable readTextTable(const TextSourceFactory& openSource, const ReadRequest& request,
                       bool allowRaggedRows = false);

}  // namespace mscred
