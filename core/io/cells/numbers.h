#pragma once

#include <optional>
#include <string_view>

namespace mscred {

struct ParsedNumber {
    double value = 0;
    bool hasThousandsSeparators = false;  ///< The text had separators such as in 1,234.5.
};

/// Parses all of the trimmed `text` as a number. Accepts correctly positioned thousands separators,
/// and a negative sign written as U+2212, a trailing minus or parentheses.
std::optional<ParsedNumber> parseNumber(std::string_view text, char decimalMark);

inline char getOtherDecimalMark(char decimalMark) {
    return decimalMark == '.' ? ',' : '.';
}

/// Returns whether `text` parses as a number with either decimal mark.
bool isNumber(std::string_view text);

/// Returns the unit after a number, such as "kPa" for "12.5 kPa". The result is empty unless `text`
/// is a number followed by at most 12 bytes of text.
std::string_view extractUnitSuffix(std::string_view text);

}  // namespace mscred
