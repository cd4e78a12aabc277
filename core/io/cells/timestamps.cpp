#include "core/io/cells/timestamps.h"

#include <array>
#include <chrono>

#include "core/base/strings.h"

namespace mscred {
namespace {

/// Returns the month (1 to 12) for a full or abbreviated English or German name, and 0 otherwise.
int parseMonthName(const std::string& word) {
    static constexpr std::string_view kMonthNames[][2]{
        {"january", "januar"}, {"february", "februar"}, {"march", "mrz"}, {"april", ""},
        {"may", "mai"},        {"june", "juni"},        {"july", "juli"}, {"august", ""},
        {"september", ""},     {"october", "oktober"},  {"november", ""}, {"december", "dezember"}};
    for (int month = 0; month < 12 && word.size() >= 3; ++month) {
        if (kMonthNames[month][0].starts_with(word) || kMonthNames[month][1].starts_with(word))
            return month + 1;
    }
    return 0;
}

/// Returns the UTC offset of a time zone abbreviation. Only abbreviations that are unambiguous
/// worldwide are listed.
std::optional<Duration> findZoneOffset(std::string_view word) {
    static constexpr std::pair<std::string_view, Duration> kZoneOffsets[]{
        {"z", 0h},    {"utc", 0h},  {"gmt", 0h},  {"cet", 1h},  {"cest", 2h}, {"mez", 1h},
        {"mesz", 2h}, {"eet", 2h},  {"eest", 3h}, {"est", -5h}, {"edt", -4h}, {"mst", -7h},
        {"mdt", -6h}, {"pst", -8h}, {"pdt", -7h}, {"jst", 9h}};
    for (const auto& [name, offset] : kZoneOffsets) {
        if (word == name) return offset;
    }
    return {};
}

constexpr std::string_view kEastAsianDateSuffixes[]{"年", "月", "日"};

class TimestampScanner {
public:
    explicit TimestampScanner(std::string_view text) : remainingText_(text) {}

    std::optional<ParsedTimestamp> scanTimestamp() {
        const size_t digitCount = countLeadingDigits();
        const bool startsWithTimeOfDay = digitCount > 0 && digitCount < remainingText_.size() &&
                                         remainingText_[digitCount] == ':';
        if (!startsWithTimeOfDay) {
            if (!scanDate()) return {};
            if (remainingText_.empty())
                return isCompactDate_ ? std::nullopt : std::optional(timestamp_);
            if (!consumeAnyOf("Tt _,-:") && !hasTrailingYear_) return {};
        }
        if (!scanTimeOfDay()) return {};
        if (hasTrailingYear_ && !scanTrailingYear()) return {};
        if (startsWithTimeOfDay && remainingText_.size() > 6 && remainingText_[0] == ' ' &&
            isDigit(remainingText_[1])) {
            remainingText_.remove_prefix(1);
            if (!scanDate() || isCompactDate_) return {};
        }
        if (!scanSuffixes()) return {};
        return timestamp_;
    }

private:
    struct NumericField {
        int value = 0;
        size_t digitCount = 0;  ///< 0 for a month name.
    };

    size_t countLeadingDigits() const {
        return std::ranges::find_if_not(remainingText_, isDigit) - remainingText_.begin();
    }

    NumericField consumeNumber(size_t maxDigitCount) {
        NumericField field;
        for (; field.digitCount < maxDigitCount && !remainingText_.empty() &&
               isDigit(remainingText_.front());
             ++field.digitCount) {
            field.value = field.value * 10 + (remainingText_.front() - '0');
            remainingText_.remove_prefix(1);
        }
        return field;
    }

    [[gnu::noinline]] std::string consumeWord() {
        if (consumePrefix(remainingText_, "März") || consumePrefix(remainingText_, "Mär"))
            return "mrz";
        const size_t length =
            std::ranges::find_if_not(remainingText_, isLetter) - remainingText_.begin();
        std::string word = normaliseKeyword(remainingText_.substr(0, length));
        remainingText_.remove_prefix(length);
        return word;
    }

    /// Uses count(), which is inlined, whereas contains() calls memchr() for each character.
    bool consumeAnyOf(std::string_view characters) {
        const size_t initialSize = remainingText_.size();
        while (!remainingText_.empty() &&
               std::ranges::count(characters, remainingText_.front()) > 0)
            remainingText_.remove_prefix(1);
        return remainingText_.size() < initialSize;
    }

