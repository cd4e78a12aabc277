#include "core/timeseries/row_range.h"

#include <algorithm>

namespace mscred {

std::vector<uint8_t> makeRowMask(std::span<const RowRange> ranges, int64_t rowCount) {
    std::vector<uint8_t> mask(rowCount);
    for (const RowRange& range : ranges)
        std::fill_n(mask.begin() + range.first, range.getRowCount(), 1);
    return mask;
}

std::vector<RowRange> findMaskedRanges(std::span<const uint8_t> mask) {
    std::vector<RowRange> ranges;
    for (int64_t row = 0; row < std::ssize(mask); ++row) {
        if (mask[row] == 0) continue;
        if (row > 0 && mask[row - 1] != 0)
            ranges.back().last = row;
        else
            ranges.push_back({row, row});
    }
    return ranges;
}

}  // namespace mscred
