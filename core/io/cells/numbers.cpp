#include "core/io/cells/numbers.h"

#include <string>

#include "core/base/strings.h"
#include "core/io/cells/ungrouped_number.h"

namespace mscred {
namespace {

std::string_view consumeDigits(std::string_view& text) {
    const size_t digitCount = std::ranges::find_if_not(text, isDigit) - text.begin();
    const std::string_view digits = text.substr(0, digitCount);
    text.remove_prefix(digitCount);
    return digits;
}

bool consumeThousandsSeparator(std::string_view& text, char decimalMark) {
    const std::string_view otherDecimalMark = decimalMark == '.' ? "," : ".";
    return std::ranges::any_of(
        std::initializer_list<std::string_view>{otherDecimalMark, " ", "'", "\u00A0", "\u202F",
                                                "\u2019"},
        [&](std::string_view separator) { return consumePrefix(text, separator); });
}

/// Removes the sign from `text`, and returns whether it was negative.
bool consumeSign(std::string_view& text) {
    if (consumePrefix(text, "-") || consumePrefix(text, "\u2212")) return true;
    if (consumePrefix(text, "+")) return false;
    const bool isParenthesised = text.ends_with(')') && consumePrefix(text, "(");
    if (!isParenthesised && !text.ends_with('-')) return false;
    text.remove_suffix(1);
    return true;
}

}  // namespace

std::optional<ParsedNumber> parseNumber(std::string_view text, char decimalMark) {
    const bool isNegative = consumeSign(text);
    if (text.empty() || !(isDigit(text.front()) || text.front() == decimalMark)) return {};

    ParsedNumber number;
    std::string ungroupedText(consumeDigits(text));
    size_t groupDigitCount = 3;
    while (consumeThousandsSeparator(text, decimalMark)) {
        if (!number.hasThousandsSeparators &&
            (ungroupedText.size() > 3 || ungroupedText.front() == '0'))
            return {};
        number.hasThousandsSeparators = true;
        const std::string_view digits = consumeDigits(text);
        groupDigitCount = digits.size();
        const bool isIndianGrouping =
            groupDigitCount == 2 && text.starts_with(',') && decimalMark == '.';  // 1,23,456
        if (groupDigitCount != 3 && !isIndianGrouping) return {};
        ungroupedText += digits;
    }
    if (number.hasThousandsSeparators && text.find_first_of("eE") != std::string_view::npos)
        return {};
    ungroupedText += text;

    const char* end = ungroupedText.data() + ungroupedText.size();
    if (parseUngroupedNumber(ungroupedText.data(), end, decimalMark, number.value) != end)
        return {};
    if (isNegative) number.value = -number.value;
    return number;
}

bool isNumber(std::string_view text) {
    return parseNumber(text, '.') || parseNumber(text, ',');
}

std::string_view extractUnitSuffix(std::string_view text) {
    const size_t end = text.find_first_not_of("0123456789.,+- ");
    const std::string_view number = trimWhitespace(text.substr(0, end));
    if (end == std::string_view::npos || !isNumber(number) || !isDigit(number.back())) return {};
    const std::string_view unit = trimWhitespace(text.substr(end));
    const bool isPlausibleUnit = !unit.empty() && unit.size() <= 12 && !isDigit(unit.front()) &&
                                 unit.find_first_of(":;,|\t") == std::string_view::npos &&
                                 unit.front() != '/';
    return isPlausibleUnit && !isNumber(text) ? unit : std::string_view();
}

}  // namespace mscred
