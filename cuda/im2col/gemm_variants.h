#pragma once

#include "cuda/runtime/cuda_backend.h"

// The three im2col backends, which differ only in their implementation of GEMM.

namespace mscred::cuda {

std::unique_ptr<CudaBackend> makeGlobalMemoryBackend();
std::unique_ptr<CudaBackend> makeSharedMemoryBackend();
std::unique_ptr<CudaBackend> makeCublasBackend();

/// Throws BackendError if the kernels that the three share cannot be loaded on the current device.
void loadIm2colKernel();

/// Throws BackendError with the loader's message if the cuBLAS library cannot be loaded.
void requireCublas();

}  // namespace mscred::cuda
