#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/io/text/record_reader.h"

namespace mscred {

/// The expected structure of a data row.
struct RowSchema {
    char delimiter = ',';
    std::vector<std::string> names;
    std::vector<char> decimalMarks;  ///< 0 for a column that is not parsed as numbers.
    size_t requiredFieldCount = 0;   ///< Fields after this count are optional.
    /// The first column contains numbers or times, not text.
    bool startsWithData = false;
};

/// A block of complete records that is parsed independently of other blocks. Line numbers are
/// 0-based and relative to the block.
struct TextBlock {
    /// A line that was not parsed as a data row.
    struct SkippedLine {
        enum class Cause {
            Blank,
            Comment,
            TooFewFields,
            TooManyFields,
            UnclosedQuote,
            ReorderedHeader
        };

        Cause cause = Cause::Blank;
        int64_t line = 0;
        int64_t precedingRowCount = 0;
        size_t fieldCount = 0;
    };

    struct LineAnchor {
        int64_t row = 0;
        int64_t line = 0;
    };

    std::string text;

    int64_t rowCount = 0;
    int64_t lineCount = 0;

    /// All cells that the fast numeric path did not parse.
    std::vector<std::string_view> textCells;
    std::vector<SkippedLine> skippedLines;  ///< Excludes blank lines.
    int64_t blankLineCount = 0;
    /// Rows that do not start on the line after the previous row.
    std::vector<LineAnchor> lineAnchors;

    void parseRecords(const RowSchema& schema);

    /// Returns the [rowCount] cells of column `index`. A token cell encodes an index into
    /// `textCells`.
    std::span<const double> getColumn(size_t index) const {
        return std::span(columnMajorCells_).subspan(index * rowCount, rowCount);
    }

private:
    void transposeCells(size_t columnCount);
    std::optional<SkippedLine::Cause> findSkipCause(const RowSchema& schema, size_t firstTextIndex,
                                                    size_t fieldCount, bool hasExtraFields) const;

    std::vector<double> rowMajorCells_;     ///< [rowCount, columnCount]
    std::vector<double> columnMajorCells_;  ///< [columnCount, rowCount]
    /// Owns the unescaped strings that `textCells` refers to.
    std::optional<RecordReader> reader_;
};

}  // namespace mscred
