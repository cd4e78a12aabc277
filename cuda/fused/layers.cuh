#pragma once

#include "cuda/fused/launch.cuh"

namespace mscred::fused {

std::unique_ptr<ConvLayer> makeFusedConvLayer(const CudaBackend& gpu, const ConvSpec& spec);
std::unique_ptr<LstmLayer> makeFusedLstmLayer(CudaBackend& gpu, const LstmSpec& spec);

}  // namespace mscred::fused
