#pragma once

#include "core/cpu/parallel_executor.h"

// The operations on frames before and after the network. They implement computeSignatures(),
// computeSensorErrors() and computeLossGradient() of Backend, which documents the arguments.

namespace mscred::cpu {

void buildSignatures(const ParallelExecutor& executor, const KernelTable& kernels,
                     const SignatureSpec& spec, const float* series, const int32_t* frameEndRows,
                     const Tensor& frames);
void sumSensorErrors(const ParallelExecutor& executor, const CellErrorSpec& spec,
                     const Tensor& observed, const Tensor& reconstructed, SensorError* errors);
void sumSquaredErrors(const ParallelExecutor& executor, const Tensor& target, const Tensor& output,
                      bool hasSelu, float scale, const Tensor& gradient, float* rowLosses);

}  // namespace mscred::cpu
