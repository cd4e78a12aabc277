#include "core/io/time_parsing.h"

#include <cmath>

#include "core/base/strings.h"
#include "core/io/cells/timestamps.h"
#include "core/io/cells/ungrouped_number.h"

namespace mscred {

std::optional<Time> parseTime(std::string_view text) {
    const std::optional<ParsedTimestamp> timestamp = parseTimestamp(trimWhitespace(text));
    if (!timestamp || timestamp->date.notation != DateFields::Unambiguous) return {};
    const std::optional<Time> midnight = computeMidnight(timestamp->date, DateOrder::DayFirst);
    return midnight ? std::optional(*midnight + timestamp->timeOfDay) : std::nullopt;
}

std::optional<Duration> parseDuration(std::string_view text) {
    text = trimWhitespace(text);
    const char* textBegin = text.data();
    const char* textEnd = textBegin + text.size();
    double unitCount = 0;
    const char* numberEnd = parseUngroupedNumber(textBegin, textEnd, '.', unitCount);
    if (numberEnd == nullptr) return {};
    const std::string unitName =
        numberEnd == textEnd ? "s" : normaliseKeyword({numberEnd, textEnd});
    for (const auto& [name, unit] : kDurationUnits) {
        const auto duration = unitCount * unit;
        if (unitName == name && duration >= 1ns && duration <= kMaxTime.time_since_epoch())
            return Duration(std::llround(duration.count()));
    }
    return {};
}

}  // namespace mscred
