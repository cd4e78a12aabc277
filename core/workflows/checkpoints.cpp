#include "core/workflows/checkpoints.h"

#include <algorithm>
#include <ranges>
#include <vector>

#include "core/workflows/output_paths.h"

namespace mscred {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kCheckpointExtension = ".checkpoint";
constexpr int kMaxOtherCheckpointCount = 4;

}  // namespace

fs::path getCheckpointPath(const fs::path& modelPath) {
    if (isStreamPath(modelPath)) return {};
    return fs::path(modelPath).concat(kCheckpointExtension);
}

fs::path reserveCheckpointPath(const fs::path& directory, std::string_view trainingDigest) {
    // If the directory is unusable, training continues and reports that it saved no checkpoint.
    std::error_code ignoredError;
    fs::create_directories(directory, ignoredError);
    fs::path path = (directory / trainingDigest).concat(kCheckpointExtension);

    std::vector<std::pair<fs::file_time_type, fs::path>> otherCheckpoints;
    for (const fs::directory_entry& entry : fs::directory_iterator(directory, ignoredError)) {
        if (entry.path().extension() == kCheckpointExtension && entry.path() != path)
            otherCheckpoints.emplace_back(entry.last_write_time(ignoredError), entry.path());
    }
    std::ranges::sort(otherCheckpoints, std::greater());
    std::ranges::for_each(
        otherCheckpoints | std::views::drop(kMaxOtherCheckpointCount) | std::views::values,
        removeCheckpoint);
    return path;
}

void removeCheckpoint(const fs::path& path) {
    std::error_code ignoredError;
    fs::remove(path, ignoredError);
}

}  // namespace mscred
