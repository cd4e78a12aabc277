#include "core/io/text/column_builder.h"

#include <cmath>
#include <format>

#include "core/base/strings.h"
#include "core/io/cells/keywords.h"
#include "core/io/cells/numbers.h"

namespace mscred {

void ColumnBuilder::appendBlock(const TextBlock& block, size_t columnIndex) {
    const std::span<const double> cells = block.getColumn(columnIndex);
    const auto isText = [&](double cell) {
        return decodeTokenIndex(cell) < block.textCells.size();
    };
    if (column_.kind == RawColumn::Kind::Timestamps) {
        for (const double cell : cells)
            column_.appendTimestamp(isText(cell) ? block.textCells[decodeTokenIndex(cell)] : "");
        return;
    }
    for (auto runStart = cells.begin(); runStart != cells.end();) {
        auto text = std::find_if(runStart, cells.end(), isText);
        column_.cells.insert(column_.cells.end(), runStart, text);
        for (; text != cells.end() && isText(*text); ++text)
            appendTextCell(block.textCells[decodeTokenIndex(*text)]);
        runStart = text;
    }
}

void ColumnBuilder::appendTextCell(std::string_view text) {
    if (keepAsText_) return column_.appendToken(text);
    const std::string_view numberText = removeUnitSuffix(text, numberFormat_);
    if (const auto number = parseNumber(numberText, numberFormat_.decimalMark)) {
        if (number->hasThousandsSeparators && !firstGroupedNumber_)
            firstGroupedNumber_ = {column_.getRowCount(), std::string(numberText)};
        column_.cells.push_back(number->value);
        return;
    }
    if (parseNumber(numberText, getOtherDecimalMark(numberFormat_.decimalMark))) {
        if (!firstDecimalMarkMismatch_)
            firstDecimalMarkMismatch_ = {column_.getRowCount(), std::string(text)};
    } else if (std::ranges::any_of(text, isLetter)) {
        ++textCellCount_;
    }
    column_.appendToken(text);
}

/// Returns false for a free-text column, which may contain numbers in any format.
bool ColumnBuilder::hasMixedDecimalMarks() const {
    if (!firstDecimalMarkMismatch_ || numberFormat_.isIgnored) return false;
    const auto isNonBlank = [&](double cell) {
        return !std::isnan(cell) || decodeTokenIndex(cell) < column_.tokens.size();
    };
    const bool hasNoFreeText = std::ranges::all_of(column_.tokens, [](const std::string& token) {
        return isNumber(token) || isMissingValueKeyword(token);
    });
    return hasNoFreeText || 2 * textCellCount_ < std::ranges::count_if(column_.cells, isNonBlank);
}

bool ColumnBuilder::reviseDecimalMark() {
    if (numberFormat_.isConfirmed || !hasMixedDecimalMarks()) return false;
    numberFormat_.decimalMark = getOtherDecimalMark(numberFormat_.decimalMark);
    numberFormat_.isConfirmed = true;
    return true;
}

void ColumnBuilder::finaliseColumn(RawTable& table, const ImportOptions& options) const {
    const std::string name = column_.name.empty() ? "without a name" : quoteText(column_.name);
    if (firstDecimalMarkMismatch_ && hasMixedDecimalMarks() && options.badRows != "drop") {
        throw InputError(
            makeDiagnostic("mixed-decimal-marks",
                           "{location}: {cell} does not match the number format of column "
                           "{column}, whose decimal mark is a {mark}.",
                           {{"location", table.formatRowLocation(firstDecimalMarkMismatch_->row)},
                            {"cell", quoteText(firstDecimalMarkMismatch_->text)},
                            {"column", name},
                            {"mark", numberFormat_.decimalMark == '.' ? "point" : "comma"},
                            {"option", "decimal,bad-rows"},
                            {"value", "drop"}}));
    }
    if (firstGroupedNumber_) {
        table.notices.push_back(makeDiagnostic(
            "thousands-separators-found",
            "Column {column} has thousands separators: {cell} was read as {number}.",
            {{"column", name},
             {"cell", quoteText(firstGroupedNumber_->text)},
             {"number", std::format("{}", column_.cells[firstGroupedNumber_->row])}}));
    }
    if (!numberFormat_.unit.empty() && !keepAsText_) {
        column_.unit = numberFormat_.unit;
        table.notices.push_back(makeDiagnostic(
            "unit-suffix-found", "Column {column} has the unit {unit} after its numbers.",
            {{"column", name}, {"unit", quoteText(numberFormat_.unit)}}));
    }
}

}  // namespace mscred
