#pragma once

#include <string>
#include <string_view>

#include "core/io/time_parsing.h"

/// Conversion of NumPy's and pandas' datetime64: an integer count of ticks since 1970.
namespace mscred {

/// Returns the tick duration of a dtype such as "datetime64[us]" or "M8[s]". The default is 1 ns.
inline std::optional<Duration> parseDatetime64Unit(std::string_view type) {
    const size_t bracketIndex = type.find('[');
    if (bracketIndex == std::string_view::npos) return 1ns;
    const std::string unit(
        type.substr(bracketIndex + 1, type.find_first_of(",]") - bracketIndex - 1));
    return unit == "M" ? std::nullopt : parseDuration(unit == "m" ? "1 min" : "1 " + unit);
}

/// Returns kNoTime for NaT and for times outside [kMinTime, kMaxTime].
inline Time convertDatetime64(int64_t tickCount, Duration tickDuration) {
    return tickCount >= kMinTime.time_since_epoch() / tickDuration &&
                   tickCount <= kMaxTime.time_since_epoch() / tickDuration
               ? Time(tickCount * tickDuration)
               : kNoTime;
}

}  // namespace mscred
