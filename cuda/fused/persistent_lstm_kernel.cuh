#pragma once

#include <optional>

#include "cuda/fused/gemm_plan.cuh"

namespace mscred::fused {

/// Runs all steps of a ConvLSTM with at most 32 channels in one kernel, for scoring. The states
/// stay in registers and shared memory between steps.
///
/// With few channels a step has little arithmetic, so a kernel for each step is dominated by state
/// transfers and index calculations. However, the 2 x 2 kernel reads only a pixel and its right and
/// lower neighbours. A warp group can therefore process 64-row tiles in descending order, and run
/// every step on one tile before the next: the cell states stay in registers, and the neighbours
/// that a tile needs have just been computed. The results are bit-identical to those of a kernel
/// for each step. It serves the feature maps that ResidentLstmKernel does not.
class PersistentLstmKernel {
public:
    /// Returns nullopt if the states do not fit in shared memory, or if there are too few rows to
    /// amortise each thread group's warm-up rows. `plan` is the GEMM plan of one step.
    static std::optional<PersistentLstmKernel> createIfFaster(const CudaBackend& gpu,
                                                              const LstmSpec& spec,
                                                              const GemmPlan& plan);

    /// `frames` and `hidden` [steps, windows, feature map] must be contiguous.
    void runForward(const __half* frames, const void* packedWeights, __half* hidden) const;

private:
    PersistentLstmKernel(const CudaBackend& gpu, const LstmSpec& spec, const GemmPlan& plan);

    const CudaBackend& gpu_;
    LstmSpec spec_;
    GemmPlan plan_;
    Im2colLayout frameLayout_;
    int ringRowCount_;
    BlockConfig config_;
    int blockCount_ = 0;
};

}  // namespace mscred::fused
