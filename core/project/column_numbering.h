#pragma once

#include "core/project/project.h"

// Projects of format 1 name the columns of an unnamed HDF5 matrix "column N", where N also counts
// the time, label and index datasets beside the matrix. The import now numbers the matrix alone.

namespace mscred {

/// Returns the options with which to import the project's data, whose first file is `dataPath`.
/// It reads the start of that file only if a format 1 project has an option with a column number.
ImportOptions resolveImportOptions(const Project& project, const std::filesystem::path& dataPath,
                                   const JobControl& job = {});

/// Renumbers the excluded sensors of a format 1 `state`, and the sensors of its model if that was
/// trained on `series`. Any other model is left to migrateModelColumns().
ProjectState migrateColumnNumbers(ProjectState state, const Series& series);

}  // namespace mscred