    bool setDate(NumericField first, NumericField second, NumericField third,
                 DateFields::Notation notation) {
        if (first.digitCount > 2 || second.digitCount > 2 ||
            (third.digitCount != 2 && third.digitCount != 4))
            return false;
        if (third.digitCount == 4 && third.value < 100) return false;
        timestamp_.date = {static_cast<uint8_t>(first.value), static_cast<uint8_t>(second.value),
                           static_cast<uint16_t>(third.value), notation};
        return true;
    }

    void skipWeekday() {
        const std::string_view start = remainingText_;
        if (isOneOf(consumeWord().substr(0, 3),
                    {"mon", "tue", "wed", "thu", "fri", "sat", "sun"})) {
            consumeAnyOf(" ,.");
        } else {
            remainingText_ = start;
        }
    }

    bool scanDate() {
        if (const size_t digitCount = countLeadingDigits(); digitCount == 8) {
            isCompactDate_ = true;
            const NumericField year = consumeNumber(4);
            const NumericField month = consumeNumber(2);
            return setDate(consumeNumber(2), month, year, DateFields::Unambiguous);
        } else if (digitCount == 0) {
            skipWeekday();
        }

        std::array<NumericField, 3> fields;
        std::array<char, 2> separators{};
        int monthNameIndex = -1;
        for (int i = 0; i < 3; ++i) {
            if (i == 2 && monthNameIndex == 0 && remainingText_.find(':') <= 2) {
                hasTrailingYear_ = true;
                return setDate(fields[1], fields[0], {1970, 4}, DateFields::Unambiguous);
            }
            fields[i] = consumeNumber(4);
            if (fields[i].digitCount == 0) {
                fields[i].value = parseMonthName(consumeWord());
                if (fields[i].value == 0 || monthNameIndex >= 0 || i == 2) return false;
                monthNameIndex = i;
            }
            if (!remainingText_.empty() && (remainingText_.front() & 0x80) != 0 &&
                consumePrefix(remainingText_, kEastAsianDateSuffixes[i])) {
                if (i < 2) separators[i] = '-';
                continue;
            }
            if (i == 2 || remainingText_.empty()) continue;
            separators[i] = remainingText_.front();
            consumeAnyOf("-/., ");
        }
        const auto& [firstField, secondField, thirdField] = fields;
        if (monthNameIndex == 0)
            return setDate(secondField, firstField, thirdField, DateFields::Unambiguous);
        const bool hasConsistentSeparators =
            separators[0] == separators[1] &&
            (separators[0] == '-' || separators[0] == '/' || separators[0] == '.');
        if (monthNameIndex < 0 && !hasConsistentSeparators) return false;
        if (firstField.digitCount == 4)
            return setDate(thirdField, secondField, firstField, DateFields::Unambiguous);
        if (monthNameIndex == 1)
            return setDate(firstField, secondField, thirdField, DateFields::Unambiguous);
        return setDate(
            firstField, secondField, thirdField,
            separators[0] == '.' ? DateFields::DotSeparated : DateFields::SlashOrDashSeparated);
    }

    bool scanTrailingYear() {
        const NumericField year = consumeAnyOf(" ") ? consumeNumber(4) : NumericField();
        timestamp_.date.third = year.value;
        return year.digitCount == 4 && year.value >= 100;
    }

    bool scanTimeOfDay() {
        const bool hasDate = timestamp_.date.notation != DateFields::Absent;
        const NumericField hour = consumeNumber(hasDate ? 2 : 5);
        const bool isCompactTime = isCompactDate_ && countLeadingDigits() > 0;
        const std::string_view allowedSeparators = hasDate ? ":.-" : ":";
        const char separator = remainingText_.empty() ? ':' : remainingText_.front();
        if (hour.digitCount == 0 || !(isCompactTime || consumeAnyOf(allowedSeparators)))
            return false;
        const NumericField minute = consumeNumber(2);
        NumericField second;
        const bool hasSeconds = isCompactTime ? countLeadingDigits() > 0
                                              : consumePrefix(remainingText_, {&separator, 1});
        if (hasSeconds) second = consumeNumber(2);
        if (minute.digitCount == 0 || (hasSeconds && second.digitCount == 0)) return false;
        if ((hasDate && hour.value > 24) || minute.value > 59 || second.value > 60) return false;

        Duration fraction{};
        if (consumeAnyOf(".,:")) {
            NumericField fractionField = consumeNumber(9);
            if (fractionField.digitCount == 0 || (hasDate && !hasSeconds)) return false;
            for (fraction = Duration(fractionField.value); fractionField.digitCount < 9;
                 ++fractionField.digitCount)
                fraction *= 10;
            remainingText_.remove_prefix(countLeadingDigits());
            timestamp_.isHourMissing = !hasSeconds;
        }
        timestamp_.hasTimeOfDay = true;
        timestamp_.timeOfDay = hour.value * 1h + minute.value * 1min + second.value * 1s + fraction;
        return true;
    }

