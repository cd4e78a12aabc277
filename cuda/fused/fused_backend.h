#pragma once

#include "cuda/runtime/cuda_backend.h"

namespace mscred::cuda {

/// Creates the cuda-fused backend, which requires compute capability 8.0 or later.
std::unique_ptr<CudaBackend> makeFusedBackend();

/// Throws BackendError if this backend's kernels cannot be loaded on the current device.
void loadFusedKernel();

}  // namespace mscred::cuda
