#include "core/io/text/text_sample.h"

#include <format>

#include "core/base/strings.h"
#include "core/io/cells/keywords.h"
#include "core/io/cells/numbers.h"
#include "core/io/cells/timestamps.h"
#include "core/io/text/record_reader.h"
#include "core/timeseries/limits.h"

namespace mscred {
namespace {

/// In order of preference: a character that is rare inside fields is stronger evidence of a
/// delimiter.
constexpr std::pair<std::string_view, char> kDelimiters[]{{"tab", '\t'},
                                                          {"semicolon", ';'},
                                                          {"pipe", '|'},
                                                          {"comma", ','},
                                                          {"space", kWhitespaceDelimiter}};

TextSample::Kind classifyCell(std::string_view text) {
    using Kind = TextSample::Kind;
    if (text.empty()) return Kind::Blank;
    if (isNumber(text)) return Kind::Number;
    if (parseTimestamp(text)) return Kind::Timestamp;
    if (isMissingValueKeyword(text)) return Kind::MissingKeyword;
    if (parseBinaryState(text)) return Kind::BinaryState;
    return extractUnitSuffix(text).empty() ? Kind::Text : Kind::Number;
}

/// Returns the delimiter that maximises the number of digits in cells that parse as numbers or
/// times.
char detectDelimiter(std::string_view text) {
    constexpr size_t kSampleBytes = 32'768;
    const auto findLineStart = [&](size_t offset) {
        return text.substr(0, offset).find_last_of("\r\n") + 1;
    };
    // The sample starts after any title lines.
    size_t start = findLineStart(std::min(text.size() / 2, kSampleBytes));
    // In a very wide table, that line may still be the header.
    if (text.find_first_of("\r\n", start) - start > kSampleBytes / 4)
        start = findLineStart(text.size() / 4 * 3);
    text = text.substr(start, kSampleBytes);

    // The semicolon is the default for a single column, whose decimal commas must not split it.
    char bestDelimiter = ';';
    int64_t bestDigitCount = -1;
    for (const auto& [name, delimiter] : kDelimiters) {
        int64_t digitCount = 0;
        int64_t splitScore = 0;
        RecordReader reader(text, delimiter);
        for (std::vector<std::string_view> fields; reader.readRecord(fields);) {
            if (fields.size() == 1) {
                splitScore -= std::ranges::any_of(fields[0], isDigit) ? 1 : 0;
                continue;
            }
            splitScore += 2;
            for (const std::string_view field : fields) {
                const auto kind = classifyCell(trimWhitespace(field));
                const bool isData =
                    kind == TextSample::Kind::Number || kind == TextSample::Kind::Timestamp;
                if (isData) digitCount += std::ranges::count_if(field, isDigit);
            }
        }
        // A less preferred delimiter needs 1.5 times as many digits, because comments also contain
        // numbers.
        if (splitScore > 0 && 2 * digitCount > 3 * bestDigitCount) {
            bestDelimiter = delimiter;
            bestDigitCount = digitCount;
        }
    }
    return bestDelimiter;
}

/// Parses Excel's "sep=;" directive, which may be quoted or padded.
std::optional<char> parseDelimiterDirective(std::string_view text) {
    consumePrefix(text, "\"");
    const bool hasDirective = text.size() > 4 && normaliseKeyword(text.substr(0, 4)) == "sep=";
    return hasDirective && !isDigit(text[4]) && !isOneOf(text.substr(4, 1), {"\"", "\r", "\n"})
               ? std::optional(text[4])
               : std::nullopt;
}

char chooseDelimiter(std::string_view text, const std::string& option) {
    for (const auto& [name, delimiter] : kDelimiters) {
        if (option == name) return delimiter;
    }
    if (!option.empty()) return option.front();
    const std::optional<char> declaredDelimiter = parseDelimiterDirective(text);
    return declaredDelimiter ? *declaredDelimiter : detectDelimiter(text);
}

}  // namespace

const TextSample::Cell& TextSample::Record::operator[](size_t column) const {
    static const Cell kBlankCell;
    return column < cells.size() ? cells[column] : kBlankCell;
}

int64_t TextSample::Record::countCells(Kind kind) const {
    return std::ranges::count(cells, kind, &Cell::kind);
}

std::string getDelimiterName(char delimiter) {
    for (const auto& [name, knownDelimiter] : kDelimiters) {
        if (delimiter == knownDelimiter) return std::string(name);
    }
    return {delimiter};
}

TextSample readTextSample(TextSource& source, const ImportOptions& options) {
    const int64_t requiredLineCount = 32 + std::max(parseLeadingNumber<int64_t>(options.headerLine),
                                                    parseLeadingNumber<int64_t>(options.dataLine));
    std::string text;
    bool isAtEnd = false;
    for (int64_t lineCount = 0; lineCount < requiredLineCount && !isAtEnd;) {
        const size_t start = text.size();
        isAtEnd = !source.readChunk(text);
        lineCount += std::count_if(text.begin() + start, text.end(),
                                   [](char c) { return c == '\n' || c == '\r'; });
        if (text.size() > kMaxLineBytes && lineCount == 0) {
            throw InputError(
                std::format("Line 1 is longer than the limit of {} MB.", kMaxLineBytes >> 20));
        }
        if (text.size() > (lineCount > 8 ? kMaxLineBytes / 8 : kMaxLineBytes)) break;
    }
    if (std::ranges::count(std::string_view(text).substr(0, 64), '\0') > 8) {
        throw InputError(
            makeDiagnostic("unsupported-format",
                           "The file is not a table in a supported format (text, .xlsx, HDF5 or "
                           ".npy), or is UTF-16 text without a byte-order mark.",
                           {{"option", "encoding"}, {"value", "UTF-16LE"}}));
    }

    TextSample sample;
    sample.delimiter = chooseDelimiter(text, options.delimiter);
    const double estimatedTotalBytes =
        static_cast<double>(text.size()) / std::max(source.getReadFraction(), 1e-9);
    const size_t completeRecordsLength = getCompleteRecordsLength(text, sample.delimiter);
    if (!isAtEnd && source.getReadFraction() < 1 && completeRecordsLength > 0)
        text.resize(completeRecordsLength);

    RecordReader reader(text, sample.delimiter);
    if (std::vector<std::string_view> fields; parseDelimiterDirective(text))
        reader.readRecord(fields);
    for (int64_t cellCount = 0;
         reader.getLineCount() < requiredLineCount + 2000 || sample.records.empty();) {
        TextSample::Record record{.line = reader.getLineCount() + 1,
                                  .offset = reader.getByteOffset()};
        if (!reader.beginRecord() || (cellCount > 50'000 && record.line > requiredLineCount)) break;
        for (; !reader.isAtRecordEnd(); ++record.fieldCount) {
            const std::string_view field = trimWhitespace(reader.readField());
            if (record.fieldCount <= kMaxColumnCount)
                record.cells.push_back({std::string(field), classifyCell(field)});
        }
        cellCount += record.fieldCount;
        if (record.countNonBlankCells() > 0) sample.records.push_back(std::move(record));
    }
    const double sampledFraction =
        static_cast<double>(reader.getByteOffset() + 1) / (estimatedTotalBytes + 1);
    sample.estimatedRecordCount = static_cast<int64_t>(static_cast<double>(sample.records.size()) /
                                                       std::min(sampledFraction, 1.0));
    return sample;
}

}  // namespace mscred
