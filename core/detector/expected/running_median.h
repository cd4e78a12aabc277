#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/detector/expected/expected_value_model.h"

namespace mscred {

/// Calls consumeMedian(i, median) for each i in [first, end), with the median of those getValue(j)
/// within kDeviationRadius of i, and in [0, count), that are not NaN. The median is NaN where
/// getValue(i) is, and where fewer than a quarter of the values are present.
void computeRunningMedians(int64_t first, int64_t end, int64_t count, const auto& getValue,
                           const auto& consumeMedian) {
    std::vector<float> sorted;
    const auto insertValue = [&](int64_t index) {
        if (index < 0 || index >= count || std::isnan(getValue(index))) return;
        sorted.insert(std::ranges::lower_bound(sorted, getValue(index)), getValue(index));
    };
    for (int64_t index = first - kDeviationRadius; index < first + kDeviationRadius; ++index)
        insertValue(index);
    for (int64_t index = first; index < end; ++index) {
        insertValue(index + kDeviationRadius);
        const bool isDefined =
            !std::isnan(getValue(index)) && std::ssize(sorted) > kDeviationRadius / 2;
        consumeMedian(index, isDefined ? sorted[sorted.size() / 2] : NAN);
        const int64_t oldest = index - kDeviationRadius;
        if (oldest >= 0 && !std::isnan(getValue(oldest)))
            sorted.erase(std::ranges::lower_bound(sorted, getValue(oldest)));
    }
}

}  // namespace mscred
