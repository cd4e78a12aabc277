#pragma once

#include <filesystem>

#include "core/detector/training_settings.h"

// A weights file is any HDF5 file with a model's group `weights` and, optionally, the network's
// attributes of its group `settings`. The Python package writes such files, and a model file is
// one.

namespace mscred {

/// Returns the network's parameters, and fills the empty fields of `settings` from the file. Throws
/// InputError if a field that is set differs from the file. The file is parsed in a child process.
std::vector<float> loadWeights(const std::filesystem::path& path, TrainingSettings& settings);

struct StoredNetwork {
    ModelShape shape;  ///< The sensor count is unspecified, because no parameter depends on it.
    std::vector<float> parameters;
};

/// Reads the bytes of a model file, or of a weights file with settings. It starts no child process,
/// which is unsafe within an interpreter. Throws InputError, which names `fileName`.
StoredNetwork deserialiseNetwork(std::string_view image, std::string_view fileName);

}  // namespace mscred
