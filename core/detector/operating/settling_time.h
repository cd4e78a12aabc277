#pragma once

#include "core/timeseries/operating_mode.h"
#include "core/timeseries/row_range.h"
#include "core/timeseries/series_view.h"

namespace mscred {

/// The default preset's shortest scale. A start is a step change, and no scale can tell a shorter
/// transient from the step itself.
inline constexpr int64_t kMinDefaultSettlingStepCount = 10;

/// Returns the median, over the starts within `normalRows`, of the time steps until every sensor
/// has entered the range that it keeps in the second halves of the runs. The result is at least
/// kMinDefaultSettlingStepCount. `modes` is for no settling time, and a `timeStep` of zero counts
/// rows.
int64_t estimateSettlingStepCount(const SeriesView& series, std::span<const OperatingMode> modes,
                                  std::span<const RowRange> normalRows, Duration timeStep);

/// Returns the parts of the sorted `ranges` that are in OperatingMode::Running. Empty `modes`
/// select every row.
std::vector<RowRange> selectRunningRows(std::span<const RowRange> ranges,
                                        std::span<const OperatingMode> modes);

}  // namespace mscred
