#pragma once

#include <cstdint>

// Hopper's asynchronous warp-group product, accumulators[64 x N] += a[64 x 16] * b[16 x N], with
// `a` in registers and `b` in shared memory. The macros generate the operand lists, since PTX names
// every register.

namespace mscred::fused {

// clang-format off
#define MSCRED_NAMES_16 "%0,%1,%2,%3,%4,%5,%6,%7"
#define MSCRED_NAMES_32 MSCRED_NAMES_16 ",%8,%9,%10,%11,%12,%13,%14,%15"
#define MSCRED_NAMES_64 MSCRED_NAMES_32 \
    ",%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31"
#define MSCRED_NAMES_128 MSCRED_NAMES_64 \
    ",%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47" \
    ",%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63"
#define MSCRED_SUMS_8(i) "+f"(accumulators[i]), "+f"(accumulators[(i) + 1]), "+f"(accumulators[(i) + 2]), "+f"(accumulators[(i) + 3])
#define MSCRED_SUMS_16(i) MSCRED_SUMS_8(i), MSCRED_SUMS_8((i) + 4)
#define MSCRED_SUMS_32(i) MSCRED_SUMS_16(i), MSCRED_SUMS_16((i) + 8)
#define MSCRED_SUMS_64(i) MSCRED_SUMS_32(i), MSCRED_SUMS_32((i) + 16)
#define MSCRED_SUMS_128(i) MSCRED_SUMS_64(i), MSCRED_SUMS_64((i) + 32)
#define MSCRED_WGMMA(n, inputs) \
    if constexpr (N == (n)) \
        asm volatile("wgmma.mma_async.sync.aligned.m64n" #n "k16.f32.f16.f16 {" MSCRED_NAMES_##n \
                     "}, " inputs ";" \
                     : MSCRED_SUMS_##n(0) \
                     : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "n"(kIsTransposed ? 1 : 0))
// clang-format on

template <int N, bool kIsTransposed>
__device__ __forceinline__ void issueWgmma(float (&accumulators)[N / 2], const uint32_t (&a)[4],
                                           uint64_t b) {
    static_assert(N == 16 || N == 32 || N == 64 || N == 128);
    MSCRED_WGMMA(16, "{%8,%9,%10,%11}, %12, 1, 1, 1, %13");
    MSCRED_WGMMA(32, "{%16,%17,%18,%19}, %20, 1, 1, 1, %21");
    MSCRED_WGMMA(64, "{%32,%33,%34,%35}, %36, 1, 1, 1, %37");
    MSCRED_WGMMA(128, "{%64,%65,%66,%67}, %68, 1, 1, 1, %69");
}

/// Returns the matrix descriptor for groups of eight 128-byte rows with 128-byte swizzling.
/// `panelBytes` is the distance between consecutive panels of 64 columns.
__device__ __forceinline__ uint64_t makeWgmmaDescriptor(uint32_t address, uint32_t offset,
                                                        uint32_t panelBytes) {
    constexpr uint64_t kSwizzle128 = uint64_t{1} << 62;
    constexpr uint64_t kRowGroupBytes = 1024;
    return kSwizzle128 | (kRowGroupBytes / 16 << 32) |
           (address / 16 + (offset / 16 + (panelBytes / 16 << 16)));
}

/// Prevents the compiler from moving accesses to these registers across the wgmma fences.
template <int kCount>
__device__ __forceinline__ void fenceRegisters(float (&values)[kCount]) {
#pragma unroll
    for (float& value : values) asm volatile("" : "+f"(value)::"memory");
}

__device__ __forceinline__ void fenceWgmmaOperands() {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

__device__ __forceinline__ void commitWgmmaGroup() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int kMaxPendingCount>
__device__ __forceinline__ void waitForWgmmaGroups() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kMaxPendingCount) : "memory");
}

}  // namespace mscred::fused
