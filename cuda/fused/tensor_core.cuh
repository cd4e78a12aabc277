#pragma once

#include "cuda/fused/ptx.cuh"
#include "cuda/fused/tiling.h"
#include "cuda/fused/wgmma.cuh"

// The tensor-core matrix product, in units of half a stage. Each warp computes
// accumulators[16 x N] += a[16 x 32] * b[32 x N]. Hopper's wgmma and Ampere's mma.sync use the same
// register layout for `a` and the accumulators, so no other file depends on which of them is used.
// With row = lane / 4 and pair = 2 * (lane % 4), a thread holds
//
//   accumulators[4 * i + 2 * r + e]   element (row + 8 * r, 8 * i + pair + e)
//   a[mmaStep][2 * j + r]             two elements from (row + 8 * r, 16 * mmaStep + 8 * j + pair)
//
// wgmma is asynchronous, so `a` of one half stage can load while the other half is multiplied.

namespace mscred::fused {

inline constexpr int kMmaStepsPerHalfStage = kStageDepth / 2 / 16;
using Fragments = uint32_t[kMmaStepsPerHalfStage][4];

/// The layout of one stage of `b` in shared memory, in rows of 64 values.
enum class OperandLayout {
    KMajor,  ///< [N, kStageDepth], as for packed weights.
    NMajor,  ///< [N / 64, kStageDepth, 64], as for pixels that are copied from a tensor.
};

/// Starts the product of one half stage. On return, all earlier half stages have finished reading
/// their operands `a` and `b`.
template <int N, OperandLayout kLayout>
__device__ __forceinline__ void multiplyHalfStage(float (&accumulators)[N / 2], Fragments& a,
                                                  uint32_t b, int half) {
    constexpr bool kIsNMajor = kLayout == OperandLayout::NMajor;
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    fenceWgmmaOperands();
#pragma unroll
    for (int i = 0; i < kMmaStepsPerHalfStage; ++i) {
        const int mmaStep = half * kMmaStepsPerHalfStage + i;
        const int byteOffset = kIsNMajor ? 16 * mmaStep * kRowBytes : 32 * mmaStep;
        issueWgmma<N, kIsNMajor>(accumulators, a[i],
                                 makeWgmmaDescriptor(b, byteOffset, kPanelBytes));
    }
    commitWgmmaGroup();
    waitForWgmmaGroups<1>();
#else
    const int lane = threadIdx.x % 32;
    const int matrixRow = lane % 8;
    const int depthHalf = lane / 8 % 2;
    const int columnHalf = lane / 16;
#pragma unroll
    for (int i = 0; i < kMmaStepsPerHalfStage; ++i) {
        const int mmaStep = half * kMmaStepsPerHalfStage + i;
#pragma unroll
        for (int n = 0; n < N / 8; n += 2) {
            const int offset =
                kIsNMajor ? n / 8 * kPanelBytes +
                                getSwizzledOffset(16 * mmaStep + 8 * depthHalf + matrixRow,
                                                  n % 8 + columnHalf)
                          : 8 * n * kRowBytes + getSwizzledOffset(8 * columnHalf + matrixRow,
                                                                  2 * mmaStep + depthHalf);
            uint32_t bFragments[4];
            loadMatrices<kIsNMajor>(bFragments, b + offset);
            accumulateWarpProduct(&accumulators[4 * n], a[i], bFragments[0], bFragments[1]);
            accumulateWarpProduct(&accumulators[4 * n + 4], a[i], bFragments[2], bFragments[3]);
        }
    }
#endif
}

/// Must be called after the accumulators are initialised and before the first multiplyHalfStage().
template <int kCount>
__device__ __forceinline__ void beginAccumulation([[maybe_unused]] float (&accumulators)[kCount]) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    fenceRegisters(accumulators);
    fenceWgmmaOperands();
#endif
}

/// Must be called after the last multiplyHalfStage() and before the accumulators are read.
template <int kCount>
__device__ __forceinline__ void waitForAccumulators(
    [[maybe_unused]] float (&accumulators)[kCount]) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    waitForWgmmaGroups<0>();
    fenceRegisters(accumulators);
#endif
}

}  // namespace mscred::fused
