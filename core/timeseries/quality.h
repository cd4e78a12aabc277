#pragma once

#include <cstdint>
#include <vector>

#include "core/base/job_control.h"
#include "core/timeseries/series_view.h"

namespace mscred {

struct SensorQuality {
    double missingFraction = 0;  ///< The fraction of rows without a value, in [0, 1].
    /// Minimum, maximum and mean are NaN if all values are missing.
    double minimum = 0;
    double maximum = 0;
    double mean = 0;
    bool isConstant = false;
    /// The value normally changes between rows, but has one long constant run.
    bool isStuck = false;
    int64_t longestConstantRunLength = 0;  ///< The longest run of equal values, in rows.
    int64_t longestConstantRunStart = 0;   ///< The first row of that run.
};

/// An interval between consecutive rows with more than kDefaultFillLimit missing samples.
struct Gap {
    int64_t firstRowAfterGap = 0;
    Duration duration{};  ///< The time between the rows before and after the gap.
};

struct DataQuality {
    std::vector<SensorQuality> sensors;  ///< In the order of SeriesView::sensors.
    Duration samplingInterval{};         ///< Zero if the series has no times.
    std::vector<Gap> gaps;
    int64_t fillableGapCount = 0;  ///< The number of gaps short enough to be forward-filled.
};

DataQuality assessQuality(const SeriesView& series, const JobControl& job = {});

}  // namespace mscred
