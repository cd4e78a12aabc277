#include "core/network/backends.h"

#include <dlfcn.h>

#include <algorithm>
#include <format>
#include <ranges>

#include "core/base/errors.h"
#include "core/base/strings.h"
#include "core/base/thread_limit.h"
#include "core/compute/cuda_module.h"
#include "core/cpu/cpu_backend.h"

namespace mscred {
namespace {

constexpr std::array<std::string_view, 5> kBackendNames{"cpu", "cuda-global", "cuda-shared",
                                                        "cuda-cublas", "cuda-fused"};

std::filesystem::path& getCudaModuleDirectory() {
    static std::filesystem::path directory;
    return directory;
}

std::filesystem::path getCudaModulePath() {
    const std::filesystem::path path = getCudaModuleDirectory() / kCudaModuleFile;
    if (std::error_code error; !path.has_parent_path() || !exists(path, error)) {
        throw BackendError(
            "the CUDA backends are not installed (package mscred-cuda, or a build with nvcc)");
    }
    return path;
}

const CudaModule& loadCudaModule() {
    static const CudaModule* const module = [] {
        void* library = dlopen(getCudaModulePath().c_str(), RTLD_NOW | RTLD_LOCAL);
        void* entryPoint = library != nullptr ? dlsym(library, kCudaModuleSymbol) : nullptr;
        if (entryPoint == nullptr) throw BackendError(dlerror());
        return reinterpret_cast<decltype(&mscredCudaModule)>(entryPoint)();
    }();
    return *module;
}

BackendStatus getBackendStatus(std::string_view name) {
    try {
        return {std::string(name), true,
                name == "cpu" ? describeCpu() : loadCudaModule().describeDevice(name)};
    } catch (const BackendError& error) {
        return {std::string(name), false, error.what()};
    }
}

void validateBackendName(std::string_view name) {
    if (name == kAutoBackend || std::ranges::contains(kBackendNames, name)) return;
    throw InputError(makeDiagnostic(
        "unknown-backend", "There is no backend \"{backend}\". Choose from {choices}.",
        {{"backend", name},
         {"choices", std::format("{}, {}", kAutoBackend, joinTexts(kBackendNames))}}));
}

}  // namespace

void setCudaModuleDirectory(std::filesystem::path directory) {
    getCudaModuleDirectory() = std::move(directory);
}

std::vector<BackendStatus> listBackends() {
    std::vector<BackendStatus> statuses(kBackendNames.size());
    std::ranges::transform(kBackendNames, statuses.begin(), getBackendStatus);
    return statuses;
}

std::unique_ptr<Backend> makeBackend(std::string_view name, const BackendOptions& options) {
    validateBackendName(name);
    if (name == kAutoBackend) {
        for (const auto candidate : kBackendNames | std::views::drop(1) | std::views::reverse) {
            try {
                return loadCudaModule().makeBackend(candidate, options);
            } catch (const BackendError&) {
                continue;  // listBackends() reports the reason.
            }
        }
    }
    if (name == kAutoBackend || name == "cpu") return makeCpuBackend(options);
    try {
        return loadCudaModule().makeBackend(name, options);
    } catch (const BackendError& error) {
        throw BackendError("backend-unavailable", name,
                           std::format("The {} backend cannot run: {}", name, error.what()));
    }
}

// The CUDA context outlives the backend that is created here.
std::future<void> initialiseDeviceAsync(std::string_view name) {
    validateBackendName(name);
    return std::async(getLaunchPolicy(), [nameCopy = std::string(name)] {
        makeBackend(nameCopy, {.threadCount = 1});
    });
}

}  // namespace mscred
