#pragma once

#include "cuda/fused/gemm_plan.cuh"
#include "cuda/fused/weight_shape.h"

namespace mscred::fused {

/// Converts the canonical float32 `weights` to the float16 layout that computeImplicitGemm() reads.
///
/// For a forward layout, the outputs of each channel are the gates. For a transposed layout, the
/// result's channels are [phase y, phase x, input channels], and the outputs of each channel
/// correspond to the convolution kernels that are stored consecutively in `weights`.
void packGemmWeights(const CudaBackend& gpu, const GemmPlan& plan, const WeightShape& shape,
                     const float* weights, void* packedWeights);

}  // namespace mscred::fused
