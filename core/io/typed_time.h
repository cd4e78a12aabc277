#pragma once

#include "core/io/series.h"

namespace mscred {

/// Converts a year-first time that a user typed to the axis of `series.times`. Without an offset,
/// `text` is in the offset or local time that the data has at that time. Returns nothing if `text`
/// is no such time or the data has no dates. Throws InputError if `text` has a non-zero offset and
/// the data's zone is unknown.
std::optional<Time> resolveTypedTime(const Series& series, std::string_view text);

}  // namespace mscred
