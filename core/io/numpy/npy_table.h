#pragma once

#include <filesystem>
#include <string_view>

#include "core/io/table/raw_table.h"

namespace mscred {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// Reads a NumPy array with one or two dimensions, or a one-dimensional structured array.
RawTable readNpyTable(const std::filesystem::path& path, const ReadRequest& request);

}  // namespace mscred
