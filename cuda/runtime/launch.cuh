#pragma once

#include "core/compute/host_device.h"
#include "cuda/runtime/device.h"

namespace mscred::cuda {

inline constexpr int kLinearBlockSize = 256;

/// Returns the index of this thread within a grid that launchLinearGrid() launched.
__device__ inline int64_t getGlobalThreadIndex() {
    return int64_t{blockIdx.x} * kLinearBlockSize + threadIdx.x;
}

/// Launches `kernel` on a one-dimensional grid of `threadCount` threads, rounded up to whole
/// blocks.
template <typename... Parameters, typename... Arguments>
void launchLinearGrid(void (*kernel)(Parameters...), int64_t threadCount, cudaStream_t stream,
                      const Arguments&... arguments) {
    if (threadCount == 0) return;
    kernel<<<ceilDiv(threadCount, kLinearBlockSize), kLinearBlockSize, 0, stream>>>(arguments...);
    checkLaunch();
}

/// Returns the sum of `value` over each aligned group of `laneCount` lanes, which must be a power
/// of two. Every lane of the warp must call it.
__device__ inline float sumOverLanes(float value, int laneCount = kWarpSize) {
    for (int distance = laneCount / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(kFullWarpMask, value, distance);
    return value;
}

}  // namespace mscred::cuda
