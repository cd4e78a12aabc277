#pragma once

#include <optional>
#include <string_view>

#include "core/timeseries/time.h"

namespace mscred {

/// Parses a year-first date with an optional time of day and UTC offset, from user input or from
/// formatTime().
std::optional<Time> parseTime(std::string_view text);

/// Parses a number followed by ns, us, ms, s, min, h or d. The default unit is seconds.
std::optional<Duration> parseDuration(std::string_view text);

}  // namespace mscred
