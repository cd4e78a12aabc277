#pragma once

#include <xxhash.h>

#include <cstdint>
#include <span>

namespace mscred {

/// Returns the XXH3 hash of the bytes of `values`. An earlier hash as the `seed` chains them.
template <typename Values>
uint64_t computeHash(const Values& values, uint64_t seed = 0) {
    const auto bytes = std::as_bytes(std::span(values));
    return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace mscred
