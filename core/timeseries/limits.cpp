#include "core/timeseries/limits.h"

#include <unistd.h>

#include <format>

#include "core/base/errors.h"
#include "core/base/host_memory.h"

namespace mscred {

void checkTableSize(uint64_t rowCount, uint64_t columnCount) {
    if (columnCount > kMaxColumnCount) {
        throw InputError(std::format("The table has {} columns; the limit is {}.", columnCount,
                                     kMaxColumnCount));
    }
    if (rowCount > kMaxRowCount) {
        throw InputError(
            std::format("The table has {} rows; the limit is {}.", rowCount, kMaxRowCount));
    }
    const double requiredBytes = static_cast<double>(rowCount * columnCount) * sizeof(double);
    const double physicalBytes =
        static_cast<double>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
    if (requiredBytes > 0.75 * physicalBytes) {
        throw InputError(std::format(
            "{} rows of {} columns need {:.1f} GB, and this machine has {:.1f} GB of memory.",
            rowCount, columnCount, requiredBytes / 1e9, physicalBytes / 1e9));
    }
}

void checkFreeMemory(uint64_t rowCount, uint64_t columnCount) {
    constexpr double kMinCheckedBytes = 1e6;
    const double requiredBytes = static_cast<double>(rowCount * columnCount) * sizeof(double);
    if (requiredBytes < kMinCheckedBytes) return;
    if (const auto freeBytes = static_cast<double>(getAvailableHostBytes());
        requiredBytes > freeBytes) {
        throw InputError(std::format(
            "The table needs {:.1f} GB more memory, and {:.1f} GB is free. Close other programs, "
            "or use fewer rows.",
            requiredBytes / 1e9, freeBytes / 1e9));
    }
}

void checkCompressionRatio(double uncompressedBytes, uint64_t compressedBytes) {
    constexpr double kMaxUncheckedBytes = 256e6;
    constexpr double kMaxCompressionRatio = 200;
    if (uncompressedBytes > kMaxUncheckedBytes &&
        uncompressedBytes > kMaxCompressionRatio * compressedBytes) {
        throw InputError(
            std::format("The file's {} bytes would decompress to {:.1f} GB; the maximum "
                        "compression ratio is {}. The file is damaged, "
                        "or declares data that was never written.",
                        compressedBytes, uncompressedBytes / 1e9, kMaxCompressionRatio));
    }
}

}  // namespace mscred
