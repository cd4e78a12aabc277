#pragma once

#include <filesystem>
#include <string_view>

// The life cycle of a checkpoint: a front end selects its path with one of the first two functions,
// passes it to trainModel(), and removes the file once the finished model has been saved.

namespace mscred {

/// Returns MODEL.checkpoint, or an empty path if `modelPath` is a stream.
std::filesystem::path getCheckpointPath(const std::filesystem::path& modelPath);

/// Returns DIRECTORY/DIGEST.checkpoint, for a model that has no path yet. It creates `directory`,
/// and removes all but the four most recent checkpoints of other digests from it.
std::filesystem::path reserveCheckpointPath(const std::filesystem::path& directory,
                                            std::string_view trainingDigest);

/// Accepts an empty path. A failure is ignored, because an obsolete checkpoint affects no result.
void removeCheckpoint(const std::filesystem::path& path);

}  // namespace mscred
