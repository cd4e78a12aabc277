#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/detector/detector_config.h"
#include "core/detector/operating/operating_rules.h"
#include "core/timeseries/row_range.h"
#include "core/timeseries/time.h"

namespace mscred {

/// Returns "default" or "paper".
std::string_view getPresetName(Preset preset);
/// Throws InputError for an unknown name.
Preset parsePreset(std::string_view name);

/// A number of time steps, or a duration.
using SettlingTime = std::variant<int, Duration>;

/// What the user requests. An empty field follows from the preset and the normal rows.
struct TrainingSettings {
    Preset preset = Preset::Default;
    std::vector<RowRange> normalRows;      ///< In any order; empty selects every row.
    std::vector<std::string> sensorNames;  ///< Empty selects every sensor.
    std::optional<Duration> samplingInterval;
    std::optional<int> fillLimit;
    std::string runningCondition;  ///< Empty where every row is running.
    std::optional<SettlingTime> settlingTime;
    std::vector<SensorDefinition> definitions;  ///< Modelled in addition to sensorNames.

    std::optional<int> width;
    std::vector<int> scaleLengths;  ///< In steps, ascending.
    std::optional<int> sequenceLength;
    std::optional<int> frameStride;
    std::optional<int> batchSize;
    /// 0 keeps the initial weights. Without initial weights it leaves the network out of the score.
    std::optional<int> epochCount;
    std::optional<float> learningRate;
    uint64_t seed = 0;

    bool operator==(const TrainingSettings&) const = default;
};

/// Fills in the preset for this size of data and applies the other settings. It takes microseconds,
/// so a form can show what an empty field stands for. Throws InputError for a value out of range.
DetectorConfig resolveDetectorConfig(const TrainingSettings& settings, int sensorCount,
                                     int64_t normalStepCount);

}  // namespace mscred
