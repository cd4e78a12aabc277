#pragma once

#include <filesystem>

#include "core/io/series.h"

/// An exported CSV file has one header line and numeric cells, so that any program can read it.
/// Its sensors' units are stored beside it, in NAME.csv.units.json.
namespace mscred {

std::filesystem::path getUnitsFilePath(const std::filesystem::path& csvPath);

/// Returns whether `exportPath` is a CSV file and any sensor of `series` has a unit.
bool needsUnitsFile(const Series& series, const std::filesystem::path& exportPath);

bool isUnitsFile(const std::filesystem::path& path);

/// Returns the content of the units file for `series`, whose CSV export is in `csvPath`.
std::string serialiseUnits(const Series& series, const std::filesystem::path& csvPath);

/// Gives the sensors of `series`, which was read from `csvPath`, the units in its units file. That
/// file applies only while `csvPath` starts with the two lines that were exported.
void applyUnitsFile(const std::filesystem::path& csvPath, Series& series);

}  // namespace mscred
