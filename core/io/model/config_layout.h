#pragma once

#include "core/detector/detector_config.h"
#include "core/io/hdf5/hdf5.h"

namespace mscred {

/// Writes the group `settings`.
void writeDetectorConfig(hid_t root, const DetectorConfig& config);

/// Reads and validates the group `settings`. Formats 1 and 2, which store a preset's name in place
/// of the algorithm's choices, are migrated. Throws InputError.
DetectorConfig readDetectorConfig(hid_t root, int sensorCount);

}  // namespace mscred
