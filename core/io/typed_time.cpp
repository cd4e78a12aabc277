#include "core/io/typed_time.h"

#include <format>

#include "core/base/strings.h"
#include "core/io/cells/timestamps.h"
#include "core/io/time_parsing.h"

namespace mscred {
namespace {

/// Between two spans, the offset changes at the first full local hour after the earlier one.
Time convertLocalToUtc(Time clockTime, std::vector<UtcOffsetSpan> spans) {
    if (spans.empty()) return clockTime;
    std::ranges::sort(spans, {}, &UtcOffsetSpan::first);
    std::vector<ClockChange> changes;
    UtcOffsetSpan current = spans.front();
    for (const UtcOffsetSpan& span : spans) {
        if (span.offset == current.offset) {
            current.last = std::max(current.last, span.last);
            continue;
        }
        const Time nextHour =
            std::chrono::floor<std::chrono::hours>(current.last + current.offset) + 1h -
            current.offset;
        changes.push_back({std::min(span.first, nextHour), -span.offset});
        current = span;
    }
    return convertClockToAxis(clockTime, changes, -spans.front().offset);
}

}  // namespace

std::optional<Time> resolveTypedTime(const Series& series, std::string_view text) {
    const std::optional<ParsedTimestamp> timestamp = parseTimestamp(trimWhitespace(text));
    const std::optional<Time> time = parseTime(text);
    if (!timestamp || !time) return {};
    if (series.timeKind == TimeKind::Utc)
        return timestamp->hasUtcOffset ? *time : convertLocalToUtc(*time, series.utcOffsets);
    if (series.timeKind != TimeKind::Local) return {};
    if (timestamp->utcOffset != 0s) {
        throw InputError(
            std::format("The time {} has an offset from UTC, but the data's times have none. Omit "
                        "the offset, as in {}.",
                        quoteText(text), series.formatRowTime(0)));
    }
    return series.toAxisTime(*time);
}

}  // namespace mscred
