#include "core/io/table/raw_table.h"

#include <format>

#include <cmath>
#include "core/base/strings.h"
#include "core/timeseries/limits.h"

namespace mscred {

void RawColumn::appendToken(std::string_view token) {
    if (const auto entry = tokenIndices.find(token); entry != tokenIndices.end()) {
        cells.push_back(encodeTokenCell(entry->second));
        return;
    }
    if (!isDictionaryFull()) {
        tokenIndices.emplace(token, tokens.size());
        tokens.emplace_back(token);
    }
    cells.push_back(encodeTokenCell(tokens.size() - 1));
}

bool RawColumn::isDictionaryFull() const {
    return std::ssize(tokens) > kMaxColumnCount;
}

bool RawColumn::hasNumbers() const {
    return std::ranges::any_of(cells, [](double cell) { return !std::isnan(cell); });
}

void RawColumn::recordUtcOffset(int64_t row, Duration offset) {
    if (offsetRuns.empty() || offsetRuns.back().offset != offset)
        offsetRuns.push_back({row, offset});
}

void RawColumn::appendTimestamp(std::string_view text) {
    const std::optional<ParsedTimestamp> timestamp = parseTimestamp(text);
    const auto recordFirstExample = [&](std::optional<CellExample>& example) {
        if (!example) example = {getRowCount(), std::string(text)};
    };
    if (timestamp) {
        if (!firstTimestamp) hasUtcOffset = timestamp->hasUtcOffset;
        recordFirstExample(firstTimestamp);
        if (timestamp->hasUtcOffset != hasUtcOffset) recordFirstExample(firstUtcOffsetMismatch);
        if (timestamp->hasUtcOffset) recordUtcOffset(getRowCount(), timestamp->utcOffset);
        hasTimeOfDay |= timestamp->hasTimeOfDay && timestamp->timeOfDay != 0s;
        isHourMissing |= timestamp->isHourMissing;
    } else if (std::ranges::any_of(text, isDigit)) {
        recordFirstExample(firstInvalidTimestamp);
    }
    dates.push_back(timestamp ? timestamp->date : DateFields());
    times.push_back(timestamp ? Time(timestamp->timeOfDay) : kNoTime);
}

void RawColumn::reserve(size_t rowCount) {
    if (kind == Kind::Cells) cells.reserve(rowCount);
    if (kind == Kind::Timestamps) dates.reserve(rowCount);
    if (kind != Kind::Cells) times.reserve(rowCount);
}

void RawTable::markTransposed() {
    resolvedOptions.layout = "transposed";
    lineNumberByRow.clear();
    notices.push_back({"table-transposed", "Each row of the file was read as one sensor."});
}

std::string RawTable::formatRowLocation(int64_t row) const {
    const auto nextAnchor = lineNumberByRow.upper_bound(row);
    if (nextAnchor == lineNumberByRow.begin()) return std::format("Row {}", row);
    const auto& [anchorRow, line] = *std::prev(nextAnchor);
    return std::format("Line {}", line + row - anchorRow);
}

bool isTransposedShape(int64_t rowCount, int64_t columnCount, const ImportOptions& options) {
    if (!options.layout.empty()) return options.layout == "transposed";
    if (columnCount < 50 || columnCount <= rowCount) return false;
    if (columnCount >= 10 * rowCount) return true;
    throwAmbiguousInput(makeDiagnostic("ambiguous-layout",
                                       "The table has {rows} rows and {columns} columns; either "
                                       "dimension could be the sensors.",
                                       {{"rows", rowCount}, {"columns", columnCount}}),
                        "layout",
                        {{"wide", formatCount(columnCount, "sensor")},
                         {"transposed", formatCount(rowCount, "sensor")}});
}

}  // namespace mscred