    void applyUtcOffset(Duration offset) {
        timestamp_.utcOffset = offset;
        timestamp_.timeOfDay -= offset;
        timestamp_.hasUtcOffset = true;
    }

    bool scanSuffixes() {
        if (remainingText_.empty()) return true;
        std::string word = consumeSuffixWord();
        if (word == "am" || word == "pm") {
            if (timestamp_.timeOfDay >= 13h) return false;
            timestamp_.timeOfDay = timestamp_.timeOfDay % 12h + (word == "pm" ? 12h : 0h);
            word = consumeSuffixWord();
        }
        if (!word.empty()) {
            const std::optional<Duration> offset = findZoneOffset(word);
            if (!offset) return false;
            applyUtcOffset(*offset);
            if (*offset != 0s) return remainingText_.empty();
        }
        return remainingText_.empty() || scanUtcOffset();
    }

    std::string consumeSuffixWord() {
        while (consumeAnyOf(" ") || consumePrefix(remainingText_, "\u202F") ||
               consumePrefix(remainingText_, "\u00A0")) {
        }
        if (consumePrefix(remainingText_, "a.m.")) return "am";
        return consumePrefix(remainingText_, "p.m.") ? "pm" : consumeWord();
    }

    bool scanUtcOffset() {
        const bool isNegative = consumePrefix(remainingText_, "-");
        if (!isNegative && !consumePrefix(remainingText_, "+")) return false;
        const NumericField hours = consumeNumber(2);
        consumePrefix(remainingText_, ":");
        const NumericField minutes = consumeNumber(2);
        if (hours.digitCount == 0 || hours.value > 14 || minutes.value > 59) return false;
        const Duration offset = hours.value * 1h + minutes.value * 1min;
        applyUtcOffset(isNegative ? -offset : offset);
        // Go and Java append the time zone's name, which is redundant after the offset.
        return remainingText_.empty() ||
               (remainingText_.starts_with('[') && remainingText_.ends_with(']')) ||
               (consumeAnyOf(" ") && consumeWord().size() <= 5 && remainingText_.empty());
    }

    std::string_view remainingText_;
    ParsedTimestamp timestamp_;
    bool hasTrailingYear_ = false;  ///< The year follows the time: Jun 19 21:00:00 2024.
    /// The format 20240619, which is a number unless a time follows.
    bool isCompactDate_ = false;
};

}  // namespace

std::optional<Time> computeMidnight(int year, int month, int day) {
    namespace chrono = std::chrono;
    const chrono::year_month_day date{chrono::year(year), chrono::month(month), chrono::day(day)};
    if (!date.ok()) return {};
    // The comparison is in days, because a date outside the range can overflow a Time.
    const chrono::sys_days midnight(date);
    if (midnight < chrono::floor<chrono::days>(kMinTime) ||
        midnight >= chrono::floor<chrono::days>(kMaxTime))
        return {};
    return midnight;
}

std::optional<Time> computeMidnight(DateFields date, DateOrder order) {
    int day = date.first;
    int month = date.second;
    int year = date.third;
    if (date.notation != DateFields::Unambiguous && order == DateOrder::MonthFirst)
        std::swap(day, month);
    if (date.notation != DateFields::Unambiguous && order == DateOrder::YearFirst) {
        if (year >= 100) return {};
        std::swap(day, year);
    }
    if (year < 100) year += year < 69 ? 2000 : 1900;  // The POSIX rule for two-digit years.
    return computeMidnight(year, month, day);
}

[[gnu::flatten]] std::optional<ParsedTimestamp> parseTimestamp(std::string_view text) {
    return TimestampScanner(text).scanTimestamp();
}

}  // namespace mscred
