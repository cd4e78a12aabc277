#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/base/job_control.h"

namespace mscred {

/// Identifies one version of a data file.
struct DataFile {
    std::filesystem::path path;
    uint64_t byteCount = 0;
    std::string contentHash;  ///< XXH3 in hexadecimal; empty for a pipe.
};

/// Reads each file completely to compute its size and content hash.
std::vector<DataFile> identifyFiles(const std::vector<std::filesystem::path>& paths,
                                    const JobControl& job = {});

}  // namespace mscred
