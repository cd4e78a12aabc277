#include "core/io/text/line_tracker.h"

#include <format>

#include "core/base/strings.h"

namespace mscred {

void LineTracker::recordLines(const TextBlock& block, RawTable& table) {
    for (TextBlock::SkippedLine skipped : block.skippedLines) {
        skipped.line += lineNumber_;
        skipped.precedingRowCount += rowCount_;
        recordSkippedLine(skipped);
    }
    for (const auto& [row, line] : block.lineAnchors)
        table.lineNumberByRow[rowCount_ + row] = lineNumber_ + line;
    blankLineCount_ += block.blankLineCount;
    lineNumber_ += block.lineCount;
    rowCount_ += block.rowCount;
    if (truncatedLine_ && rowCount_ > truncatedLine_->precedingRowCount)
        throwParseError(*truncatedLine_);
}

void LineTracker::appendNotices(std::vector<Diagnostic>& notices) const {
    if (truncatedLine_ && rowCount_ == 0) throwParseError(*truncatedLine_);
    if (blankLineCount_ > 0)
        notices.push_back(makeDiagnostic("blank-lines-skipped", "Skipped {lines}.",
                                         {{"lines", formatCount(blankLineCount_, "blank line")}}));
    if (commentLines_.lineCount > 0) {
        notices.push_back(makeDiagnostic(
            "text-lines-skipped",
            "Skipped {lines} of text or totals among the data, first at line {line}.",
            {{"lines", formatCount(commentLines_.lineCount, "line")},
             {"line", commentLines_.firstLine}}));
    }
    if (droppedLines_.lineCount > 0) {
        notices.push_back(makeDiagnostic(
            "malformed-lines-dropped",
            "Dropped {lines} with an incorrect number of fields, first at line {line}.",
            {{"lines", formatCount(droppedLines_.lineCount, "line")},
             {"line", droppedLines_.firstLine}}));
    }
    if (truncatedLine_)
        notices.push_back(makeDiagnostic("truncated-line-dropped",
                                         "Line {line} is incomplete and was dropped.",
                                         {{"line", truncatedLine_->line}}));
}

void LineTracker::recordSkippedLine(const TextBlock::SkippedLine& skipped) {
    const bool hasWrongFieldCount =
        skipped.cause == Cause::TooFewFields || skipped.cause == Cause::TooManyFields;
    if (skipped.cause == Cause::Comment) {
        commentLines_.recordLine(skipped.line);
    } else if (hasWrongFieldCount && dropBadRows_) {
        droppedLines_.recordLine(skipped.line);
    } else if (skipped.cause == Cause::TooFewFields && !truncatedLine_) {
        truncatedLine_ = skipped;
    } else {
        throwParseError(truncatedLine_.value_or(skipped));
    }
}

void LineTracker::throwParseError(const TextBlock::SkippedLine& skipped) const {
    if (skipped.cause == Cause::UnclosedQuote) {
        throw InputError(
            std::format("Line {} opens a quote that is not closed on that line.", skipped.line));
    }
    if (skipped.cause == Cause::ReorderedHeader) {
        throw InputError(
            std::format("Line {} is a second header with the columns in a different order. Save "
                        "the parts as separate files and open them together.",
                        skipped.line));
    }
    const size_t columnCount = layout_.columns.size();
    Diagnostic error = makeDiagnostic(
        "wrong-field-count", "Line {line} has {fields} against {expected_count} in {reference}.",
        {{"line", skipped.line},
         {"fields", formatCount(skipped.fieldCount, "field")},
         {"expected_count", columnCount},
         {"reference", layout_.headerLine > 0 ? "the header" : "the other lines"}});
    if (delimiter_ == ',' && skipped.fieldCount > columnCount && skipped.precedingRowCount == 0) {
        error.message +=
            " A comma seems to be both delimiter and decimal mark: export again with semicolons.";
    } else {
        error.fields.insert({{"option", "delimiter,header-line,bad-rows"}, {"value", "drop"}});
    }
    throw InputError(std::move(error));
}

}  // namespace mscred
