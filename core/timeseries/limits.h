#pragma once

#include <cstddef>
#include <cstdint>

namespace mscred {

inline constexpr int64_t kMaxColumnCount = 16'384;
inline constexpr int64_t kMaxRowCount = 200'000'000;
inline constexpr size_t kMaxLineBytes = size_t{64} << 20;

/// Throws InputError if a table of `rowCount` x `columnCount` doubles exceeds kMaxRowCount,
/// kMaxColumnCount or 75% of physical memory.
void checkTableSize(uint64_t rowCount, uint64_t columnCount);

/// Throws InputError if `rowCount` x `columnCount` additional doubles exceed the free memory.
void checkFreeMemory(uint64_t rowCount, uint64_t columnCount);

/// Throws InputError if `uncompressedBytes` exceeds both 256 MB and 200 times `compressedBytes`, a
/// ratio that measured data does not reach. This guards against decompression bombs.
void checkCompressionRatio(double uncompressedBytes, uint64_t compressedBytes);

}  // namespace mscred
