#pragma once

#include <fast_float/fast_float.h>

#include <cmath>

namespace mscred {

/// Parses a finite number without thousands separators at the start of [first, last) into `value`.
/// Returns the end of the number, or nullptr on failure.
inline const char* parseUngroupedNumber(const char* first, const char* last, char decimalMark,
                                        double& value) {
    const fast_float::parse_options format(fast_float::chars_format::general, decimalMark);
    const auto [end, error] = fast_float::from_chars_advanced(first, last, value, format);
    return error == std::errc() && std::isfinite(value) ? end : nullptr;
}

}  // namespace mscred
