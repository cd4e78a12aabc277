#pragma once

#include <cuda_runtime.h>

#include "cuda/runtime/cuda_backend.h"

namespace mscred::fused {

using cuda::checkCudaStatus;
using cuda::CudaBackend;

/// Returns the dynamic shared memory that a launch may request. 2 KiB are reserved for static use.
inline size_t getMaxDynamicSharedBytes(const CudaBackend& gpu) {
    return gpu.getDevice().maxSharedBytesPerBlock - 2048;
}

template <typename Kernel>
void raiseSharedMemoryLimit(const CudaBackend& gpu, Kernel kernel) {
    checkCudaStatus(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                         static_cast<int>(getMaxDynamicSharedBytes(gpu))));
}

/// Returns the number of blocks of `kernel` that can be resident on the whole device at once.
template <typename Kernel>
int getResidentBlockCount(const CudaBackend& gpu, Kernel kernel, int threadCount,
                          size_t sharedBytes) {
    raiseSharedMemoryLimit(gpu, kernel);
    int blocksPerMultiprocessor = 0;
    checkCudaStatus(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocksPerMultiprocessor, kernel,
                                                                  threadCount, sharedBytes));
    return blocksPerMultiprocessor * gpu.getDevice().multiprocessorCount;
}

/// Launches `kernel` with programmatic dependent launch where it is compiled for sm_90 or later.
/// The kernel must therefore call synchroniseGridDependency().
template <typename... Parameters>
void launchKernel(const CudaBackend& gpu, void (*kernel)(Parameters...), dim3 grid, int threadCount,
                  size_t sharedBytes, const std::type_identity_t<Parameters>&... arguments) {
    if (sharedBytes > 0) raiseSharedMemoryLimit(gpu, kernel);
    // The PTX version decides, not the device: a later GPU may run code compiled for Ampere.
    cudaFuncAttributes kernelAttributes{};
    checkCudaStatus(cudaFuncGetAttributes(&kernelAttributes, kernel));
    cudaLaunchAttribute dependentLaunch{};
    dependentLaunch.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    dependentLaunch.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config{grid,
                                    dim3(threadCount),
                                    sharedBytes,
                                    gpu.getStream(),
                                    &dependentLaunch,
                                    kernelAttributes.ptxVersion >= 90 ? 1U : 0U};
    checkCudaStatus(cudaLaunchKernelEx(&config, kernel, arguments...));
}

}  // namespace mscred::fused
