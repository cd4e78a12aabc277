#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/diagnostic.h"
#include "core/io/import_options.h"
#include "core/io/source_traits.h"
#include "core/timeseries/series_view.h"

namespace mscred {

struct Sensor {
    std::string name;            ///< Unique, user-supplied UTF-8; it must be escaped for display.
    std::string unit;            ///< From a units row or an attribute; empty if unknown.
    std::vector<double> values;  ///< [rowCount]: finite, or NaN for a missing value.
};

/// The role that the import assigned to a column of the source file.
struct SourceColumn {
    enum class Role { Sensor, Time, Label, Tag, Value, Excluded };

    std::string name;
    Role role = Role::Sensor;
};

/// A daylight-saving transition. From `effectiveTime` onwards, Series::times equals the file's
/// wall-clock time plus `offset`.
struct ClockChange {
    Time effectiveTime;
    Duration offset{};
};

/// Converts `clockTime` to the time axis; `initialOffset` is the offset before the first of
/// `changes`. A repeated time maps to its first occurrence, and a skipped time to the last
/// nanosecond before the change.
Time convertClockToAxis(Time clockTime, std::span<const ClockChange> changes,
                        Duration initialOffset);

/// A multivariate time series as imported, before resampling and forward fill.
struct Series {
    std::vector<Sensor> sensors;
    TimeKind timeKind = TimeKind::None;
    std::vector<Time> times;  ///< Strictly increasing; empty for TimeKind::None.
    std::vector<ClockChange> clockChanges;
    /// [rowCount]: 1 for a known anomaly; empty without labels.
    std::vector<uint8_t> labels;

    /// One notice for each item that the import dropped or changed.
    std::vector<Diagnostic> notices;
    /// The requested options, completed with the detected values.
    ImportOptions resolvedOptions;
    std::vector<SourceColumn> sourceColumns;
    /// Names in ImportOptions::ignore that match no column or tag.
    std::vector<std::string> unmatchedIgnoredNames;
    /// The number of rows merged into a row with an equal time.
    int64_t duplicateRowCount = 0;
    std::vector<std::string> fileNames;  ///< Of the files read, without their directories.
    SourceTraits traits;
    std::vector<UtcOffsetSpan> utcOffsets;  ///< In any order; empty if the files give no offsets.

    int64_t getRowCount() const { return sensors.empty() ? 0 : std::ssize(sensors.front().values); }
    bool hasTimes() const { return timeKind != TimeKind::None; }
    /// The view is valid until the series changes.
    operator SeriesView() const;

    std::vector<std::string> getSensorNames() const;
    /// Returns the index of the sensor called `name`, or else of the only sensor whose name differs
    /// from it just in letter case and spacing.
    std::optional<int> findSensor(std::string_view name) const;
    /// Looks up all `names` like findSensor(), in one pass over the sensors. No sensor matches two
    /// different names.
    std::vector<std::optional<int>> findSensors(const std::vector<std::string>& names) const;

    /// Convert between the monotonic axis of `times` and the file's wall-clock time.
    Time toClockTime(Time time) const;
    Time toAxisTime(Time clockTime) const;

    /// Returns the wall-clock time of `row` as formatTime() formats it, or the row index if the
    /// series has no times.
    std::string formatRowTime(int64_t row) const;
};

}  // namespace mscred
