#pragma once

#include <iconv.h>

#include <string>
#include <string_view>

namespace mscred {

bool isAscii(std::string_view bytes);

/// Returns the iconv name of the most probable encoding of `bytes`; the default is UTF-8.
std::string detectEncoding(std::string_view bytes);

/// Converts a stream of bytes in one encoding to UTF-8. Throws InputError for an unknown encoding
/// and for invalid bytes.
class Utf8Decoder {
public:
    explicit Utf8Decoder(const std::string& encoding);
    ~Utf8Decoder() { iconv_close(converter_); }
    Utf8Decoder(const Utf8Decoder&) = delete;
    Utf8Decoder& operator=(const Utf8Decoder&) = delete;

    /// Decodes `bytes` and appends the result to `text`. Only an incomplete final character remains
    /// in `bytes`.
    void decodeBytes(std::string& bytes, std::string& text);

private:
    std::string encoding_;
    iconv_t converter_;
};

/// Converts a string from a binary file to UTF-8, detecting its encoding.
std::string toUtf8(std::string_view bytes);

}  // namespace mscred
