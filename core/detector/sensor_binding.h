#pragma once

#include "core/base/errors.h"
#include "core/detector/model.h"
#include "core/detector/operating/operating_stage.h"

namespace mscred {

/// What to do where the data has no column for one of the model's sensors.
enum class MissingSensors { Reject, Exclude };

/// What MissingSensors::Reject throws, so that a front end can offer to exclude them.
struct MissingSensorsError : InputError {
    using InputError::InputError;
};

/// How the sensors of a series supply those of a model. The vectors are in the model's order.
struct SensorBinding {
    /// Into the sensors of OperatingBatch::extendRows(); -1 for an absent sensor.
    std::vector<int> sensorIndices;
    std::vector<UnitConversion> unitConversions;  ///< From the data's unit to the model's.
    InputBinding inputs;
    std::vector<Diagnostic> notices;
};

/// Returns the index in `series` of each of the model's sensors, or -1 for an absent or
/// calculated one.
std::vector<int> matchSensors(const SeriesView& series, const Model& model);

/// Returns the sensors of `series` for Model::listSourceNames(), or nothing if one is absent.
std::optional<SeriesView> selectSourceSensors(const SeriesView& series, const Model& model);

/// Matches sensors and the inputs of expressions by name. Throws InputError where none matches, an
/// input of the running condition is absent, or a unit cannot be converted.
SensorBinding bindSensors(const SeriesView& series, const Model& model,
                          MissingSensors missingSensors);

/// Returns a hash of up to 1,024 evenly spaced rows of `rows`, over every sensor of `series`.
uint64_t computeRowHash(const SeriesView& series, const RowRange& rows);

/// Returns those of Model::trainedRanges that `series` contains with the same values.
std::vector<RowRange> findTrainedRows(const SeriesView& series, const Model& model);

}  // namespace mscred
