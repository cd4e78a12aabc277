#include "core/report/curve.h"

#include <algorithm>

#include "core/report/pyramid.h"
#include "core/timeseries/resampling_config.h"

namespace mscred {
namespace {

template <typename Entries>
std::vector<Extent> buildParentLevel(const Entries& childLevel) {
    std::vector<Extent> parentLevel(childLevel.size() / kPyramidFanOut);
    for (size_t entry = 0; entry < parentLevel.size(); ++entry) {
        Extent extent;
        for (int childIndex = 0; childIndex < kPyramidFanOut; ++childIndex)
            extent.expandToInclude(childLevel[entry * kPyramidFanOut + childIndex]);
        parentLevel[entry] = extent;
    }
    return parentLevel;
}

}  // namespace

AxisInterval Extent::computeAxisRange() const {
    if (isEmpty()) return {};
    const double margin = std::max(0.06 * high - 0.06 * low, std::abs(high) * 1e-12);
    const double constantValueMargin = low == 0 ? 1.0 : std::abs(low) * 0.01;
    const double padding = high > low ? margin : constantValueMargin;
    return {low - padding, high + padding};
}

Curve::Curve(std::span<const double> values) : values_(values) {
    buildPyramid();
}

Curve::Curve(std::span<const float> values, size_t offset, size_t stride)
    : ownedValues_(values.size() / stride), values_(ownedValues_) {
    for (size_t row = 0; row < ownedValues_.size(); ++row)
        ownedValues_[row] = values[row * stride + offset];
    buildPyramid();
}

Curve::Curve(std::vector<double>&& values)
    : ownedValues_(std::move(values)), values_(ownedValues_) {
    buildPyramid();
}

void Curve::buildPyramid() {
    pyramidLevels_.push_back(buildParentLevel(values_));
    while (!pyramidLevels_.back().empty())
        pyramidLevels_.push_back(buildParentLevel(pyramidLevels_.back()));
}

Extent Curve::computeExtent(int64_t firstRow, int64_t endRow) const {
    Extent extent;
    visitPyramidEntries(firstRow, endRow, [&](int level, int64_t firstEntry, int64_t endEntry) {
        if (level == 0) {
            for (int64_t row = firstEntry; row < endEntry; ++row)
                extent.expandToInclude(values_[row]);
        } else {
            for (int64_t entry = firstEntry; entry < endEntry; ++entry)
                extent.expandToInclude(pyramidLevels_[level - 1][entry]);
        }
    });
    return extent;
}

Trace Curve::computeTrace(const Timeline& timeline, AxisInterval visibleInterval,
                          int columnCount) const {
    // One extra row on each side extends the line to the edges of the plot.
    const int64_t firstRow =
        std::max<int64_t>(timeline.findRowAtOrAfter(visibleInterval.from) - 1, 0);
    const int64_t endRow =
        std::min(timeline.findRowAtOrAfter(visibleInterval.to) + 1, timeline.getRowCount());
    const double columnWidth = visibleInterval.getLength() / columnCount;
    Trace trace{.isDecimated = endRow - firstRow > columnCount};
    const double maxConnectedDistance = std::max((kDefaultFillLimit + 1) * timeline.getRowSpacing(),
                                                 trace.isDecimated ? 1.5 * columnWidth : 0);
    const auto appendSample = [&](double axisPosition, const Extent& values) {
        if (values.isEmpty()) return;
        const bool isConnectedToPrevious =
            !trace.samples.empty() &&
            axisPosition - trace.samples.back().axisPosition <= maxConnectedDistance;
        trace.samples.push_back({axisPosition, values, isConnectedToPrevious});
        trace.extent.expandToInclude(values);
    };

    if (trace.isDecimated) {
        const std::vector<int64_t> edges =
            computeColumnEdges(timeline, visibleInterval, columnCount);
        for (int column = 0; column < columnCount; ++column)
            appendSample(visibleInterval.from + (column + 0.5) * columnWidth,
                         computeExtent(edges[column], edges[column + 1]));
    } else {
        for (int64_t row = firstRow; row < endRow; ++row)
            appendSample(timeline.getAxisPosition(row), computeExtent(row, row + 1));
    }
    return trace;
}

std::vector<int64_t> computeColumnEdges(const Timeline& timeline, AxisInterval visibleInterval,
                                        int columnCount) {
    std::vector<int64_t> edges(columnCount + 1);
    for (int edge = 0; edge <= columnCount; ++edge)
        edges[edge] = timeline.findRowAtOrAfter(visibleInterval.from +
                                                visibleInterval.getLength() * edge / columnCount);
    return edges;
}

}  // namespace mscred
