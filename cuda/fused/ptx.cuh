#pragma once

#include <cuda_fp16.h>

#include <cstdint>

// Wrappers for the PTX instructions that CUDA C++ does not expose.

namespace mscred::fused {

/// Returns the dynamic shared memory. Tensor cores require swizzled tiles aligned to 1,024 bytes.
__device__ __forceinline__ unsigned char* getDynamicSharedMemory() {
    extern __shared__ __align__(1024) unsigned char sharedMemory[];
    return sharedMemory;
}

/// These functions return their argument through opaque assembly, so that the compiler keeps it in
/// a register instead of recomputing it at each use.
__device__ __forceinline__ uint32_t preventRematerialisation(uint32_t value) {
    asm volatile("mov.b32 %0, %0;" : "+r"(value));
    return value;
}

template <typename T>
__device__ __forceinline__ T* preventRematerialisation(T* globalAddress) {
    asm volatile("mov.b64 %0, %0;" : "+l"(globalAddress));
    __builtin_assume(__isGlobal(globalAddress));
    return globalAddress;
}

/// Returns the dynamic shared memory as a 32-bit shared-space address, for the instructions below.
__device__ __forceinline__ uint32_t getDynamicSharedAddress() {
    return preventRematerialisation(
        static_cast<uint32_t>(__cvta_generic_to_shared(getDynamicSharedMemory())));
}

/// Broadcasts `value`, which all lanes must hold, so that the compiler can use a uniform register.
__device__ __forceinline__ int makeWarpUniform(int value) {
    return __shfl_sync(~0U, value, 0);
}

/// A named barrier for the `threadCount` threads of `threadGroup`, analogous to __syncthreads().
__device__ __forceinline__ void synchroniseThreadGroup(int threadGroup, int threadCount) {
    asm volatile("bar.sync %0, %1;" ::"r"(threadGroup + 1), "r"(threadCount) : "memory");
}

/// With programmatic dependent launch (sm_90), a kernel starts while its predecessor is still
/// running. It must call this function before it accesses memory that the predecessor uses. The
/// call waits for the predecessor, and then allows the next kernel to start.
__device__ __forceinline__ void synchroniseGridDependency() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// Starts an asynchronous copy of 16 bytes to shared memory. If `isValid` is false, it writes zeros
/// and does not read `source`. Set kCacheInL1 for data that is read more than once.
template <bool kCacheInL1>
__device__ __forceinline__ void copyChunkAsync(uint32_t destination, const void* source,
                                               bool isValid) {
    const int byteCount = isValid ? 16 : 0;
    // NOLINTNEXTLINE(bugprone-branch-clone): The check does not compare assembly strings.
    if constexpr (kCacheInL1) {
        asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %2;" ::"r"(destination),
                     "l"(source), "r"(byteCount));
    } else {
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(destination),
                     "l"(source), "r"(byteCount));
    }
}

__device__ __forceinline__ void commitCopyGroup() {
    asm volatile("cp.async.commit_group;");
}

/// Starts to load the sector of `address` into the L2 cache, without using a register.
__device__ __forceinline__ void prefetchToL2(const void* address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/// Makes ordinary writes to shared memory visible to Hopper's bulk copies and tensor cores.
__device__ __forceinline__ void fenceSharedWrites() {
#if __CUDA_ARCH__ >= 900
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
}

template <int kMaxPendingCount>
__device__ __forceinline__ void waitForCopyGroups() {
    asm volatile("cp.async.wait_group %0;" ::"n"(kMaxPendingCount) : "memory");
}

/// Initialises an mbarrier for copyBulkAsync(). Exactly one thread must call it.
__device__ __forceinline__ void initialiseCopyBarrier(uint32_t barrier) {
#if __CUDA_ARCH__ >= 900
    const uint32_t arrivalCount = 1;
#else
    const uint32_t arrivalCount = blockDim.x;
#endif
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(barrier), "r"(arrivalCount) : "memory");
    fenceSharedWrites();
}

/// Starts an asynchronous copy to shared memory, whose completion advances the phase of `barrier`.
/// Every thread of the block must call it.
__device__ __forceinline__ void copyBulkAsync(uint32_t destination, const uint4* source,
                                              int byteCount, uint32_t barrier, int warp) {
#if __CUDA_ARCH__ >= 900
    if (warp != 0) return;
    // On sm_120, the destination shared::cluster compiles to a driver call; shared::cta does not.
    asm volatile(
        "{ .reg .pred p; elect.sync _|p, 0xFFFFFFFF;"
        "@p mbarrier.arrive.expect_tx.shared.b64 _, [%3], %2;"
        "@p cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [%0], [%1], %2, "
        "[%3]; }" ::"r"(destination),
        "l"(source), "r"(byteCount), "r"(barrier)
        : "memory");
#else
    for (int i = threadIdx.x; i < byteCount / 16; i += blockDim.x) {
        copyChunkAsync<false>(destination + i * 16, source + i, true);
    }
    asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(barrier) : "memory");
#endif
}

/// Waits until `barrier` completes a phase whose index, counted from 0, modulo 2 equals `parity`.
__device__ __forceinline__ void waitForBarrier(uint32_t barrier, uint32_t parity) {
    asm volatile(
        "{ .reg .pred p; again:"
#if __CUDA_ARCH__ >= 900
        "mbarrier.try_wait.parity.shared.b64 p, [%0], %1;"
#else
        "mbarrier.test_wait.parity.shared.b64 p, [%0], %1;"
#endif
        "@!p bra again; }" ::"r"(barrier),
        "r"(parity)
        : "memory");
}

/// Loads four 8 x 8 matrices with ldmatrix. Lanes 8m to 8m + 7 give the row addresses of matrix m.
template <bool kIsTransposed>
__device__ __forceinline__ void loadMatrices(uint32_t (&matrices)[4], uint32_t rowAddress) {
    // NOLINTNEXTLINE(bugprone-branch-clone): The check does not compare assembly strings.
    if constexpr (kIsTransposed) {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(matrices[0]), "=r"(matrices[1]), "=r"(matrices[2]), "=r"(matrices[3])
                     : "r"(rowAddress));
    } else {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(matrices[0]), "=r"(matrices[1]), "=r"(matrices[2]), "=r"(matrices[3])
                     : "r"(rowAddress));
    }
}

/// Computes accumulators[16 x 8] += a[16 x 16] * b[16 x 8] across one warp, with mma.sync.
__device__ __forceinline__ void accumulateWarpProduct(float* accumulators, const uint32_t (&a)[4],
                                                      uint32_t b0, uint32_t b1) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
        "{%8, %9}, {%0, %1, %2, %3};"
        : "+f"(accumulators[0]), "+f"(accumulators[1]), "+f"(accumulators[2]), "+f"(accumulators[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

/// Converts two values to float16 with saturation, so that an extreme input cannot become infinite.
__device__ __forceinline__ uint32_t packHalves(float low, float high) {
    uint32_t pair;
    asm("cvt.rn.satfinite.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
}

/// Computes 2^x in one instruction. A subnormal result is flushed to zero.
__device__ __forceinline__ float approximateExp2(float x) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

/// Computes tanh in one instruction, whose error is comparable to the rounding to float16.
__device__ __forceinline__ float approximateTanh(float x) {
    asm("tanh.approx.f32 %0, %0;" : "+f"(x));
    return x;
}

}  // namespace mscred::fused
