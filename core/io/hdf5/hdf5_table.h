#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/io/series.h"
#include "core/io/table/raw_table.h"

namespace mscred {

/// Returns the paths of the matrices, compound datasets, pandas DataFrames and groups with one
/// dataset per sensor.
std::vector<std::string> listHdf5Tables(const std::filesystem::path& path, const JobControl& job);

RawTable readHdf5Table(const std::filesystem::path& path, const std::string& name,
                       const ReadRequest& request);

/// Returns the bytes of an HDF5 file with /data, /columns, /units and, if the series has them,
/// /time and /label.
std::string serialiseSeriesToHdf5(const Series& series, const JobControl& job);

}  // namespace mscred
