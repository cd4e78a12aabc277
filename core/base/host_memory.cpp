#include "core/base/host_memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <memory>
#include <optional>

namespace mscred {
namespace {

constexpr size_t kUnlimitedBytes = std::numeric_limits<size_t>::max();

/// Returns the number that follows the word `key` in a file, or its first word if `key` is empty.
std::optional<size_t> readNumber(const std::filesystem::path& path, std::string_view key = {}) {
    std::ifstream file(path);
    for (std::string word; word != key && file >> word;) {
    }
    size_t number = 0;
    return file >> number ? std::optional(number) : std::nullopt;
}

/// Returns the limit of one control group minus its usage without the page cache.
size_t getRemainingGroupBytes(const std::filesystem::path& groupDirectory) {
    const std::optional<size_t> limit = readNumber(groupDirectory / "memory.max");
    if (!limit) return kUnlimitedBytes;  // The file is absent or contains "max".
    size_t usage = readNumber(groupDirectory / "memory.current").value_or(0);
    for (const std::string_view cacheKey : {"active_file", "inactive_file"})
        usage -= std::min(usage, readNumber(groupDirectory / "memory.stat", cacheKey).value_or(0));
    return *limit - std::min(*limit, usage);
}

/// Returns the path of the process's control group, relative to the root of the cgroup v2
/// hierarchy.
std::filesystem::path readControlGroupPath(const std::filesystem::path& root) {
    constexpr std::string_view kPrefix = "0::/";
    std::ifstream groups(root / "proc/self/cgroup");
    for (std::string line; std::getline(groups, line);)
        if (line.starts_with(kPrefix)) return line.substr(kPrefix.size());
    return {};
}

}  // namespace

size_t getAvailableHostBytes(const std::string& rootDirectory) {
    const std::filesystem::path root = rootDirectory;
    const std::optional<size_t> kibibytes = readNumber(root / "proc/meminfo", "MemAvailable:");
    std::filesystem::path groupDirectory = root / "sys/fs/cgroup";
    size_t availableBytes = std::min(kibibytes ? *kibibytes << 10 : kUnlimitedBytes,
                                     getRemainingGroupBytes(groupDirectory));
    for (const std::filesystem::path& groupName : readControlGroupPath(root)) {
        groupDirectory /= groupName;
        availableBytes = std::min(availableBytes, getRemainingGroupBytes(groupDirectory));
    }
    return availableBytes;
}

void adviseHugePages(void* memory, size_t byteCount) {
    if (std::align(kHugePageBytes, kHugePageBytes, memory, byteCount) != nullptr)
        madvise(memory, byteCount, MADV_HUGEPAGE);
}

}  // namespace mscred
