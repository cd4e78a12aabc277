#pragma once

#include <string>
#include <string_view>

namespace mscred {

/// RFC 4648, with padding and without line breaks.
std::string encodeBase64(std::string_view bytes);
/// Throws InputError if `text` is not Base64.
std::string decodeBase64(std::string_view text);

/// Returns 64 lower-case hexadecimal digits.
std::string computeSha256(std::string_view bytes);

}  // namespace mscred
