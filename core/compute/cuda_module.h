#pragma once

#include <string_view>

#include "core/compute/backend.h"

namespace mscred {

/// The interface of the CUDA module, which is loaded at run time so that the programs also start on
/// a machine with no NVIDIA library.
struct CudaModule {
    /// Returns the name of the device that `backendName` would use. Throws BackendError with the
    /// reason if the backend cannot run.
    std::string (*describeDevice)(std::string_view backendName);
    /// Throws BackendError under the same conditions as describeDevice().
    std::unique_ptr<Backend> (*makeBackend)(std::string_view backendName,
                                            const BackendOptions& options);
};

inline constexpr const char* kCudaModuleFile = "libmscred-cuda.so";
inline constexpr const char* kCudaModuleSymbol = "mscredCudaModule";

}  // namespace mscred

extern "C" __attribute__((visibility("default"))) const mscred::CudaModule* mscredCudaModule();
