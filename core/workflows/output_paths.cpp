#include "core/workflows/output_paths.h"

#include <algorithm>
#include <format>
#include <ranges>

#include "core/base/atomic_file.h"
#include "core/base/errors.h"

namespace mscred {
namespace {

namespace fs = std::filesystem;

bool isSameFile(const fs::path& output, const fs::path& other) {
    if (other.empty()) return false;
    if (isSameInode(output, other)) return true;
    // The canonical path of a pipe does not exist, so only new files are compared by name.
    std::error_code ignoredError;
    return !fs::exists(output, ignoredError) && !fs::exists(other, ignoredError) &&
           fs::weakly_canonical(fs::absolute(output)) == fs::weakly_canonical(fs::absolute(other));
}

}  // namespace

bool isStreamPath(const fs::path& path) {
    return path == kStandardOutputPath || fs::is_other(path);
}

void checkOutputPaths(const std::vector<fs::path>& inputs, const std::vector<fs::path>& outputs) {
    for (const auto& [index, output] : std::views::enumerate(outputs)) {
        if (output.empty() || (fs::is_character_file(output) && !isStandardOutput(output)))
            continue;
        const auto rejectIf = [&](bool condition, std::string_view cause) {
            if (condition)
                throw InputError(std::format("Cannot write {}: {}.", output.string(), cause));
        };
        const auto isThisOutput = [&](const fs::path& other) { return isSameFile(output, other); };
        const bool isSpecialFile = fs::is_other(output);
        rejectIf(fs::is_directory(output), "it is a directory");
        rejectIf(!fs::is_directory(fs::absolute(output).parent_path()),
                 "its directory does not exist");
        rejectIf(!isSpecialFile && std::ranges::any_of(inputs, isThisOutput),
                 "that would overwrite an input");
        rejectIf(std::ranges::any_of(outputs | std::views::take(index), isThisOutput),
                 "it is named for two outputs");
        // Opening a FIFO would block, and closing it would signal the end of file to its reader.
        if (isSpecialFile) continue;
        const AtomicFile trialFile(output);  // Throws if the file cannot be created.
    }
}

}  // namespace mscred
