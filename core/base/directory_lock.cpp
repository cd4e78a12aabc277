#include "core/base/directory_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <map>

namespace mscred {

DirectoryLock::DirectoryLock(const std::vector<std::filesystem::path>& directories) {
    // Each directory is locked once, in the order of (device, inode), which prevents deadlock.
    std::map<std::pair<dev_t, ino_t>, std::filesystem::path> orderedDirectories;
    for (const std::filesystem::path& directory : directories) {
        struct stat status{};
        if (::stat(directory.c_str(), &status) == 0)
            orderedDirectories[{status.st_dev, status.st_ino}] = directory;
    }
    for (const auto& [identity, directory] : orderedDirectories) {
        const int descriptor = ::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (descriptor < 0) continue;
        descriptors_.push_back(descriptor);
        ::flock(descriptor, LOCK_EX);
    }
}

DirectoryLock::~DirectoryLock() {
    for (const int descriptor : descriptors_) ::close(descriptor);
}

}  // namespace mscred
