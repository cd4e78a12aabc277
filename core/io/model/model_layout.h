#pragma once

#include "core/detector/model.h"
#include "core/io/hdf5/hdf5.h"

namespace mscred {

/// Writes the groups that docs/file-formats.md describes.
void writeModelGroups(hid_t root, Model model);

/// Checks each size before it allocates, and each value. Throws InputError.
Model readModelGroups(hid_t root);

/// Reads the group `weights` alone, whose arrays must fit `network`.
std::vector<float> readWeightsGroup(hid_t root, const NetworkConfig& network);

}  // namespace mscred
