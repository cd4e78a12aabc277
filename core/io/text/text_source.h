#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

namespace mscred {

/// The approximate size of a chunk from a TextSource: large enough to amortise task scheduling, and
/// small enough to stay in the cache.
inline constexpr size_t kTextChunkBytes = size_t{1} << 19;

/// A stream of UTF-8 text that is read in chunks, so that a file need not fit in memory.
class TextSource {
public:
    virtual ~TextSource() = default;

    /// Appends the next chunk to `text`. Returns false at the end of the stream.
    virtual bool readChunk(std::string& text) = 0;

    /// Returns the fraction of the input that has been read, in [0, 1].
    virtual double getReadFraction() const = 0;
};

/// Each call returns a new source positioned at the start of the text.
using TextSourceFactory = std::function<std::unique_ptr<TextSource>()>;

/// Opens `path` for decoding to UTF-8. An empty `encoding` is set to the encoding detected from the
/// first non-ASCII bytes. `encoding` must outlive the source.
std::unique_ptr<TextSource> openTextFile(const std::filesystem::path& path, std::string& encoding);

/// Returns a source for the transpose of the delimited table in `text`.
std::unique_ptr<TextSource> createTransposedSource(std::string text, char delimiter);

}  // namespace mscred
