#include "core/timeseries/series_view.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "core/base/strings.h"

namespace mscred {

SeriesView SeriesView::sliceRows(int64_t firstRow, int64_t sliceRowCount) const {
    SeriesView slice = *this;
    const auto sliceColumn = [&](auto& column) {
        if (!column.empty()) column = column.subspan(firstRow, sliceRowCount);
    };
    slice.rowCount = sliceRowCount;
    for (SensorView& sensor : slice.sensors) sliceColumn(sensor.values);
    sliceColumn(slice.times);
    sliceColumn(slice.labels);
    return slice;
}

SeriesView SeriesView::selectSensors(std::span<const int> sensorIndices) const {
    SeriesView selection{rowCount, {}, times, labels};
    for (const int index : sensorIndices)
        selection.sensors.push_back(index < 0 ? SensorView() : sensors[index]);
    return selection;
}

std::vector<std::optional<int>> SeriesView::findSensors(std::span<const std::string> names) const {
    std::unordered_map<std::string_view, int> exactMatches;
    std::unordered_map<std::string, std::optional<int>> normalisedMatches;
    for (int sensor = 0; sensor < std::ssize(sensors); ++sensor) {
        exactMatches.emplace(sensors[sensor].name, sensor);
        const auto [entry, isUnique] =
            normalisedMatches.emplace(makeNameKey(sensors[sensor].name), sensor);
        if (!isUnique) entry->second.reset();
    }
    for (const std::string& name : names)
        if (exactMatches.contains(name)) normalisedMatches.erase(makeNameKey(name));

    std::vector<std::optional<int>> sensorIndices(names.size());
    std::ranges::transform(names, sensorIndices.begin(), [&](const std::string& name) {
        const auto match = exactMatches.find(name);
        return match != exactMatches.end()
                   ? match->second
                   : std::exchange(normalisedMatches[makeNameKey(name)], {});
    });
    return sensorIndices;
}

}  // namespace mscred
