#include "core/io/workbook/percent_cells.h"

#include <format>

#include "core/base/strings.h"
#include "core/io/cells/keywords.h"

namespace mscred {

void PercentCells::recordCell(size_t row, size_t column, bool isPercent) {
    if (runsByColumn_.size() < column) runsByColumn_.resize(column);
    std::vector<FormatRun>& runs = runsByColumn_[column - 1];
    const auto line = static_cast<int64_t>(row);
    if (runs.empty() || runs.back().isPercent != isPercent) runs.push_back({line, line, isPercent});
    runs.back().lastRow = line;
}

void PercentCells::assignUnits(RawTable& table, const ImportOptions& options) const {
    // A transposed table has no line numbers, and its columns are not those of the sheet.
    if (table.lineNumberByRow.empty()) return;
    const int64_t firstLine = table.lineNumberByRow.begin()->second;
    const auto [anchorRow, anchorLine] = *table.lineNumberByRow.rbegin();
    const int64_t lastLine = anchorLine + table.getRowCount() - 1 - anchorRow;
    const std::vector<std::string> ignoredNames = splitList(options.ignore);
    for (size_t index = 0; index < std::min(runsByColumn_.size(), table.columns.size()); ++index) {
        RawColumn& column = table.columns[index];
        std::vector<FormatRun> runs = runsByColumn_[index];
        std::erase_if(runs, [&](const FormatRun& run) {
            return run.lastRow < firstLine || run.firstRow > lastLine;
        });
        if (std::ranges::none_of(runs, &FormatRun::isPercent)) continue;
        table.traits.hasPercentCells = true;
        if (runs.size() == 1) {
            if (column.unit.empty()) column.unit = "%";
            table.notices.push_back(makeDiagnostic(
                "percent-format", "Column {column} has a percent format: 50.3% is read as 50.3.",
                {{"column", quoteText(column.name)}}));
            continue;
        }
        // The value column of the long layout contains tags with different units.
        const bool containsSeveralTags = classifyColumnName(column.name) == ColumnNameHint::Value ||
                                         options.layout == "long" || !options.valueColumn.empty() ||
                                         !options.tagColumn.empty();
        if (containsSeveralTags ||
            std::ranges::contains(ignoredNames, makeNameKey(column.name), makeNameKey))
            continue;
        throw InputError(makeDiagnostic(
            "mixed-percent-formats",
            "Column {column} mixes percent and plain number formats, first in rows {previous_row} "
            "and {row}. Give all its cells one format, or exclude it.",
            {{"column", quoteText(column.name)},
             {"previous_row", runs[0].lastRow},
             {"row", runs[1].firstRow},
             {"option", "ignore"}}));
    }
}

}  // namespace mscred
