#include "core/workflows/row_selection.h"

#include <algorithm>
#include <charconv>
#include <format>

#include "core/base/strings.h"
#include "core/io/typed_time.h"

namespace mscred {
namespace {

[[noreturn]] void throwInvalidRange(std::string message) {
    throwInvalidOptionValue("normal", std::move(message));
}

/// A timestamp selects the first row at or after it or, if `isLast`, the last row at or before it.
int64_t parseRangeBound(const Series& series, std::string_view text, bool isLast) {
    if (text.empty()) return isLast ? series.getRowCount() - 1 : 0;
    int64_t row = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), row);
    if (error == std::errc() && end == text.end()) return row;
    const std::optional<Time> time = resolveTypedTime(series, text);
    if (!time) {
        throwInvalidRange(
            std::format("{} is neither a row index nor a timestamp of this data. A timestamp has "
                        "the form 2024-03-14T12:00.",
                        quoteText(text)));
    }
    const std::vector<Time>& times = series.times;
    return isLast ? std::ranges::upper_bound(times, *time) - times.begin() - 1
                  : std::ranges::lower_bound(times, *time) - times.begin();
}

RowRange parseRange(const Series& series, std::string_view text) {
    const size_t separatorIndex = text.find("..");
    if (separatorIndex == std::string_view::npos)
        throwInvalidRange(std::format("{} is not a range FIRST..LAST.", quoteText(text)));
    const RowRange rows{parseRangeBound(series, text.substr(0, separatorIndex), false),
                        parseRangeBound(series, text.substr(separatorIndex + 2), true)};
    if (rows.last < rows.first) {
        throwInvalidRange(
            std::format("The range {} contains no rows. The data extends from {} to {}.", text,
                        series.formatRowTime(0), series.formatRowTime(series.getRowCount() - 1)));
    }
    return rows;
}

}  // namespace

std::vector<RowRange> resolveNormalRows(const NormalRowSelection& selection, const Series& series) {
    std::vector<RowRange> ranges;
    if (selection.leadingRowCount) ranges.push_back({0, *selection.leadingRowCount - 1});
    for (const std::string& text : selection.rangeTexts) ranges.push_back(parseRange(series, text));
    return ranges;
}

}  // namespace mscred
