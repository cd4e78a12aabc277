#include <algorithm>

#include "core/base/strings.h"
#include "core/io/text/record_reader.h"
#include "core/io/text/text_source.h"
#include "core/timeseries/limits.h"

namespace mscred {
namespace {

/// Keeps one RecordReader for each input line and advances them together, so that only the input
/// text is held in memory.
class TransposedTextSource : public TextSource {
public:
    TransposedTextSource(std::string text, char delimiter)
        : text_(std::move(text)), delimiter_(delimiter) {
        RecordReader reader(text_, delimiter);
        for (size_t start = 0; reader.beginRecord(); start = reader.getByteOffset()) {
            bool isBlank = true;
            while (!reader.isAtRecordEnd()) isBlank &= trimWhitespace(reader.readField()).empty();
            if (isBlank) continue;
            lineReaders_.emplace_back(std::string_view(text_).substr(start), delimiter)
                .beginRecord();
            checkTableSize(1, lineReaders_.size());
        }
    }

    bool readChunk(std::string& text) override {
        const size_t start = text.size();
        while (text.size() - start < kTextChunkBytes &&
               !std::ranges::all_of(lineReaders_, &RecordReader::isAtRecordEnd)) {
            for (RecordReader& lineReader : lineReaders_) {
                const std::string_view field =
                    lineReader.isAtRecordEnd() ? "" : lineReader.readField();
                // Without quotes, the whitespace delimiter would drop an empty field.
                if (field.empty()) text += "\"\"";
                appendEscapedField(text, field, {&delimiter_, 1});
                text += delimiter_;
            }
            text.back() = '\n';
        }
        return text.size() > start;
    }

    double getReadFraction() const override {
        size_t consumedBytes = 0;
        for (const RecordReader& lineReader : lineReaders_)
            consumedBytes += lineReader.getByteOffset();
        return static_cast<double>(consumedBytes + 1) / static_cast<double>(text_.size() + 1);
    }

private:
    std::string text_;
    char delimiter_;
    std::deque<RecordReader> lineReaders_;
};

}  // namespace

std::unique_ptr<TextSource> createTransposedSource(std::string text, char delimiter) {
    return std::make_unique<TransposedTextSource>(std::move(text), delimiter);
}

}  // namespace mscred
