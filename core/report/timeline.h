#pragma once

#include "core/io/series.h"
#include "core/timeseries/row_range.h"

namespace mscred {

/// A closed interval of positions or values on a plot's axis.
struct AxisInterval {
    double from = 0;
    double to = 1;

    double getLength() const { return to - from; }
    bool operator==(const AxisInterval&) const = default;
};

struct Tick {
    double axisPosition = 0;
    std::string text;
};

int64_t countRowsInRanges(std::span<const RowRange> ranges);

/// Returns at most about `maxTickCount` ticks within `interval`, at multiples of 1, 2 or 5 times a
/// power of ten.
std::vector<Tick> computeNumericTicks(AxisInterval interval, int maxTickCount);

/// Maps rows to positions on a plot's time axis, and formats their times. An axis position is in
/// seconds after the first row, or is the row index if the series has no timestamps. The Series
/// must outlive the Timeline.
class Timeline {
public:
    /// `samplingInterval` is DataQuality::samplingInterval.
    Timeline(const Series& series, Duration samplingInterval)
        : series_(&series), samplingInterval_(samplingInterval) {}

    int64_t getRowCount() const { return series_->getRowCount(); }
    /// Returns the nominal distance between consecutive rows, in axis units.
    double getRowSpacing() const {
        return samplingInterval_ > Duration::zero() ? toSeconds(samplingInterval_) : 1.0;
    }

    double getAxisPosition(int64_t row) const {
        return series_->hasTimes() ? toSeconds(series_->times[row] - series_->times[0]) : row;
    }
    /// Returns the axis interval of `rows`, extended by half the row spacing at each end so that a
    /// single row has a non-zero width.
    AxisInterval getInterval(const RowRange& rows) const;
    AxisInterval getFullInterval() const { return getInterval({0, getRowCount() - 1}); }
    /// Returns the interval of `rows` with a margin on each side, clamped to the data.
    AxisInterval getPaddedInterval(const RowRange& rows) const;

    /// Returns the first row at or after `axisPosition`, or getRowCount() if there is none.
    int64_t findRowAtOrAfter(double axisPosition) const;
    int64_t findNearestRow(double axisPosition) const;

    std::vector<Tick> computeTicks(AxisInterval visibleInterval, int maxTickCount) const;
    /// Returns, for example, "2024-03-05 14:20", "90 s" or "row 12".
    std::string formatRowTime(int64_t row) const;
    /// Returns, for example, "2 h 30 min", or "150 rows" if the series has no timestamps.
    std::string formatRangeDuration(const RowRange& rows) const;

private:
    const Series* series_;
    Duration samplingInterval_;
};

}  // namespace mscred
