#include <algorithm>
#include <fstream>

#include "core/base/errors.h"
#include "core/io/text/text_encoding.h"
#include "core/io/text/text_source.h"

namespace mscred {
namespace {

class TextFileSource : public TextSource {
public:
    TextFileSource(const std::filesystem::path& path, std::string& encoding)
        : file_(path, std::ios::binary),
          fileBytes_(std::filesystem::file_size(path)),
          encoding_(encoding) {}

    bool readChunk(std::string& text) override {
        const size_t start = text.size();
        const size_t requestedBytes = std::min<uint64_t>(kTextChunkBytes, fileBytes_ - bytesRead_);
        if (requestedBytes == 0) return false;
        text.resize(start + requestedBytes);
        if (!file_.read(text.data() + start, static_cast<std::streamsize>(requestedBytes))) {
            throw InputError("Reading failed before the end of the file.");
        }
        const std::string_view chunk = std::string_view(text).substr(start);
        const bool needsNoDecoding =
            isAscii(chunk) && pendingBytes_.empty() && (encoding_.empty() || encoding_ == "UTF-8");
        if (!needsNoDecoding) {
            if (encoding_.empty()) encoding_ = detectEncoding(chunk);
            if (!decoder_) decoder_ = std::make_unique<Utf8Decoder>(encoding_);
            pendingBytes_ += chunk;
            text.resize(start);
            decoder_->decodeBytes(pendingBytes_, text);
        }
        constexpr std::string_view kByteOrderMark = "\uFEFF";
        if (bytesRead_ == 0 && text.starts_with(kByteOrderMark))
            text.erase(0, kByteOrderMark.size());
        bytesRead_ += requestedBytes;
        return true;
    }

    double getReadFraction() const override {
        return fileBytes_ == 0 ? 1 : static_cast<double>(bytesRead_) / fileBytes_;
    }

private:
    std::ifstream file_;
    uint64_t fileBytes_;
    uint64_t bytesRead_ = 0;
    std::string& encoding_;
    std::unique_ptr<Utf8Decoder> decoder_;
    std::string pendingBytes_;
};

}  // namespace

std::unique_ptr<TextSource> openTextFile(const std::filesystem::path& path, std::string& encoding) {
    return std::make_unique<TextFileSource>(path, encoding);
}

}  // namespace mscred
