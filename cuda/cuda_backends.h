#pragma once

#include <string_view>

#include "cuda/runtime/cuda_backend.h"

namespace mscred::cuda {

// Both use the calling thread's current device, and throw BackendError with the reason when the
// backend `name` cannot run on it. describeBackend() returns the device's name.
std::string describeBackend(std::string_view name);
std::unique_ptr<CudaBackend> makeBackend(std::string_view name);

}  // namespace mscred::cuda
