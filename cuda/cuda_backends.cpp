#include "cuda/cuda_backends.h"

#include <algorithm>
#include <array>
#include <format>

#include "core/base/errors.h"
#include "cuda/fused/fused_backend.h"
#include "cuda/im2col/gemm_variants.h"

namespace mscred::cuda {
namespace {

struct BackendDescriptor {
    std::string_view name;
    int minComputeCapability;  ///< 75 for sm_75.
    std::unique_ptr<CudaBackend> (*makeBackend)();
    /// Loads what the backend needs besides the im2col kernels, or throws BackendError.
    void (*loadAdditionalCode)() = [] {};
};

constexpr std::array kBackendDescriptors{
    BackendDescriptor{"cuda-global", 75, makeGlobalMemoryBackend},
    BackendDescriptor{"cuda-shared", 75, makeSharedMemoryBackend},
    BackendDescriptor{"cuda-cublas", 75, makeCublasBackend, requireCublas},
    BackendDescriptor{"cuda-fused", 80, makeFusedBackend, loadFusedKernel},
};

/// The compute capability alone does not show that a backend runs: the binary may have been
/// compiled for other architectures. A kernel of the backend is therefore loaded.
const BackendDescriptor& findSupportedBackend(std::string_view name, const Device& device) {
    const auto descriptor = std::ranges::find(kBackendDescriptors, name, &BackendDescriptor::name);
    if (descriptor == kBackendDescriptors.end())
        throw BackendError(std::format("this build has no CUDA backend named \"{}\"", name));
    device.requireComputeCapability(descriptor->minComputeCapability);
    // This kernel is compiled for the same architectures as cuda/runtime, which all backends use.
    loadIm2colKernel();
    descriptor->loadAdditionalCode();
    return *descriptor;
}

}  // namespace

std::string describeBackend(std::string_view name) {
    const Device device = Device::queryCurrent();
    findSupportedBackend(name, device);
    return device.name;
}

std::unique_ptr<CudaBackend> makeBackend(std::string_view name) {
    return findSupportedBackend(name, Device::queryCurrent()).makeBackend();
}

}  // namespace mscred::cuda
