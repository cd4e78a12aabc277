#pragma once

#include <vector>

#include "core/timeseries/index.h"

namespace mscred {

/// Expected values and deviations of consecutive steps. All but `maxRatios` are [steps, sensors],
/// and values are standardised by ExpectedValueModel::offset and scale.
struct DeviationTable {
    std::vector<float> observed;  ///< NaN where missing.
    std::vector<float> expected;
    std::vector<float> bands;  ///< The half-widths of the normal bands.
    /// The magnitude of the running median of (observed - expected) / band. 0 where the sensor is
    /// missing or not predictable.
    std::vector<float> ratios;
    /// [steps]: the largest of `ratios`. NaN where no predictable sensor has a running median.
    std::vector<float> maxRatios;

    int getSensorCount() const { return maxRatios.empty() ? 0 : ratios.size() / maxRatios.size(); }
    /// For a table that begins at the first step of a series.
    size_t getCellIndex(StepIndex step, int sensor) const {
        return step.getValue() * getSensorCount() + sensor;
    }
    float getRatio(StepIndex step, int sensor) const { return ratios[getCellIndex(step, sensor)]; }
};

}  // namespace mscred
