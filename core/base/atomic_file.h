#pragma once

#include <filesystem>
#include <span>
#include <string_view>

namespace mscred {

inline constexpr std::string_view kStandardOutputPath = "/dev/stdout";

/// Whether `path` is kStandardOutputPath, or another name of the pipe or file that descriptor 1 has
/// open.
bool isStandardOutput(const std::filesystem::path& path);

/// Whether both paths exist and have the same device and inode, for any file type.
bool isSameInode(const std::filesystem::path& first, const std::filesystem::path& second);

/// Writes to a temporary file in the directory of `path` and renames it in commitWrites(), so that
/// a crash, a full disk or an exception leaves any existing file intact. The constructor throws
/// InputError if `path` cannot be opened or is write-protected, and later failures throw
/// std::system_error; both name the path. Devices, pipes and standard output are written directly.
class AtomicFile {
public:
    explicit AtomicFile(const std::filesystem::path& path);
    ~AtomicFile();
    AtomicFile(const AtomicFile&) = delete;
    AtomicFile& operator=(const AtomicFile&) = delete;

    /// Each call is an unbuffered system call, so `bytes` should be a large block.
    void writeBytes(std::string_view bytes);
    void commitWrites();

    /// Commits `files` as a set. Every file is synchronised to disk before any target changes, and
    /// the earlier targets are unlinked before the first rename, so that a crash can leave a subset
    /// of the earlier files or of the new ones, but never both.
    static void commitAll(std::span<AtomicFile* const> files);

    /// Returns a path from which the uncommitted content can be read, or an empty path if the file
    /// is written directly.
    std::filesystem::path getTemporaryPath() const;

private:
    void openTemporaryFile();
    [[noreturn]] void throwWriteError() const;

    std::filesystem::path path_;
    std::filesystem::path temporaryPath_;  ///< Empty if `path_` is written directly.
    /// Whether `temporaryPath_` has a directory entry, which the destructor must remove.
    bool isTemporaryFileLinked_ = false;
    int descriptor_ = -1;
};

void writeFileAtomically(const std::filesystem::path& path, std::string_view bytes);

}  // namespace mscred
