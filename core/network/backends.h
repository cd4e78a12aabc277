#pragma once

#include <filesystem>
#include <future>
#include <string_view>
#include <vector>

#include "core/compute/backend.h"

namespace mscred {

inline constexpr std::string_view kAutoBackend = "auto";

struct BackendStatus {
    std::string name;
    bool isAvailable = false;
    std::string detail;  ///< The device's name if available, otherwise the error message.
};

/// Names the directory that contains the CUDA module, without which only the cpu backend is
/// available. Call it before the functions below, and before starting threads that call them.
void setCudaModuleDirectory(std::filesystem::path directory);

/// Lists all five backends, slowest first. A CUDA backend is available only if one of its kernels
/// has loaded. The first call initialises CUDA, which can take a second.
std::vector<BackendStatus> listBackends();

/// "auto" selects the fastest backend that can be created. Throws InputError for an unknown name,
/// and BackendError with the reason for a backend that cannot run.
std::unique_ptr<Backend> makeBackend(std::string_view name, const BackendOptions& options = {});

/// Initialises the device on another thread, so that the caller can read its data in the meantime
/// (about 0.5 s for a GPU). Throws InputError for an unknown `name`; makeBackend() reports any
/// other error.
[[nodiscard]] std::future<void> initialiseDeviceAsync(std::string_view name);

}  // namespace mscred
