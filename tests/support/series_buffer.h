#pragma once

#include <array>
#include <vector>

#include "core/timeseries/series_view.h"

namespace mscred::testing {

/// The memory behind a SeriesView of up to four sensors, for tests that link no importer.
struct SeriesBuffer {
    std::vector<Time> times;
    std::vector<std::vector<double>> columns;

    operator SeriesView() const {
        constexpr std::array<std::string_view, 4> kNames{"a", "b", "c", "d"};
        SeriesView view{.rowCount = std::ssize(times), .times = times};
        for (size_t sensor = 0; sensor < columns.size(); ++sensor)
            view.sensors.push_back({kNames.at(sensor), "", columns[sensor]});
        return view;
    }
};

}  // namespace mscred::testing
