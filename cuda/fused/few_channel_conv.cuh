#pragma once

#include "cuda/fused/im2col_layout.h"
#include "cuda/fused/launch.cuh"

namespace mscred::fused {

/// Returns whether `spec` is a 3 x 3 convolution with at most three float32 channels on one side,
/// like the network's first and last layers. Padded for computeImplicitGemm(), these would multiply
/// mostly zeros, so each has a dedicated kernel that keeps the weights in registers.
bool isFewChannelConv(const ConvSpec& spec);

/// Runs the forward pass of a layer that satisfies isFewChannelConv(). `im2col` is the layer's
/// layout before removePaddingTaps().
void launchFewChannelConv(const CudaBackend& gpu, const ConvSpec& spec, const Im2colLayout& im2col,
                          const float* weights, const Tensor& input, const Tensor& output);

}  // namespace mscred::fused
