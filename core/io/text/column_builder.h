#pragma once

#include "core/io/table/raw_table.h"
#include "core/io/text/number_format.h"
#include "core/io/text/text_block.h"

namespace mscred {

/// Appends one column of successive TextBlocks to a RawColumn, and parses the cells that the fast
/// numeric path left as text.
class ColumnBuilder {
public:
    /// With `keepAsText`, all cells are stored as tokens, even those that parse as numbers.
    ColumnBuilder(RawColumn& column, NumberFormat& numberFormat, bool keepAsText)
        : column_(column), numberFormat_(numberFormat), keepAsText_(keepAsText) {}

    void appendBlock(const TextBlock& block, size_t columnIndex);

    /// Switches an unconfirmed decimal mark if a cell contradicts it. Returns true in that case,
    /// and the caller must parse the text again.
    bool reviseDecimalMark();

    /// Adds notices about thousands separators and units. Throws InputError if the column mixes
    /// decimal marks.
    void finaliseColumn(RawTable& table, const ImportOptions& options) const;

private:
    void appendTextCell(std::string_view text);
    bool hasMixedDecimalMarks() const;

    RawColumn& column_;
    NumberFormat& numberFormat_;
    bool keepAsText_;
    int64_t textCellCount_ = 0;
    std::optional<RawColumn::CellExample> firstGroupedNumber_;
    /// Parses only with the other mark.
    std::optional<RawColumn::CellExample> firstDecimalMarkMismatch_;
};

}  // namespace mscred
