#include "core/io/text/text_encoding.h"

#include <uchardet.h>

#include <algorithm>
#include <format>
#include <memory>

#include "core/base/strings.h"
#include "core/io/import_options.h"

namespace mscred {

bool isAscii(std::string_view bytes) {
    unsigned char bits = 0;
    size_t offset = 0;
    constexpr size_t kChunkBytes = 64;  // A constant trip count lets the compiler vectorise.
    for (; offset + kChunkBytes <= bytes.size(); offset += kChunkBytes) {
        for (size_t i = 0; i < kChunkBytes; ++i) bits |= bytes[offset + i];
    }
    for (; offset < bytes.size(); ++offset) bits |= bytes[offset];
    return bits < 0x80;
}

std::string detectEncoding(std::string_view bytes) {
    const size_t firstNonAsciiIndex =
        std::ranges::find_if(bytes, [](char c) { return (c & 0x80) != 0; }) - bytes.begin();
    const std::string_view sample =
        bytes.substr(firstNonAsciiIndex - std::min<size_t>(firstNonAsciiIndex, 256), 16'384);
    const std::unique_ptr<uchardet, decltype(&uchardet_delete)> detector(uchardet_new(),
                                                                         uchardet_delete);
    // uchardet detects UTF-8 only after several multi-byte characters, and a table may contain just
    // one, so the sample is passed eight times.
    const size_t lastLineEnd = sample.rfind('\n');  // Avoids splitting a multi-byte character.
    const std::string_view lines =
        sample.substr(0, lastLineEnd > 256 ? lastLineEnd : sample.size());
    for (int i = 0; i < 8; ++i) uchardet_handle_data(detector.get(), lines.data(), lines.size());
    uchardet_data_end(detector.get());
    const std::string encoding = uchardet_get_charset(detector.get());
    return encoding.empty() ? "UTF-8" : encoding;
}

Utf8Decoder::Utf8Decoder(const std::string& encoding)
    : encoding_(encoding), converter_(iconv_open("UTF-8", encoding.c_str())) {
    if (reinterpret_cast<intptr_t>(converter_) == -1) {
        throwInvalidOptionValue("encoding",
                                std::format("The encoding {} is unknown.", quoteText(encoding)));
    }
}

void Utf8Decoder::decodeBytes(std::string& bytes, std::string& text) {
    char* input = bytes.data();
    size_t remainingInputBytes = bytes.size();
    size_t remainingOutputBytes = 4 * remainingInputBytes;
    text.resize(text.size() + remainingOutputBytes);
    char* output = text.data() + text.size() - remainingOutputBytes;
    const bool failed = iconv(converter_, &input, &remainingInputBytes, &output,
                              &remainingOutputBytes) == static_cast<size_t>(-1) &&
                        errno != EINVAL;
    text.resize(text.size() - remainingOutputBytes);
    if (failed) {
        const size_t lineStart = text.rfind('\n') + 1;
        throw InputError(
            makeDiagnostic("invalid-encoding", "The text after {text} is not valid {encoding}.",
                           {{"text", quoteText(std::string_view(text).substr(lineStart))},
                            {"encoding", encoding_},
                            {"option", "encoding"}}));
    }
    bytes.erase(0, bytes.size() - remainingInputBytes);
}

std::string toUtf8(std::string_view bytes) {
    std::string pendingBytes(bytes);
    if (isAscii(bytes)) return pendingBytes;
    std::string text;
    Utf8Decoder(detectEncoding(pendingBytes)).decodeBytes(pendingBytes, text);
    return text;
}

}  // namespace mscred
