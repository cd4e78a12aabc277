#pragma once

#include <span>

#include "core/io/text/record_reader.h"
#include "core/io/text/text_source.h"
#include "core/timeseries/limits.h"

namespace mscred {

/// Splits a TextSource into blocks of complete records, which can be parsed in parallel.
class BlockSplitter {
public:
    BlockSplitter(TextSource& source, char delimiter, size_t offset)
        : source_(source), delimiter_(delimiter) {
        while (remainder_.size() <= offset && source.readChunk(remainder_)) {
        }
        remainder_.erase(0, offset);
    }

    /// Fills `texts` with the next blocks and returns their count, which is 0 at the end of the
    /// source or at a record longer than kMaxLineBytes.
    size_t readBlocks(std::span<std::string> texts) {
        size_t blockCount = 0;
        while (blockCount < texts.size() && readBlock(texts[blockCount])) ++blockCount;
        return blockCount;
    }

    bool hasOversizedRecord() const { return hasOversizedRecord_; }

private:
    bool readBlock(std::string& text) {
        text = remainder_;
        remainder_.clear();
        for (size_t targetBytes = kTextChunkBytes / 2; !hasOversizedRecord_; targetBytes *= 2) {
            while (text.size() < targetBytes) {
                if (!source_.readChunk(text)) return !text.empty();
            }
            if (const size_t length = getCompleteRecordsLength(text, delimiter_); length > 0) {
                remainder_.assign(text, length);
                text.resize(length);
                return true;
            }
            hasOversizedRecord_ = text.size() >= kMaxLineBytes;
        }
        return false;
    }

    TextSource& source_;
    char delimiter_;
    std::string remainder_;
    bool hasOversizedRecord_ = false;
};

}  // namespace mscred
