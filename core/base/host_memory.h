#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace mscred {

/// Returns the memory that the process can still use, including the reclaimable page cache: the
/// minimum of MemAvailable and the remainder of each limit of its control groups (cgroup v2). Linux
/// overcommits memory and kills a process that then touches more than is available, so callers
/// check this value before a large allocation. `rootDirectory` contains proc/ and sys/.
size_t getAvailableHostBytes(const std::string& rootDirectory = "/");

inline constexpr size_t kHugePageBytes = 2 << 20;

/// Requests transparent huge pages for `byteCount` bytes of untouched `memory`. They reduce the
/// cost of page faults, TLB misses and deallocation.
void adviseHugePages(void* memory, size_t byteCount);

template <typename T>
void resizeWithHugePages(std::vector<T>& values, size_t size, T fillValue) {
    values.reserve(size);
    adviseHugePages(values.data(), size * sizeof(T));
    values.resize(size, fillValue);
}

}  // namespace mscred
