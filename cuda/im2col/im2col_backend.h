#pragma once

#include "core/compute/lowering/lowering.h"
#include "cuda/im2col/gemm_variants.h"

namespace mscred::cuda {

using lowering::GemmProblem;
using lowering::Workspace;

/// Runs the im2col lowering of the layers on the GPU in float32. A subclass implements runGemm().
class Im2colBackend : public CudaBackend, protected lowering::KernelLauncher {
public:
    int64_t getScoringBatchCellCount(int width) const override;
    std::unique_ptr<ConvLayer> makeConvLayer(const ConvSpec& spec) override;
    std::unique_ptr<LstmLayer> makeLstmLayer(const LstmSpec& spec) override;

protected:
    /// Block (x, y) computes tile x of c, in row-major order, over range y of the k dimension. Each
    /// range has `splitDepth` terms, and its partial result starts at row y * m of c.
    using GemmKernel = void (*)(GemmProblem problem, int splitDepth);

    struct GemmLaunchConfig {
        GemmKernel kernel;
        int tileRowCount, tileColumnCount;
        dim3 blockDimensions;
        int blocksPerMultiprocessor;
    };

    /// Launches a GEMM with split-K. A weight gradient has a small c and a very large k, which
    /// would leave most multiprocessors idle. Its k dimension is split, and the partial results are
    /// added in order.
    void launchGemm(const GemmLaunchConfig& config, const GemmProblem& problem,
                    Workspace workspace);
    static int getMaxSplitCount(const GemmProblem& problem, Workspace workspace);

private:
    lowering::LoweringTarget makeLoweringTarget();
    void runElementwise(const lowering::ElementwiseOperation& operation) override;
    void computeHiddenDotProducts(const lowering::LstmStates& states, const Tensor& featureMaps,
                                  float* dotProducts) override;
};

}  // namespace mscred::cuda
