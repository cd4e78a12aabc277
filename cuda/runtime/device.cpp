#include "cuda/runtime/device.h"

#include <filesystem>
#include <format>

#include "core/base/errors.h"

namespace mscred::cuda {
namespace {

std::string formatComputeCapability(int capability) {
    return std::format("{}.{}", capability / 10, capability % 10);
}

std::string formatCudaVersion(int versionCode) {
    return std::format("{}.{}", versionCode / 1000, versionCode % 1000 / 10);
}

}  // namespace

void checkCudaStatus(cudaError_t status, const char* file, int line) {
    if (status == cudaSuccess) return;
    cudaGetLastError();  // Clears the error, or checkLaunch() would report it for the next launch.
    throw BackendError(std::format("CUDA failed: {} ({}:{})", cudaGetErrorString(status),
                                   std::filesystem::path(file).filename().string(), line));
}

Device Device::queryCurrent() {
    int driverVersion = 0;
    checkCudaStatus(cudaDriverGetVersion(&driverVersion));
    if (driverVersion == 0) throw BackendError("no NVIDIA driver is installed");
    int deviceCount = 0;
    const cudaError_t status = cudaGetDeviceCount(&deviceCount);
    if (status == cudaErrorInsufficientDriver) {
        throw BackendError(
            std::format("the NVIDIA driver supports CUDA {}, and this build needs {}",
                        formatCudaVersion(driverVersion), formatCudaVersion(CUDART_VERSION)));
    }
    if (status == cudaErrorNoDevice) throw BackendError("no NVIDIA GPU was found");
    checkCudaStatus(status);

    int index = 0;
    checkCudaStatus(cudaGetDevice(&index));
    cudaDeviceProp properties{};
    checkCudaStatus(cudaGetDeviceProperties(&properties, index));
    return {index, properties.name, 10 * properties.major + properties.minor,
            properties.multiProcessorCount, properties.sharedMemPerBlockOptin};
}

void Device::requireComputeCapability(int minCapability) const {
    if (computeCapability >= minCapability) return;
    throw BackendError(std::format("it requires compute capability {}, and the {} has {}",
                                   formatComputeCapability(minCapability), name,
                                   formatComputeCapability(computeCapability)));
}

void loadKernel(const void* kernel) {
    cudaFuncAttributes attributes{};
    const cudaError_t status = cudaFuncGetAttributes(&attributes, kernel);
    if (status == cudaSuccess) return;
    cudaGetLastError();  // Clears the error state.
    const Device device = Device::queryCurrent();
    throw BackendError(std::format("its kernels cannot be loaded on the {} (sm_{}): {}",
                                   device.name, device.computeCapability,
                                   cudaGetErrorString(status)));
}

Stream makeStream() {
    cudaStream_t stream = nullptr;
    checkCudaStatus(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return Stream(stream);
}

Event makeEvent(bool enableTiming) {
    cudaEvent_t event = nullptr;
    checkCudaStatus(
        cudaEventCreateWithFlags(&event, enableTiming ? cudaEventDefault : cudaEventDisableTiming));
    return Event(event);
}

double measureElapsedSeconds(const Event& start, const Event& end) {
    checkCudaStatus(cudaEventSynchronize(end.get()));
    float milliseconds = 0;
    checkCudaStatus(cudaEventElapsedTime(&milliseconds, start.get(), end.get()));
    return milliseconds / 1e3;
}

}  // namespace mscred::cuda
