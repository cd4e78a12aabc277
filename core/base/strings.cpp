#include "core/base/strings.h"

#include <format>
#include <ranges>

namespace mscred {
namespace {

constexpr std::string_view kNoBreakSpace = "\u00A0";

bool isSpaceOrControl(char c) {
    return static_cast<unsigned char>(c) <= ' ';
}

}  // namespace

std::string_view trimWhitespace(std::string_view text) {
    while (!text.empty()) {
        if (isSpaceOrControl(text.front())) {
            text.remove_prefix(1);
        } else if (isSpaceOrControl(text.back())) {
            text.remove_suffix(1);
        } else if (text.ends_with(kNoBreakSpace)) {
            text.remove_suffix(kNoBreakSpace.size());
        } else if (!consumePrefix(text, kNoBreakSpace) && !consumePrefix(text, "\uFEFF")) {
            break;
        }
    }
    return text;
}

std::string toLowerCase(std::string_view text) {
    std::string result(text);
    for (char& c : result) c = isLetter(c) ? static_cast<char>(c | 0x20) : c;
    return result;
}

std::string normaliseKeyword(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        if (consumePrefix(text, kNoBreakSpace)) continue;
        const char c = text.front();
        text.remove_prefix(1);
        if (isSpaceOrControl(c) || c == '_' || c == '-') continue;
        result += c;
    }
    return toLowerCase(result);
}

std::string makeNameKey(std::string_view name) {
    std::string key;
    while (!name.empty()) {
        const auto digits = std::ranges::find_if(name, isDigit);
        const auto end = std::find_if_not(digits, name.end(), isDigit);
        key += normaliseKeyword({name.begin(), digits}) + ' ' + std::string(digits, end);
        name = {end, name.end()};
    }
    return std::string(trimWhitespace(key));
}

std::string quoteText(std::string_view text) {
    size_t length = std::min<size_t>(text.size(), 60);
    // The excerpt must not end inside a UTF-8 sequence.
    while (length < text.size() && (text[length] & 0xC0) == 0x80) ++length;
    std::string excerpt(text.substr(0, length));
    std::ranges::replace_if(excerpt, isSpaceOrControl, ' ');
    return std::format("\"{}{}\"", excerpt, length < text.size() ? "..." : "");
}

std::string quoteList(std::span<const std::string> texts) {
    constexpr size_t kMaxListedCount = 6;
    std::string list =
        joinTexts(texts | std::views::take(kMaxListedCount) | std::views::transform(quoteText));
    if (texts.size() > kMaxListedCount)
        list += std::format(" and {} more", texts.size() - kMaxListedCount);
    return list;
}

std::string formatWithThousandsSeparators(int64_t count) {
    std::string digits = std::to_string(count);
    for (auto index = std::ssize(digits) - 3; index > 0; index -= 3) digits.insert(index, 1, ',');
    return digits;
}

std::string formatCount(int64_t count, std::string_view noun) {
    return std::format("{} {}{}", formatWithThousandsSeparators(count), noun,
                       count == 1 ? "" : "s");
}

}  // namespace mscred
