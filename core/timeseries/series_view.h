#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/timeseries/time.h"

namespace mscred {

struct SensorView {
    std::string_view name;
    std::string_view unit;           ///< Empty where it is unknown.
    std::span<const double> values;  ///< One for each row: finite, or NaN where missing.
};

/// Rows of sensor values in memory that the caller owns. It is all that the detector reads.
struct SeriesView {
    int64_t rowCount = 0;
    std::vector<SensorView> sensors;
    std::span<const Time> times;      ///< Strictly ascending; empty where rows have no times.
    std::span<const uint8_t> labels;  ///< 1 on anomalous rows; empty where there are no labels.

    bool hasTimes() const { return !times.empty(); }

    SeriesView sliceRows(int64_t firstRow, int64_t sliceRowCount) const;
    /// Index -1 gives a sensor with an empty `values`, which stands for one that is absent.
    SeriesView selectSensors(std::span<const int> sensorIndices) const;

    /// For each name, the index of the sensor with that name, or else of the only sensor that
    /// differs from it in letter case and spacing alone. No sensor is returned twice.
    std::vector<std::optional<int>> findSensors(std::span<const std::string> names) const;
};

}  // namespace mscred
