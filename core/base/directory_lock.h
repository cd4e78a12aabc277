#pragma once

#include <filesystem>
#include <vector>

namespace mscred {

/// An exclusive advisory lock (flock) on each of `directories`. The constructor blocks until it
/// has them all. No lock file is created, and the kernel releases the locks of a killed process.
/// A directory that cannot be opened or locked is skipped.
class DirectoryLock {
public:
    explicit DirectoryLock(const std::vector<std::filesystem::path>& directories);
    ~DirectoryLock();
    DirectoryLock(const DirectoryLock&) = delete;
    DirectoryLock& operator=(const DirectoryLock&) = delete;

private:
    std::vector<int> descriptors_;
};

}  // namespace mscred
