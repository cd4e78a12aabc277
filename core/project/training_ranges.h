#pragma once

#include <vector>

#include "core/timeseries/row_range.h"

namespace mscred {

/// The rows that the user has selected for training. Each list is sorted, and its ranges neither
/// overlap nor adjoin.
struct TrainingRanges {
    std::vector<RowRange> normal;  ///< Empty means the whole file.
    std::vector<RowRange> excluded;
    bool isSuggested = false;  ///< `normal` is a default, which the user's first range replaces.

    void addRange(const RowRange& rows, bool isExcluded);

    bool operator==(const TrainingRanges&) const = default;
};

inline bool rangesOverlap(const RowRange& left, const RowRange& right) {
    return left.first <= right.last && right.first <= left.last;
}

/// Set union and difference on a sorted list of disjoint ranges.
void insertRange(std::vector<RowRange>& ranges, RowRange inserted);
void subtractRange(std::vector<RowRange>& ranges, const RowRange& subtracted);

}  // namespace mscred
