#pragma once

#include <expat.h>
#include <zip.h>

#include <exception>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>

namespace mscred {

class ZipArchive {
public:
    explicit ZipArchive(const std::filesystem::path& path);

    bool hasEntry(const std::string& entry) const;
    uint64_t getFileBytes() const { return fileBytes_; }

private:
    friend class ZippedXmlReader;

    std::unique_ptr<zip_t, decltype(&zip_discard)> archive_;
    uint64_t fileBytes_;
};

/// An XML start tag. Element and attribute names exclude the namespace prefix.
struct XmlElement {
    std::string_view name;
    const char** attributes;

    /// Returns the value of `attribute`, or an empty string if it is absent.
    std::string_view operator[](std::string_view attribute) const;
};

/// A streaming (SAX) parser for one XML entry of a zip archive. The callbacks may throw.
class ZippedXmlReader {
public:
    std::function<void(const XmlElement&)> onStart;
    std::function<void(std::string_view name)> onEnd;
    std::function<void(std::string_view text)> onText;

    ZippedXmlReader(const ZipArchive& archive, std::string entry);
    ZippedXmlReader(const ZippedXmlReader&) = delete;
    ZippedXmlReader& operator=(const ZippedXmlReader&) = delete;

    /// Parses the next chunk. Returns false if the entry has already been parsed to its end.
    bool parseNextChunk();
    double getReadFraction() const {
        return uncompressedBytes_ == 0
                   ? 1
                   : static_cast<double>(bytesRead_) / static_cast<double>(uncompressedBytes_);
    }

private:
    static void invokeCallback(void* userData, const auto& callback);

    std::string entry_;
    std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file_;
    std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_;
    uint64_t uncompressedBytes_ = 0;
    uint64_t bytesRead_ = 0;
    int depth_ = 0;
    bool isAtEnd_ = false;
    std::exception_ptr pendingException_;
};

}  // namespace mscred
