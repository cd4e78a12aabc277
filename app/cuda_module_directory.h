#pragma once

#include <filesystem>

#include "core/compute/cuda_module.h"

namespace mscred {

/// Returns the argument for setCudaModuleDirectory(). The module is in the directory of the
/// executable in a build tree, and in ../lib/mscred after installation.
inline std::filesystem::path findCudaModuleDirectory() {
    std::error_code error;
    const std::filesystem::path directory =
        std::filesystem::read_symlink("/proc/self/exe", error).parent_path();
    if (error) return {};
    return exists(directory / kCudaModuleFile, error) ? directory
                                                      : directory.parent_path() / "lib" / "mscred";
}

}  // namespace mscred
