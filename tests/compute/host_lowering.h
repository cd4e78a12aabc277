#pragma once

#include "core/compute/backend.h"

namespace mscred::testing {

/// Creates a cpu backend whose layers are the im2col lowering, executed by scalar loops. It tests
/// everything of the CUDA im2col backends except their GEMM and reduction kernels on a machine
/// without a GPU.
std::unique_ptr<Backend> makeHostLoweringBackend();

}  // namespace mscred::testing
