#pragma once

#include "core/io/table/raw_table.h"
#include "core/io/text/text_block.h"
#include "core/io/text/text_layout.h"

namespace mscred {

/// Tracks line numbers across blocks and counts the skipped lines. Throws InputError for a skipped
/// line that may indicate a parsing error.
class LineTracker {
public:
    LineTracker(const TextLayout& layout, char delimiter, const ImportOptions& options)
        : layout_(layout),
          delimiter_(delimiter),
          dropBadRows_(options.badRows == "drop"),
          lineNumber_(layout.dataRecords.front().line) {}

    int64_t getLineNumber() const { return lineNumber_; }
    int64_t getRowCount() const { return rowCount_; }

    void recordLines(const TextBlock& block, RawTable& table);
    void appendNotices(std::vector<Diagnostic>& notices) const;

private:
    using Cause = TextBlock::SkippedLine::Cause;

    struct LineCounter {
        int64_t lineCount = 0;
        int64_t firstLine = 0;

        void recordLine(int64_t line) {
            if (lineCount++ == 0) firstLine = line;
        }
    };

    void recordSkippedLine(const TextBlock::SkippedLine& skipped);
    [[noreturn]] void throwParseError(const TextBlock::SkippedLine& skipped) const;

    const TextLayout& layout_;
    char delimiter_;
    bool dropBadRows_;
    int64_t lineNumber_;
    int64_t rowCount_ = 0;
    int64_t blankLineCount_ = 0;
    LineCounter commentLines_;
    LineCounter droppedLines_;
    std::optional<TextBlock::SkippedLine> truncatedLine_;  ///< Tolerated only after the last row.
};

}  // namespace mscred
