#include "core/io/text/text_block.h"

#include <cmath>
#include <format>

#include "core/base/strings.h"
#include "core/io/cells/keywords.h"
#include "core/io/cells/numbers.h"
#include "core/io/cells/ungrouped_number.h"
#include "core/io/table/raw_table.h"

namespace mscred {
namespace {

bool isPlausibleValue(std::string_view text) {
    return isNumber(text) || parseTimestamp(text) || isMissingValueKeyword(text) ||
           parseBinaryState(text) || !extractUnitSuffix(text).empty();
}

/// Returns whether `text`, which has no final line break, appears to be truncated inside a number:
/// the preceding 101 lines all end with the same number of decimals, and the last line has fewer.
bool endsWithTruncatedNumber(std::string_view text, char decimalMark) {
    const auto popLineDecimalCount = [&] {
        const size_t lastNonDigit = text.find_last_not_of("0123456789");
        const size_t decimalCount =
            lastNonDigit != std::string_view::npos && text[lastNonDigit] == decimalMark
                ? text.size() - lastNonDigit - 1
                : 0;
        text = trimWhitespace(text.substr(0, text.find_last_of("\r\n") + 1));
        return decimalCount;
    };
    if (text.empty() || !(isDigit(text.back()) || text.back() == decimalMark)) return false;
    const size_t lastDecimalCount = popLineDecimalCount();
    const size_t expectedDecimalCount = popLineDecimalCount();
    for (int line = 0; line < 100; ++line) {
        if (popLineDecimalCount() != expectedDecimalCount) return false;
    }
    return lastDecimalCount < expectedDecimalCount;
}

/// Returns whether the second line of a multi-line `record` is itself a data row. This happens when
/// two ditto marks (") are parsed as a pair of quotes.
bool containsEmbeddedRow(std::string_view record, char delimiter, size_t columnCount) {
    std::string_view secondLine = record.substr(record.find_first_of("\r\n"));
    secondLine.remove_prefix(std::min(secondLine.find_first_not_of("\r\n"), secondLine.size()));
    secondLine = secondLine.substr(0, secondLine.find_first_of("\r\n"));
    return columnCount > 1 && !secondLine.empty() && isDigit(secondLine.front()) &&
           static_cast<size_t>(std::ranges::count(secondLine, delimiter)) + 1 == columnCount;
}

}  // namespace

void TextBlock::parseRecords(const RowSchema& schema) {
    rowCount = blankLineCount = 0;
    textCells.clear();
    skippedLines.clear();
    lineAnchors.clear();

    const size_t columnCount = schema.decimalMarks.size();
    RecordReader& reader = reader_.emplace(text, schema.delimiter);
    for (int64_t line = 0, expectedLine = -1; reader.beginRecord(); line = reader.getLineCount()) {
        const size_t firstTextIndex = textCells.size();
        const size_t start = reader.getByteOffset();
        if (rowMajorCells_.size() < (rowCount + 1) * columnCount)
            rowMajorCells_.resize(rowMajorCells_.size() + std::max<size_t>(columnCount, 4096));
        double* row = &rowMajorCells_[rowCount * columnCount];

        size_t fieldCount = 0;
        for (; fieldCount < columnCount && !reader.isAtRecordEnd(); ++fieldCount) {
            fieldCount += reader.readNumericFields(
                std::span(schema.decimalMarks).subspan(fieldCount), row + fieldCount);
            if (fieldCount == columnCount || reader.isAtRecordEnd()) break;
            const char mark = schema.decimalMarks[fieldCount];
            const std::string_view field = trimWhitespace(reader.readField());
            const char* begin = field.data();
            const char* end = begin + field.size();
            if (field.empty()) {
                row[fieldCount] = kMissingCell;
            } else if (mark == 0 ||
                       parseUngroupedNumber(begin, end, mark, row[fieldCount]) != end) {
                row[fieldCount] = encodeTokenCell(textCells.size());
                textCells.push_back(field);
            }
        }

        bool hasExtraFields = false;
        for (; !reader.isAtRecordEnd(); ++fieldCount)
            hasExtraFields |= !trimWhitespace(reader.readField()).empty();

        const bool isWellFormed =
            fieldCount == columnCount && !hasExtraFields && !reader.hasUnclosedQuote() &&
            !std::isnan(row[columnCount - 1]) &&
            (textCells.size() == firstTextIndex || isDigit(textCells[firstTextIndex].front()));
        std::optional<SkippedLine::Cause> cause;
        if (!isWellFormed)
            cause = findSkipCause(schema, firstTextIndex, fieldCount, hasExtraFields);
        if (!cause && reader.getByteOffset() == text.size() &&
            schema.decimalMarks.back() != schema.delimiter &&
            endsWithTruncatedNumber(text, schema.decimalMarks.back())) {
            cause = SkippedLine::Cause::TooFewFields;
        }
        if (reader.getLineCount() > line + 1 &&
            containsEmbeddedRow(
                std::string_view(text).substr(start, reader.getByteOffset() - start),
                schema.delimiter, columnCount))
            cause = SkippedLine::Cause::UnclosedQuote;
        if (cause) {
            textCells.resize(firstTextIndex);
            if (cause == SkippedLine::Cause::Blank) {
                ++blankLineCount;
            } else {
                skippedLines.push_back({*cause, line, rowCount, fieldCount});
            }
            continue;
        }
        std::fill(row + std::min(fieldCount, columnCount), row + columnCount, kMissingCell);
        if (rowMajorCells_.size() > 8 * text.size() + (1 << 20)) {
            throw InputError(std::format(
                "The header has {} columns, but almost all of them are absent from the data rows.",
                columnCount));
        }
        if (line != expectedLine) lineAnchors.push_back({rowCount, line});
        expectedLine = line + 1;
        ++rowCount;
    }
    lineCount = reader.getLineCount();
    transposeCells(columnCount);
}

/// Transposes the cells to column-major order while the block is still in this core's cache.
void TextBlock::transposeCells(size_t columnCount) {
    constexpr int64_t kTileRowCount = 32;
    columnMajorCells_.resize(std::max(columnMajorCells_.size(), rowCount * columnCount));
    for (int64_t firstRow = 0; firstRow < rowCount; firstRow += kTileRowCount) {
        const int64_t endRow = std::min(firstRow + kTileRowCount, rowCount);
        for (size_t column = 0; column < columnCount; ++column) {
            for (int64_t row = firstRow; row < endRow; ++row)
                columnMajorCells_[column * rowCount + row] =
                    rowMajorCells_[row * columnCount + column];
        }
    }
}

std::optional<TextBlock::SkippedLine::Cause> TextBlock::findSkipCause(const RowSchema& schema,
                                                                      size_t firstTextIndex,
                                                                      size_t fieldCount,
                                                                      bool hasExtraFields) const {
    using Cause = SkippedLine::Cause;
    if (reader_ && reader_->hasUnclosedQuote()) return Cause::UnclosedQuote;

    const std::span<const double> row(&rowMajorCells_[rowCount * schema.names.size()],
                                      std::min(fieldCount, schema.names.size()));
    const std::span<const std::string_view> tokens = std::span(textCells).subspan(firstTextIndex);
    const bool hasNumber = !std::ranges::all_of(row, [](double cell) { return std::isnan(cell); });
    if (!hasNumber && tokens.empty() && !hasExtraFields) return Cause::Blank;

    const bool hasWrongFieldCount = hasExtraFields || fieldCount < schema.requiredFieldCount;
    const bool startsWithText =
        decodeTokenIndex(row[0]) == firstTextIndex && !isDigit(tokens[0].front());
    const auto hasDigit = [](std::string_view token) {
        return std::ranges::any_of(token, isDigit);
    };
    if (hasWrongFieldCount && !hasExtraFields && !hasNumber && fieldCount == 1 &&
        !hasDigit(tokens[0]))
        return Cause::Comment;
    if (!hasNumber && !tokens.empty() && std::ranges::none_of(tokens, isPlausibleValue)) {
        // Concatenated files repeat their header, whose column order must be the same.
        for (size_t column = 0; column < row.size(); ++column) {
            if (decodeTokenIndex(row[column]) >= textCells.size()) continue;
            const std::string_view token = textCells[decodeTokenIndex(row[column])];
            if (token != schema.names[column] && std::ranges::contains(schema.names, token))
                return Cause::ReorderedHeader;
        }
        return Cause::Comment;
    }
    if (startsWithText && schema.startsWithData) {
        const bool hasCommentMarker = tokens[0].starts_with('#') || isSummaryKeyword(tokens[0]) ||
                                      tokens[0] == schema.names[0];
        if ((hasCommentMarker || hasWrongFieldCount) && !isPlausibleValue(tokens[0]))
            return Cause::Comment;
    }
    if (!hasWrongFieldCount) return {};
    return hasExtraFields ? Cause::TooManyFields : Cause::TooFewFields;
}

}  // namespace mscred
