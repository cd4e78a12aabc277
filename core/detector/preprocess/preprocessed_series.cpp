#include "core/detector/preprocess/preprocessed_series.h"

#include <algorithm>

#include "core/base/host_memory.h"

namespace mscred {

bool PreprocessedSeries::hasHistory(BufferIndex last, int64_t length) const {
    const auto segment = std::ranges::upper_bound(segments, last, {}, &Interval<BufferIndex>::end);
    return segment != segments.end() && last + 1 - segment->first >= length;
}

std::vector<int32_t> PreprocessedSeries::listWindowEnds(int64_t historyLength) const {
    std::vector<int32_t> windowEnds;
    resizeWithHugePages(windowEnds, getLength(), 0);
    auto next = windowEnds.begin();
    for (const auto [first, end] : segments) {
        for (auto last = std::max(first + historyLength - 1, BufferIndex()); last < end; ++last)
            *next++ = last.getValue();
    }
    windowEnds.erase(next, windowEnds.end());
    return windowEnds;
}

void PreprocessedSeries::appendBatch(PreprocessedSeries batch) {
    if (segments.empty()) {
        *this = std::move(batch);
        return;
    }
    const int64_t offset = getLength();
    for (const auto [first, end] : batch.segments) {
        if (first < BufferIndex())
            segments.back().end = end + offset;
        else
            segments.push_back({first + offset, end + offset});
    }
    if (!batch.missingMask.empty()) {
        missingMask.resize(values.size());
        missingMask.insert(missingMask.end(), batch.missingMask.begin(), batch.missingMask.end());
    }
    values.insert(values.end(), batch.values.begin(), batch.values.end());
    if (!missingMask.empty()) missingMask.resize(values.size());
}

}  // namespace mscred
