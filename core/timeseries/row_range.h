#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace mscred {

/// Loaded rows, counted from 0. Both ends are included.
struct RowRange {
    int64_t first = 0;
    int64_t last = 0;

    int64_t getRowCount() const { return last - first + 1; }
    bool operator==(const RowRange&) const = default;
};

/// Returns 1 for each of `rowCount` rows that lies in one of `ranges`, and 0 for the others.
std::vector<uint8_t> makeRowMask(std::span<const RowRange> ranges, int64_t rowCount);

/// The inverse of makeRowMask(): returns the maximal runs of non-zero elements.
std::vector<RowRange> findMaskedRanges(std::span<const uint8_t> mask);

}  // namespace mscred
