#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/base/job_control.h"
#include "core/io/series.h"

namespace mscred {

/// Imports delimited text, .xlsx, HDF5 or .npy files; the format is detected from the content.
/// Files with the same sensors are concatenated in time order. The result has at least one sensor
/// and one row. Throws CancelledError, or InputError with the file, line and cause; for an
/// ambiguous file, listOptionChoices() returns the option values that resolve it.
Series importSeries(const std::vector<std::filesystem::path>& files,
                    const ImportOptions& options = {}, const JobControl& job = {});

struct ImportPreview {
    Series series;
    /// False if `series` contains only the first rows of the file.
    bool isComplete = false;
};

/// Works like importSeries(), but reads only the first rows of a large file, so its run time is
/// bounded. The full import may therefore throw although the preview succeeds.
ImportPreview previewImport(const std::filesystem::path& file, const ImportOptions& options = {},
                            const JobControl& job = {});

/// Returns up to `maxLineCount` initial lines of a text file as UTF-8, for display even if the
/// import fails. The result is empty for other formats and for unreadable files.
std::vector<std::string> readPreviewLines(const std::filesystem::path& file,
                                          const ImportOptions& options, int maxLineCount);

/// Returns the valid values of ImportOptions::dataset: the tables of an HDF5 file or the sheets of
/// a workbook. The result is empty for other formats and for unreadable files.
std::vector<std::string> listDatasets(const std::filesystem::path& file,
                                      const JobControl& job = {});

}  // namespace mscred
