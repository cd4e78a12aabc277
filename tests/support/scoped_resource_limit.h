#pragma once

#include <sys/resource.h>

#include <csignal>
#include <fstream>

namespace mscred::testing {

/// Lowers one resource limit of this process for the lifetime of the object. Child processes that
/// start during that time inherit the limit.
class ScopedResourceLimit {
public:
    /// Makes a write fail, as on a full disk, if it extends a file beyond `limitBytes`.
    static ScopedResourceLimit limitFileSize(rlim_t limitBytes) {
        return {RLIMIT_FSIZE, limitBytes, SIG_IGN};
    }
    /// Makes SIGXFSZ kill the process during a write that extends a file beyond `limitBytes`.
    static ScopedResourceLimit killOnFileSizeLimit(rlim_t limitBytes) {
        return {RLIMIT_FSIZE, limitBytes, SIG_DFL};
    }
    /// Makes an allocation fail if the data segment would exceed `limitBytes` in total.
    static ScopedResourceLimit limitDataSegment(rlim_t limitBytes) {
        return {RLIMIT_DATA, limitBytes, SIG_DFL};
    }

    static rlim_t getDataSegmentBytes() {
        std::ifstream status("/proc/self/status");
        for (std::string token; status >> token && token != "VmData:";) {
        }
        rlim_t kilobytes = 0;
        status >> kilobytes;
        return kilobytes << 10;
    }

    ~ScopedResourceLimit() { setrlimit(resource_, &previousLimit_); }
    ScopedResourceLimit(const ScopedResourceLimit&) = delete;

private:
    ScopedResourceLimit(int resource, rlim_t limitBytes, sighandler_t signalHandler)
        : resource_(resource) {
        getrlimit(resource, &previousLimit_);
        const rlimit loweredLimit{limitBytes, previousLimit_.rlim_max};
        setrlimit(resource, &loweredLimit);
        std::signal(SIGXFSZ, signalHandler);
    }

    int resource_;
    rlimit previousLimit_{};
};

/// Writes a float64 .npy array of zeros [rowCount, columnCount] as a sparse file, which occupies
/// almost no disk space.
inline void writeSparseNpyFile(const std::string& path, size_t rowCount, size_t columnCount) {
    const std::string header = "{'descr': '<f8', 'fortran_order': False, 'shape': (" +
                               std::to_string(rowCount) + ", " + std::to_string(columnCount) +
                               "), }";
    std::ofstream file(path, std::ios::binary);
    file << "\x93NUMPY\1" << '\0' << static_cast<char>(header.size()) << '\0' << header;
    file.seekp(static_cast<std::streamoff>(rowCount * columnCount * sizeof(double)), std::ios::cur)
        .put(0);
}

}  // namespace mscred::testing

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SKIP_IF_SANITISED() \
    QSKIP("A sanitizer aborts on allocation failure instead of throwing std::bad_alloc.")
#else
#define SKIP_IF_SANITISED() static_cast<void>(0)
#endif
