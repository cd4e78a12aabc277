#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "core/base/atomic_file.h"
#include "core/base/job_control.h"
#include "core/io/series.h"

namespace mscred {

/// Formats user-supplied `text` as one CSV field. The field is quoted where necessary, and is
/// prefixed with an apostrophe if a spreadsheet would evaluate it as a formula.
std::string formatCsvField(std::string_view text);

/// Removes the apostrophe that formatCsvField() puts before a formula.
std::string removeFormulaEscape(std::string_view text);

/// Appends the shortest decimal text that parses back to exactly `value`. Appends nothing for NaN.
void appendCsvNumber(std::string& line, double value);
void appendCsvNumber(std::string& line, float value);

/// Returns whether exportSeries() writes `path` as HDF5.
bool hasHdf5Extension(const std::filesystem::path& path);

/// Writes atomically, as HDF5 for .h5, .hdf5 and .hdf, and as CSV otherwise: `time`, each sensor,
/// and last, where there are labels, `label`. In CSV, elapsed time is `elapsed time (s)`.
void exportSeries(const Series& series, const std::filesystem::path& path,
                  const JobControl& job = {});

/// Writes what exportSeries() would write to `path` into `file`, without committing it.
void serialiseSeries(const Series& series, const std::filesystem::path& path, AtomicFile& file,
                     const JobControl& job);

}  // namespace mscred
