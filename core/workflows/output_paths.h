#pragma once

#include <filesystem>
#include <vector>

namespace mscred {

/// Whether `path` is standard output, a pipe or a device, beside which no file can be stored.
bool isStreamPath(const std::filesystem::path& path);

/// Throws InputError if an output is the same file as an input or another output, is a directory,
/// or cannot be created. Call it before a long computation. Empty paths are skipped.
void checkOutputPaths(const std::vector<std::filesystem::path>& inputs,
                      const std::vector<std::filesystem::path>& outputs);

}  // namespace mscred
