#pragma once

#include "core/io/series.h"

namespace mscred {

/// Makes the times strictly increasing: drops rows without a time, reverses a newest-first file,
/// resolves repeated daylight-saving hours, sorts, and merges rows with equal times.
void orderRows(Series& series, const ImportOptions& options);

/// Sorts the rows by time and merges rows with equal times, which are the last two steps of
/// orderRows().
void sortAndMergeRows(Series& series, const ImportOptions& options);

}  // namespace mscred
