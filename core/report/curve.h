#pragma once

#include <cmath>
#include <span>

#include "core/report/timeline.h"

namespace mscred {

/// The minimum and maximum of a set of values, ignoring NaN.
struct Extent {
    double low = INFINITY;
    double high = -INFINITY;

    bool isEmpty() const { return low > high; }
    void expandToInclude(const Extent& other) {
        low = other.low < low ? other.low : low;
        high = other.high > high ? other.high : high;
    }
    void expandToInclude(double value) { expandToInclude({value, value}); }
    /// Returns an axis range: the extent with a margin at each end, so its length is never zero.
    AxisInterval computeAxisRange() const;
};

/// The drawable samples of a curve: one per row or, if the rows outnumber the pixel columns
/// (isDecimated), one extent per column.
struct Trace {
    struct Sample {
        double axisPosition;
        Extent values;
        /// False after a time gap or a run of missing values, where the line is interrupted.
        bool isConnectedToPrevious;
    };

    bool isDecimated = false;
    std::vector<Sample> samples;
    Extent extent;
};

/// A sequence of values with a min/max pyramid, so that the drawing cost is independent of the row
/// count and decimation preserves single-sample spikes.
class Curve {
public:
    /// References `values` without copying, so they must outlive the Curve.
    explicit Curve(std::span<const double> values);
    /// Copies values[offset + i * stride], which is one column of a row-major matrix.
    Curve(std::span<const float> values, size_t offset, size_t stride);
    explicit Curve(std::vector<double>&& values);
    Curve(Curve&&) = default;
    Curve& operator=(Curve&&) = default;

    double getValue(int64_t row) const { return values_[row]; }
    /// Returns the exact minimum and maximum of rows [firstRow, endRow).
    Extent computeExtent(int64_t firstRow, int64_t endRow) const;
    Extent computeExtent() const { return computeExtent(0, std::ssize(values_)); }
    Trace computeTrace(const Timeline& timeline, AxisInterval visibleInterval,
                       int columnCount) const;

private:
    void buildPyramid();

    std::vector<double> ownedValues_;
    std::span<const double> values_;
    std::vector<std::vector<Extent>> pyramidLevels_;
};

/// Divides `visibleInterval` into `columnCount` equal columns, and returns their columnCount + 1
/// row boundaries: column c covers rows [edges[c], edges[c + 1]).
std::vector<int64_t> computeColumnEdges(const Timeline& timeline, AxisInterval visibleInterval,
                                        int columnCount);

}  // namespace mscred
