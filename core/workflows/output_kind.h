#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace mscred {

enum class OutputKind {
    Model,
    Checkpoint,
    Scores,
    Expected,
    Terms,
    Events,
    Report,
    Json,
    Tensors,
    Series,  ///< A data file, as `convert` and `generate` write it.
    Units,   ///< The units file of a Series in CSV format.
};

/// Inspects the content of the regular file at `path`. Returns the reason why it is not an earlier
/// output of `kind`, or std::nullopt if it is one. An events table with a verdict or a note does
/// not qualify. For OutputKind::Series the format is no proof, because users' data files share it.
std::optional<std::string> findKindMismatch(const std::filesystem::path& path, OutputKind kind);

}  // namespace mscred
