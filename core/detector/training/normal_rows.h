#pragma once

#include <algorithm>

#include "core/timeseries/row_range.h"
#include "core/timeseries/series_view.h"
#include "core/timeseries/step_batch.h"

namespace mscred {

/// No ranges select every row. Throws InputError for rows outside [0, rowCount).
std::vector<RowRange> sortAndMergeRanges(std::vector<RowRange> ranges, int64_t rowCount);

/// Returns the parts of batch.segments that the sorted, disjoint `ranges` of rows cover. `batch` is
/// a whole series.
std::vector<Segment> selectSegments(const StepBatch& batch, std::span<const RowRange> ranges);

/// Returns about how many time steps training makes of the rows in `ranges`, without resampling
/// them. A `samplingInterval` of zero counts the rows.
int64_t estimateStepCount(const SeriesView& series, std::span<const RowRange> ranges,
                          Duration samplingInterval);

template <typename IndexType>
struct ValidationSplit {
    std::vector<Interval<IndexType>> fit;
    std::vector<Interval<IndexType>> validation;
};

/// Holds out the last quarter of `intervals` for validation. From 40,000 elements on it holds out
/// the last quarter of each part of about 20,000, so that both sets cover every season.
template <typename IndexType>
ValidationSplit<IndexType> splitForValidation(const std::vector<Interval<IndexType>>& intervals) {
    constexpr int64_t kPartLength = 20'000;
    const int64_t totalLength = countSteps(intervals);
    const int64_t partCount = std::max<int64_t>(totalLength / kPartLength, 1);
    ValidationSplit<IndexType> split;
    int64_t assignedLength = 0;
    int64_t endQuarter = 3;  // Where the present piece ends, in quarters of a part.
    for (auto [first, end] : intervals) {
        while (first < end) {
            const int64_t boundary = endQuarter * totalLength / (4 * partCount);
            const int64_t length = std::min(end - first, boundary - assignedLength);
            const bool isValidation = endQuarter % 4 == 0;
            if (length > 0)
                (isValidation ? split.validation : split.fit).push_back({first, first + length});
            first += length;
            assignedLength += length;
            if (assignedLength == boundary) endQuarter += isValidation ? 3 : 1;
        }
    }
    return split;
}

}  // namespace mscred
