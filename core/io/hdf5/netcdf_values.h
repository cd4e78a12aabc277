#pragma once

#include "core/io/hdf5/hdf5.h"
#include "core/io/table/raw_table.h"

namespace mscred {

/// Applies netCDF's attribute conventions to `columns`, which contain the stored values of
/// `dataset`. Fill values, `missing_value` and values outside the valid range become NaN;
/// `scale_factor` and `add_offset` then apply to the others. `name` identifies the dataset in
/// `notices`.
void decodeNetcdfValues(hid_t dataset, const std::string& name, const ImportOptions& options,
                        std::span<RawColumn> columns, std::vector<Diagnostic>& notices);

}  // namespace mscred
