#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mscred {

/// The delimiter value that matches any run of spaces and tabs.
inline constexpr char kWhitespaceDelimiter = ' ';

/// Splits delimited text, quoted as in RFC 4180, with lines ending in LF, CR LF or CR.
class RecordReader {
public:
    RecordReader(std::string_view text, char delimiter);

    /// Reads the next record into `fields`, and returns false at the end of the text. The fields
    /// are unquoted but not trimmed, and remain valid while the reader and its text exist.
    bool readRecord(std::vector<std::string_view>& fields);

    /// Starts a record, whose fields readField() then returns until isAtRecordEnd(). Returns false
    /// at the end of the text.
    bool beginRecord();
    bool isAtRecordEnd() const { return isAtRecordEnd_; }
    std::string_view readField();

    /// Parses consecutive fields that are numbers without thousands separators into `values`, in a
    /// single pass, and returns their count. Stops at a column whose entry in `decimalMarks` is 0.
    size_t readNumericFields(std::span<const char> decimalMarks, double* values);

    /// Returns whether a quoted field of this record spans a line break and has no valid closing
    /// quote.
    bool hasUnclosedQuote() const { return hasUnclosedQuote_; }

    int64_t getLineCount() const { return lineCount_; }
    size_t getByteOffset() const { return position_ - begin_; }

private:
    bool isFieldTerminator(const char* position) const;
    const char* findFieldEnd(const char* start) const;
    const char* findMultiWordFieldEnd(const char* start) const;
    const char* skipBlanks(const char* start) const;
    std::string_view readQuotedField(const char* opening);
    void advanceToNextField(const char* end);

    const char* begin_;
    const char* position_;
    const char* end_;
    char delimiter_;
    bool isAtRecordEnd_ = true;
    bool hasUnclosedQuote_ = false;
    int64_t lineCount_ = 0;
    std::deque<std::string> unescapedFields_;
};

/// Returns the length in bytes of the longest prefix of `text` that consists of complete records.
size_t getCompleteRecordsLength(std::string_view text, char delimiter);

/// Appends `field`, quoted if it contains a quote, a line break or any of `specialCharacters`.
void appendEscapedField(std::string& line, std::string_view field,
                        std::string_view specialCharacters);

}  // namespace mscred
