#pragma once

#include <filesystem>

#include "core/detector/model.h"
#include "core/detector/training/checkpoint.h"

namespace mscred {

/// Replaces the file atomically.
void saveModel(const Model& model, const std::filesystem::path& path);
/// Throws InputError with the cause if the file is corrupt, is not a model or has a newer format.
Model loadModel(const std::filesystem::path& path);

/// These two functions convert to and from the bytes of a model file, which a project embeds.
/// `fileName` appears in error messages.
std::string serialiseModel(const Model& model);
Model deserialiseModel(std::string_view image, std::string_view fileName);

void saveCheckpoint(const Checkpoint& checkpoint, const std::filesystem::path& path);
Checkpoint loadCheckpoint(const std::filesystem::path& path);

/// These functions check only the format identifier, so they are also true for a corrupt file.
bool isModelFile(const std::filesystem::path& path);
bool isModelImage(std::string_view image);
bool isCheckpointFile(const std::filesystem::path& path);

}  // namespace mscred
