#pragma once

#include "core/compute/backend.h"

namespace mscred {

/// Creates the cpu backend with the kernels for the widest instruction set that the processor
/// supports.
std::unique_ptr<Backend> makeCpuBackend(const BackendOptions& options);

/// Returns the instruction set and the usable core count, for example "AVX2, 8 cores".
std::string describeCpu();

}  // namespace mscred
