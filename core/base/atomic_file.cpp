#include "core/base/atomic_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <format>
#include <random>
#include <ranges>
#include <system_error>
#include <vector>

#include "core/base/errors.h"

namespace mscred {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFileDescriptorDirectory = "/proc/self/fd";

/// Makes the renames in `directory` survive a power failure. Errors are ignored, because the files
/// have already been replaced, and some file systems cannot synchronise a directory.
void synchroniseDirectory(const fs::path& directory) {
    const int descriptor = ::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) return;
    ::fsync(descriptor);
    ::close(descriptor);
}

}  // namespace

bool isSameInode(const fs::path& first, const fs::path& second) {
    // std::filesystem::equivalent reports an error for pipes and devices.
    struct stat firstStatus{};
    struct stat secondStatus{};
    return ::stat(first.c_str(), &firstStatus) == 0 && ::stat(second.c_str(), &secondStatus) == 0 &&
           firstStatus.st_dev == secondStatus.st_dev && firstStatus.st_ino == secondStatus.st_ino;
}

bool isStandardOutput(const fs::path& path) {
    // Character devices are exempt: /dev/null may take any number of outputs.
    return path == kStandardOutputPath ||
           (isSameInode(path, kStandardOutputPath) && !fs::is_character_file(path));
}

AtomicFile::AtomicFile(const fs::path& path) : path_(path) {
    std::error_code ignoredError;
    const fs::file_status existingStatus = fs::status(path, ignoredError);
    if (isStandardOutput(path)) {
        // Duplicates the descriptor, because reopening the path would lose the O_APPEND flag of a
        // shell's `>>` redirection.
        descriptor_ = ::dup(STDOUT_FILENO);
    } else if (fs::exists(existingStatus) && !fs::is_regular_file(existingStatus)) {
        descriptor_ = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
    } else if (!fs::exists(existingStatus)) {
        openTemporaryFile();
    } else if (::access(path.c_str(), W_OK) == 0) {
        // Replaces the target of a symbolic link, not the link.
        path_ = fs::canonical(path);
        openTemporaryFile();
        if (descriptor_ >= 0)
            ::fchmod(descriptor_, static_cast<mode_t>(existingStatus.permissions()));
    }
    if (descriptor_ < 0) {
        const std::string errorMessage = std::generic_category().message(errno);
        throw InputError(std::format("Cannot write {}: {}", path.string(), errorMessage));
    }
}

void AtomicFile::openTemporaryFile() {
    const fs::path directory = fs::absolute(path_).parent_path();
    temporaryPath_ = directory / std::format(".mscred-{:08x}.part", std::random_device()());
    // The kernel deletes an O_TMPFILE file when the process exits, even after a crash. NFS and FAT
    // do not support O_TMPFILE, and linking such a file requires /proc; a named temporary file is
    // used in those cases.
    if (fs::exists(kFileDescriptorDirectory))
        descriptor_ = ::open(directory.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
    isTemporaryFileLinked_ = descriptor_ < 0;
    if (isTemporaryFileLinked_)
        descriptor_ = ::open(temporaryPath_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

AtomicFile::~AtomicFile() {
    ::close(descriptor_);
    if (isTemporaryFileLinked_) ::unlink(temporaryPath_.c_str());
}

void AtomicFile::writeBytes(std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t writtenByteCount = ::write(descriptor_, bytes.data(), bytes.size());
        if (writtenByteCount < 0 && errno != EINTR) throwWriteError();
        if (writtenByteCount > 0) bytes.remove_prefix(writtenByteCount);
    }
}

void AtomicFile::commitWrites() {
    commitAll(std::array{this});
}

void AtomicFile::commitAll(std::span<AtomicFile* const> files) {
    std::vector<AtomicFile*> stagedFiles(files.begin(), files.end());
    std::erase_if(stagedFiles, [](const AtomicFile* file) { return file->temporaryPath_.empty(); });
    for (const AtomicFile* file : stagedFiles)
        if (::fsync(file->descriptor_) != 0) file->throwWriteError();
    for (AtomicFile* file : stagedFiles) {
        if (!file->isTemporaryFileLinked_ &&
            ::linkat(AT_FDCWD, file->getTemporaryPath().c_str(), AT_FDCWD,
                     file->temporaryPath_.c_str(), AT_SYMLINK_FOLLOW) != 0)
            file->throwWriteError();
        file->isTemporaryFileLinked_ = true;
    }
    for (const AtomicFile* file : stagedFiles | std::views::drop(1))
        if (::unlink(file->path_.c_str()) != 0 && errno != ENOENT) file->throwWriteError();
    for (AtomicFile* file : stagedFiles) {
        if (::rename(file->temporaryPath_.c_str(), file->path_.c_str()) != 0)
            file->throwWriteError();
        file->isTemporaryFileLinked_ = false;
    }
    for (const AtomicFile* file : stagedFiles)
        synchroniseDirectory(file->temporaryPath_.parent_path());
}

fs::path AtomicFile::getTemporaryPath() const {
    return isTemporaryFileLinked_ || temporaryPath_.empty()
               ? temporaryPath_
               : fs::path(kFileDescriptorDirectory) / std::to_string(descriptor_);
}

void AtomicFile::throwWriteError() const {
    const int errorCode = errno;
    throw std::system_error(errorCode, std::generic_category(), "Cannot write " + path_.string());
}

void writeFileAtomically(const fs::path& path, std::string_view bytes) {
    AtomicFile file(path);
    file.writeBytes(bytes);
    file.commitWrites();
}

}  // namespace mscred
