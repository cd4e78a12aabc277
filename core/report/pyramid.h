#pragma once

#include <cstdint>

namespace mscred {

/// The number of entries of a pyramid level that one entry of the next level aggregates. Level 0 is
/// the data.
inline constexpr int64_t kPyramidFanOut = 16;

/// Covers the rows [firstEntry, endEntry) with O(log n) pyramid entries, and calls
/// visit(level, firstEntry, endEntry) for each contiguous run of those entries.
template <typename Visitor>
void visitPyramidEntries(int64_t firstEntry, int64_t endEntry, const Visitor& visit) {
    for (int level = 0; firstEntry < endEntry; ++level) {
        const int64_t firstParentEntry = (firstEntry + kPyramidFanOut - 1) / kPyramidFanOut;
        const int64_t endParentEntry = endEntry / kPyramidFanOut;
        if (firstParentEntry >= endParentEntry) return visit(level, firstEntry, endEntry);
        visit(level, firstEntry, firstParentEntry * kPyramidFanOut);
        visit(level, endParentEntry * kPyramidFanOut, endEntry);
        firstEntry = firstParentEntry;
        endEntry = endParentEntry;
    }
}

}  // namespace mscred
