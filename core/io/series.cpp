#include "core/io/series.h"

#include <algorithm>
#include <ranges>

namespace mscred {

Time convertClockToAxis(Time clockTime, std::span<const ClockChange> changes,
                        Duration initialOffset) {
    Time time = clockTime + initialOffset;
    for (const ClockChange& change : changes) {
        if (time < change.effectiveTime) break;
        time = std::max(clockTime + change.offset, change.effectiveTime - 1ns);
    }
    return time;
}

std::vector<std::string> Series::getSensorNames() const {
    return {std::from_range, sensors | std::views::transform(&Sensor::name)};
}

std::optional<int> Series::findSensor(std::string_view name) const {
    const auto exactMatch = std::ranges::find(sensors, name, &Sensor::name);
    if (exactMatch != sensors.end()) return exactMatch - sensors.begin();
    return findSensors({std::string(name)}).front();
}

std::vector<std::optional<int>> Series::findSensors(const std::vector<std::string>& names) const {
    return SeriesView(*this).findSensors(names);
}

Series::operator SeriesView() const {
    SeriesView view{getRowCount(), {}, times, labels};
    for (const Sensor& sensor : sensors)
        view.sensors.push_back({sensor.name, sensor.unit, sensor.values});
    return view;
}

Time Series::toClockTime(Time time) const {
    const auto nextChange =
        std::ranges::upper_bound(clockChanges, time, {}, &ClockChange::effectiveTime);
    return nextChange == clockChanges.begin() ? time : time - std::prev(nextChange)->offset;
}

Time Series::toAxisTime(Time clockTime) const {
    return convertClockToAxis(clockTime, clockChanges, 0s);
}

std::string Series::formatRowTime(int64_t row) const {
    return hasTimes() ? formatTime(toClockTime(times[row]), timeKind) : std::to_string(row);
}

}  // namespace mscred
