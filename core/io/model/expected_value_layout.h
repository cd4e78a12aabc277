#pragma once

#include "core/detector/model.h"
#include "core/io/hdf5/hdf5.h"

namespace mscred {

/// Writes the group `expected`, if the model has expected values.
void writeExpectedValues(hid_t root, Model& model);
/// Reads that group into a model whose sensors and configuration are set. Throws InputError.
void readExpectedValues(hid_t root, Model& model);

}  // namespace mscred
