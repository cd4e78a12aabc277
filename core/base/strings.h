#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace mscred {

// Unlike the functions in <cctype>, these do not depend on the locale.
inline bool isDigit(char c) {
    return c >= '0' && c <= '9';
}

inline bool isLetter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

inline bool isOneOf(std::string_view text, std::initializer_list<std::string_view> choices) {
    return std::ranges::contains(choices, text);
}

/// Removes `prefix` from the start of `text`, and returns whether it was present.
inline bool consumePrefix(std::string_view& text, std::string_view prefix) {
    if (!text.starts_with(prefix)) return false;
    text.remove_prefix(prefix.size());
    return true;
}

/// Returns the number at the start of `text`, or 0 if there is none or it does not fit in Number.
template <typename Number>
Number parseLeadingNumber(std::string_view text) {
    Number number{};
    std::from_chars(text.data(), text.data() + text.size(), number);
    return number;
}

/// Returns `text` without leading and trailing spaces, no-break spaces, byte-order marks and
/// control characters.
std::string_view trimWhitespace(std::string_view text);

std::string toLowerCase(std::string_view text);

/// Returns `text` in lower case without spaces, underscores and hyphens, for comparisons with
/// keywords and column names.
std::string normaliseKeyword(std::string_view text);
/// Normalises like normaliseKeyword(), but keeps separate digit groups apart, so that P1-11 and
/// P11-1 have different keys.
std::string makeNameKey(std::string_view name);

/// Returns an iterator to the first of `items` whose member `name` equals `name`, or else to the
/// first with the same makeNameKey(), or else the end iterator.
auto findByName(auto& items, std::string_view name) {
    const auto match = std::ranges::find(
        items, name, [](const auto& item) -> std::string_view { return item.name; });
    if (match != items.end()) return match;
    return std::ranges::find(items, makeNameKey(name),
                             [](const auto& item) { return makeNameKey(item.name); });
}

/// Returns `text` in double quotes for a message, on one line and truncated after 60 bytes.
std::string quoteText(std::string_view text);

/// Returns the first six `texts`, quoted, followed by the number of remaining items.
std::string quoteList(std::span<const std::string> texts);

/// Returns the elements of `texts`, a range of strings, with `separator` between them.
std::string joinTexts(const auto& texts, std::string_view separator = ", ") {
    std::string joined;
    for (std::string_view prefix; const auto& text : texts)
        joined.append(std::exchange(prefix, separator)).append(text);
    return joined;
}

/// Formats 10080 as "10,080".
std::string formatWithThousandsSeparators(int64_t count);
/// Formats `count` with the singular or plural of `noun`: "1 row", "10,080 rows".
std::string formatCount(int64_t count, std::string_view noun);

}  // namespace mscred
