#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define MSCRED_HOST_DEVICE __host__ __device__ __forceinline__
#else
// Inlining is forced so that the body is compiled for the instruction set of its caller.
#define MSCRED_HOST_DEVICE inline __attribute__((always_inline))
#endif

namespace mscred {

template <typename T, typename U>
MSCRED_HOST_DEVICE constexpr T ceilDiv(T value, U divisor) {
    return (value + static_cast<T>(divisor) - 1) / static_cast<T>(divisor);
}

template <typename T, typename U>
MSCRED_HOST_DEVICE constexpr T roundUp(T value, U multiple) {
    return ceilDiv(value, multiple) * static_cast<T>(multiple);
}

}  // namespace mscred
