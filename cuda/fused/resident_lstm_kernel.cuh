#pragma once

#include <optional>

#include "cuda/fused/gemm_plan.cuh"

namespace mscred::fused {

/// Runs all steps of a ConvLSTM with at most 32 channels and its attention in one kernel, for
/// scoring. Every state of a window is resident in shared memory, so only the frames are read from
/// global memory and only the attention's output is written to it.
///
/// A thread group computes one task at a time, which is a window or, if the feature map is small,
/// as many consecutive windows as fill its tiles best.
class ResidentLstmKernel {
public:
    /// Returns nullopt if the states of a window do not fit in shared memory, or would occupy a
    /// multiprocessor poorly. The choice does not depend on spec.windowCount, because Attention
    /// sums its dot products in another order, and a score must not depend on the batch size.
    /// `plan` is the GEMM plan of one step.
    static std::optional<ResidentLstmKernel> createIfFaster(const CudaBackend& gpu,
                                                            const LstmSpec& spec, GemmPlan plan);

    /// Returns the plan for which the weights must be packed.
    const GemmPlan& getPlan() const { return plan_; }

    /// `frames` must be contiguous, and `output` must satisfy isChunked().
    void runForward(const __half* frames, const void* packedWeights, const Tensor& output) const;

private:
    ResidentLstmKernel(const CudaBackend& gpu, const LstmSpec& spec, const GemmPlan& plan,
                       const BlockConfig& config, int windowsPerTask)
        : gpu_(gpu), spec_(spec), plan_(plan), config_(config), windowsPerTask_(windowsPerTask) {}

    const CudaBackend& gpu_;
    LstmSpec spec_;
    GemmPlan plan_;
    BlockConfig config_;
    int windowsPerTask_;
};

}  // namespace mscred::fused
