#include "core/detector/training/normal_rows.h"

#include <format>

#include "core/base/errors.h"

namespace mscred {

std::vector<RowRange> sortAndMergeRanges(std::vector<RowRange> ranges, int64_t rowCount) {
    if (ranges.empty()) return {{0, rowCount - 1}};
    std::ranges::sort(ranges, {}, &RowRange::first);
    std::vector<RowRange> merged;
    for (const RowRange& range : ranges) {
        if (range.first < 0 || range.last < range.first || range.last >= rowCount) {
            throw InputError(
                std::format("Cannot train on rows {} to {}: the data has rows 0 to {}.",
                            range.first, range.last, rowCount - 1));
        }
        if (!merged.empty() && range.first <= merged.back().last + 1)
            merged.back().last = std::max(merged.back().last, range.last);
        else
            merged.push_back(range);
    }
    return merged;
}

std::vector<Segment> selectSegments(const StepBatch& batch, std::span<const RowRange> ranges) {
    std::vector<Segment> selected;
    for (auto [firstRow, lastRow] : ranges) {
        while (firstRow <= lastRow && batch.getStep(firstRow) == kNoStep) ++firstRow;
        while (firstRow <= lastRow && batch.getStep(lastRow) == kNoStep) --lastRow;
        if (firstRow > lastRow) continue;
        // Two ranges of oversampled rows can share a step.
        const StepIndex first =
            std::max(batch.getStep(firstRow), selected.empty() ? StepIndex() : selected.back().end);
        const StepIndex end = batch.getStep(lastRow) + 1;
        for (auto segment = std::ranges::upper_bound(batch.segments, first, {}, &Segment::end);
             first < end && segment != batch.segments.end() && segment->first < end; ++segment)
            selected.push_back({std::max(segment->first, first), std::min(segment->end, end)});
    }
    return selected;
}

int64_t estimateStepCount(const SeriesView& series, std::span<const RowRange> ranges,
                          Duration samplingInterval) {
    int64_t stepCount = 0;
    for (const RowRange& range : ranges) {
        int64_t rangeStepCount = range.getRowCount();
        if (samplingInterval > Duration() && series.hasTimes()) {
            const Duration duration = series.times[range.last] - series.times[range.first];
            rangeStepCount = std::min(rangeStepCount, duration / samplingInterval + 1);
        }
        stepCount += rangeStepCount;
    }
    return stepCount;
}

}  // namespace mscred
