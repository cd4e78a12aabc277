#include "core/io/text/record_reader.h"

#include <algorithm>

#include "core/base/strings.h"
#include "core/io/cells/timestamps.h"
#include "core/io/cells/ungrouped_number.h"

namespace mscred {
namespace {

constexpr size_t kNotFound = std::string_view::npos;

bool isLineEnd(char c) {
    return c == '\n' || c == '\r';
}

/// Returns the index of the quote that closes the one at `opening`, skipping doubled quotes.
size_t findClosingQuote(std::string_view text, size_t opening) {
    size_t position = text.find('"', opening + 1);
    while (position != kNotFound && text.substr(position).starts_with("\"\""))
        position = text.find('"', position + 2);
    return position;
}

bool hasPairedQuotes(std::string_view text) {
    unsigned char quoteCount = 0;       // Only the parity is used, so overflow is harmless.
    constexpr size_t kChunkBytes = 64;  // A constant trip count lets the compiler vectorise.
    for (; text.size() >= kChunkBytes; text.remove_prefix(kChunkBytes)) {
        for (size_t i = 0; i < kChunkBytes; ++i) quoteCount += text[i] == '"' ? 1 : 0;
    }
    return (quoteCount + std::ranges::count(text, '"')) % 2 == 0;
}

bool isAtFieldStart(std::string_view text, size_t position, char delimiter) {
    if (position > 0 && text[position - 1] == '=') --position;
    while (position > 0 && text[position - 1] == ' ' && delimiter != kWhitespaceDelimiter)
        --position;
    if (position == 0) return true;
    const char previousCharacter = text[position - 1];
    return previousCharacter == delimiter || isLineEnd(previousCharacter) ||
           (previousCharacter == '\t' && delimiter == kWhitespaceDelimiter);
}

}  // namespace

RecordReader::RecordReader(std::string_view text, char delimiter)
    : begin_(text.data()), position_(begin_), end_(begin_ + text.size()), delimiter_(delimiter) {}

bool RecordReader::readRecord(std::vector<std::string_view>& fields) {
    fields.clear();
    if (!beginRecord()) return false;
    while (!isAtRecordEnd_) fields.push_back(readField());
    return true;
}

bool RecordReader::beginRecord() {
    if (position_ == end_) return false;
    if (delimiter_ == kWhitespaceDelimiter) position_ = skipBlanks(position_);
    isAtRecordEnd_ = false;
    hasUnclosedQuote_ = false;
    return true;
}

std::string_view RecordReader::readField() {
    const char* first = position_;
    while (first != end_ && *first == ' ') ++first;
    // Exports use ="..." to prevent a spreadsheet from reformatting a value.
    if (end_ - first > 1 && first[0] == '=' && first[1] == '"') ++first;
    if (first != end_ && *first == '"') return readQuotedField(first);
    const char* last =
        delimiter_ == kWhitespaceDelimiter ? findMultiWordFieldEnd(first) : findFieldEnd(first);
    advanceToNextField(last);
    return {first, last};
}

// This is the hot loop of the text import.
[[gnu::flatten]] size_t RecordReader::readNumericFields(std::span<const char> decimalMarks,
                                                        double* values) {
    const char* const end = end_;
    const char delimiter = delimiter_;
    size_t parsedCount = 0;
    for (const char mark : decimalMarks) {
        if (mark == 0 || mark == delimiter || position_ == end) break;
        const bool isQuoted = *position_ == '"';
        const char* last =
            parseUngroupedNumber(position_ + (isQuoted ? 1 : 0), end, mark, values[parsedCount]);
        if (last == nullptr || (isQuoted && (last == end || *last != '"'))) break;
        if (isQuoted) ++last;
        if (last != end && *last == delimiter && delimiter != kWhitespaceDelimiter) {
            position_ = last + 1;
            ++parsedCount;
            continue;
        }
        if (!isFieldTerminator(last)) break;
        advanceToNextField(last);
        ++parsedCount;
        if (isAtRecordEnd_) break;
    }
    return parsedCount;
}

bool RecordReader::isFieldTerminator(const char* position) const {
    return position == end_ || *position == delimiter_ || isLineEnd(*position) ||
           (*position == '\t' && delimiter_ == kWhitespaceDelimiter);
}

const char* RecordReader::findFieldEnd(const char* start) const {
    while (!isFieldTerminator(start)) ++start;
    return start;
}

const char* RecordReader::skipBlanks(const char* start) const {
    while (start != end_ && (*start == ' ' || *start == '\t')) ++start;
    return start;
}

/// With the whitespace delimiter, keeps "2024-06-19 9:00 PM" and "flow [m3/h]" as one field each.
const char* RecordReader::findMultiWordFieldEnd(const char* start) const {
    const char* last = findFieldEnd(start);
    for (int wordCount = 1; wordCount < 3; ++wordCount) {
        const char* nextWord = skipBlanks(last);
        const std::string_view word(nextWord, findFieldEnd(nextWord));
        const bool isUnit = (word.starts_with('[') || word.starts_with('(')) && word.size() > 1 &&
                            !isDigit(word[1]) && isLetter(*start);
        const bool isTimeOfDay = (word.contains(':') || isOneOf(word, {"AM", "PM"})) &&
                                 parseTimestamp({start, word.end()});
        if (!isUnit && !isTimeOfDay) break;
        last = word.end();
    }
    return last;
}

std::string_view RecordReader::readQuotedField(const char* opening) {
    const std::string_view remainingText(opening, end_);
    const size_t closing = findClosingQuote(remainingText, 0);
    std::string_view content = remainingText.substr(1, closing - 1);
    const char* afterClosingQuote = closing == kNotFound ? end_ : opening + closing + 1;
    const char* last = findFieldEnd(afterClosingQuote);
    const bool isWellFormed =
        closing != kNotFound && trimWhitespace({afterClosingQuote, last}).empty();

    const auto lineBreakCount =
        std::max(std::ranges::count(content, '\n'), std::ranges::count(content, '\r'));
    lineCount_ += lineBreakCount;
    hasUnclosedQuote_ |= !isWellFormed && lineBreakCount > 0;
    advanceToNextField(last);
    if (!isWellFormed) return {opening, last};
    if (!content.contains('"')) return content;

    std::string& unescapedField = unescapedFields_.emplace_back();
    for (size_t i = 0; i < content.size(); i += content[i] == '"' ? 2 : 1)
        unescapedField += content[i];
    return unescapedField;
}

void RecordReader::advanceToNextField(const char* end) {
    position_ = delimiter_ == kWhitespaceDelimiter ? skipBlanks(end) : end;
    if (position_ != end_ && !isLineEnd(*position_)) {
        if (delimiter_ != kWhitespaceDelimiter) ++position_;
        return;
    }
    if (position_ != end_)
        position_ += std::string_view(position_, end_).starts_with("\r\n") ? 2 : 1;
    ++lineCount_;
    isAtRecordEnd_ = true;
}

size_t getCompleteRecordsLength(std::string_view text, char delimiter) {
    if (text.ends_with('\r')) text.remove_suffix(1);  // The LF of a CR LF may be in the next chunk.
    // Fast path: matching each quote is unnecessary if the quote count before the last line break
    // is even.
    const size_t completeLinesLength = text.find_last_of("\r\n") + 1;
    if (hasPairedQuotes(text.substr(0, completeLinesLength))) return completeLinesLength;

    size_t length = 0;
    for (size_t start = 0;;) {
        size_t opening = text.find('"', start);
        while (opening != kNotFound && !isAtFieldStart(text, opening, delimiter)) {
            opening = text.find('"', opening + 1);
        }
        const size_t lineEnd = text.substr(start, opening - start).find_last_of("\r\n");
        if (lineEnd != kNotFound) length = start + lineEnd + 1;
        const size_t closing = opening == kNotFound ? kNotFound : findClosingQuote(text, opening);
        if (closing == kNotFound) return length;
        start = closing + 1;
    }
}

void appendEscapedField(std::string& line, std::string_view field,
                        std::string_view specialCharacters) {
    if (field.find_first_of(specialCharacters) == kNotFound &&
        field.find_first_of("\"\r\n") == kNotFound) {
        line += field;
        return;
    }
    line += '"';
    for (const char c : field) line.append(c == '"' ? 2 : 1, c);
    line += '"';
}

}  // namespace mscred
