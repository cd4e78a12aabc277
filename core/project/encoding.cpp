#include "core/project/encoding.h"

#include <sodium.h>

#include <array>

#include "core/base/errors.h"

// These libsodium functions have no run-time dispatch and use no randomness, so they do not depend
// on sodium_init().

namespace mscred {
namespace {

constexpr int kBase64Variant = sodium_base64_VARIANT_ORIGINAL;

const unsigned char* getUnsignedData(std::string_view bytes) {
    return reinterpret_cast<const unsigned char*>(bytes.data());
}

}  // namespace

std::string encodeBase64(std::string_view bytes) {
    std::string text(sodium_base64_encoded_len(bytes.size(), kBase64Variant), '\0');
    sodium_bin2base64(text.data(), text.size(), getUnsignedData(bytes), bytes.size(),
                      kBase64Variant);
    text.pop_back();  // The null terminator.
    return text;
}

std::string decodeBase64(std::string_view text) {
    std::string bytes(text.size() / 4 * 3, '\0');
    size_t byteCount = 0;
    if (sodium_base642bin(reinterpret_cast<unsigned char*>(bytes.data()), bytes.size(), text.data(),
                          text.size(), nullptr, &byteCount, nullptr, kBase64Variant) != 0)
        throw InputError("it contains invalid Base64");
    bytes.resize(byteCount);
    return bytes;
}

std::string computeSha256(std::string_view bytes) {
    std::array<unsigned char, crypto_hash_sha256_BYTES> hash{};
    crypto_hash_sha256(hash.data(), getUnsignedData(bytes), bytes.size());
    std::array<char, 2 * crypto_hash_sha256_BYTES + 1> digits{};
    return sodium_bin2hex(digits.data(), digits.size(), hash.data(), hash.size());
}

}  // namespace mscred
