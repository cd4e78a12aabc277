#pragma once

#include "core/project/project.h"

namespace mscred {

/// Writes atomically, in format kProjectFormat.
void saveProject(const Project& project, const std::filesystem::path& path);

/// Reads any format up to kProjectFormat. Each data file is resolved by its path relative to the
/// project if that exists, and otherwise by its absolute path. Throws InputError, with the cause,
/// for a file that is damaged, is not a project, or has a newer format.
Project loadProject(const std::filesystem::path& path);

/// Checks the extension and the header only, so it is true for a damaged project too.
bool isProjectFile(const std::filesystem::path& path);

/// 16 hexadecimal digits that identify a training run: the contents of the data files, their
/// import options and the resolved settings.
std::string computeTrainingDigest(std::span<const DataFile> files,
                                  const ImportOptions& importOptions,
                                  const TrainingSettings& settings);

}  // namespace mscred
