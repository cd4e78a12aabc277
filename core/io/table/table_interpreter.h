#pragma once

#include "core/io/series.h"
#include "core/io/table/raw_table.h"

namespace mscred {

/// Assigns a role to each column of `table`, and returns the sensors with their rows in time order.
Series interpretTable(RawTable table, const ImportOptions& options, const JobControl& job);

}  // namespace mscred
