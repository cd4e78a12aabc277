#include "core/project/training_ranges.h"

#include <algorithm>

namespace mscred {

void TrainingRanges::addRange(const RowRange& rows, bool isExcluded) {
    if (isExcluded) return insertRange(excluded, rows);
    if (isSuggested) normal.clear();
    isSuggested = false;
    insertRange(normal, rows);
}

void insertRange(std::vector<RowRange>& ranges, RowRange inserted) {
    std::erase_if(ranges, [&](const RowRange& range) {
        if (range.last + 1 < inserted.first || inserted.last + 1 < range.first) return false;
        inserted = {std::min(inserted.first, range.first), std::max(inserted.last, range.last)};
        return true;
    });
    ranges.insert(std::ranges::upper_bound(ranges, inserted.first, {}, &RowRange::first), inserted);
}

void subtractRange(std::vector<RowRange>& ranges, const RowRange& subtracted) {
    std::vector<RowRange> remaining;
    for (const RowRange& range : ranges) {
        if (range.first < subtracted.first)
            remaining.push_back({range.first, std::min(range.last, subtracted.first - 1)});
        if (range.last > subtracted.last)
            remaining.push_back({std::max(range.first, subtracted.last + 1), range.last});
    }
    ranges = std::move(remaining);
}

}  // namespace mscred
