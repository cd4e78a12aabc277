#pragma once

#include <filesystem>
#include <optional>

#include "core/base/atomic_file.h"
#include "core/detector/detection.h"

namespace mscred {

/// Writes the preprocessed series, and the observed and reconstructed frames of the window that
/// ends at the loaded row `row`, as an HDF5 file. `rowCount` is the number of loaded rows, and
/// `row` defaults to the last at which a window ends. Throws InputError if no window ends there.
void serialiseTensors(const std::shared_ptr<const Model>& model,
                      const std::shared_ptr<const NetworkInput>& input, int64_t rowCount,
                      std::optional<int64_t> row, AtomicFile& output);

/// Whether the file has exactly the datasets that serialiseTensors() writes.
bool isTensorFile(const std::filesystem::path& path);

}  // namespace mscred
