#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <string>

namespace mscred::cuda {

/// Throws BackendError with the CUDA error and the caller's `file` and `line` if `status` is an
/// error.
void checkCudaStatus(cudaError_t status, const char* file = __builtin_FILE(),
                     int line = __builtin_LINE());

/// Throws BackendError if the preceding kernel launch failed. Call it after every launch.
inline void checkLaunch(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
    checkCudaStatus(cudaGetLastError(), file, line);
}

/// Loads a __global__ function onto the current device. Throws BackendError if the binary has no
/// machine code for the device and no PTX that the driver can compile.
void loadKernel(const void* kernel);

inline constexpr int kWarpSize = 32;
inline constexpr unsigned kFullWarpMask = 0xFFFFFFFF;

struct Device {
    /// Returns the calling thread's current device. Throws BackendError with the cause if there is
    /// none.
    static Device queryCurrent();

    void requireComputeCapability(int minCapability) const;

    int index = 0;
    std::string name;
    int computeCapability = 0;  ///< 10 * major + minor, such as 90 for sm_90.
    int multiprocessorCount = 0;
    size_t maxSharedBytesPerBlock = 0;  ///< The opt-in limit, which exceeds the default one.
};

template <auto destroyHandle>
struct HandleDeleter {
    // The status is ignored: an error here is a sticky one that the owner has already thrown.
    void operator()(auto* handle) const { destroyHandle(handle); }
};

template <typename Handle, auto destroyHandle>
using UniqueHandle = std::unique_ptr<std::remove_pointer_t<Handle>, HandleDeleter<destroyHandle>>;

using Stream = UniqueHandle<cudaStream_t, cudaStreamDestroy>;
using Event = UniqueHandle<cudaEvent_t, cudaEventDestroy>;
using Graph = UniqueHandle<cudaGraph_t, cudaGraphDestroy>;
using GraphExec = UniqueHandle<cudaGraphExec_t, cudaGraphExecDestroy>;

Stream makeStream();
/// Creates an event. Without `enableTiming` it can only order operations, but is cheaper to record.
Event makeEvent(bool enableTiming);
/// Blocks until `end` has occurred, and returns the time from `start` to `end`.
double measureElapsedSeconds(const Event& start, const Event& end);

}  // namespace mscred::cuda
