#include "core/base/errors.h"
#include "cuda/im2col/im2col_backend.h"
#include "cuda/runtime/launch.cuh"

namespace mscred::cuda {
namespace {

constexpr size_t kColumnBufferBytes = 128 << 20;
constexpr int kDotProductThreadCount = 1024;
constexpr int kMinSplitDepth = 128;

template <typename Operation>
__global__ void runElementwiseOperation(const __grid_constant__ Operation operation,
                                        int64_t workItemCount) {
    if (getGlobalThreadIndex() < workItemCount)
        operation(static_cast<unsigned>(getGlobalThreadIndex()));
}

/// Computes `dotProducts` [windows, steps] of each hidden state with its window's feature map, one
/// for each block. The reduction uses shuffles within a warp, and shared memory between warps.
__global__ void __launch_bounds__(kDotProductThreadCount)
    reduceHiddenDotProducts(lowering::LstmStates states, Tensor featureMaps, float* dotProducts) {
    __shared__ float warpSums[kDotProductThreadCount / kWarpSize];
    const int step = blockIdx.x % states.sequenceLength;
    const unsigned firstIndex = blockIdx.x / states.sequenceLength * states.elementsPerWindow;
    float sum = 0;
#pragma unroll 4
    for (unsigned index = firstIndex + threadIdx.x; index < firstIndex + states.elementsPerWindow;
         index += kDotProductThreadCount) {
        sum += states.getHiddenState(step, index) *
               *lowering::getElementAddress(featureMaps, index / states.channelCount,
                                            index % states.channelCount);
    }
    sum = sumOverLanes(sum);
    if (threadIdx.x % kWarpSize == 0) warpSums[threadIdx.x / kWarpSize] = sum;
    __syncthreads();
    if (threadIdx.x >= kWarpSize) return;
    sum = sumOverLanes(warpSums[threadIdx.x]);
    if (threadIdx.x == 0) dotProducts[blockIdx.x] = sum;
}

}  // namespace

int64_t Im2colBackend::getScoringBatchCellCount(int width) const {
    return int64_t{getDevice().multiprocessorCount} * (64 << 10) / width;
}

lowering::LoweringTarget Im2colBackend::makeLoweringTarget() {
    return {*this, *this, kColumnBufferBytes};
}

std::unique_ptr<ConvLayer> Im2colBackend::makeConvLayer(const ConvSpec& spec) {
    return lowering::makeLoweredConv(makeLoweringTarget(), spec);
}

std::unique_ptr<LstmLayer> Im2colBackend::makeLstmLayer(const LstmSpec& spec) {
    return lowering::makeLoweredLstm(makeLoweringTarget(), spec);
}

void Im2colBackend::runElementwise(const lowering::ElementwiseOperation& operation) {
    std::visit(
        [&]<typename Operation>(const Operation& typedOperation) {
            if (typedOperation.getWorkItemCount() > INT32_MAX)
                throw BackendError("backend-failed", getName(),
                                   "The batch has " +
                                       std::to_string(typedOperation.getWorkItemCount()) +
                                       " work items in one kernel; the limit of " + getName() +
                                       " is 2^31 - 1. Use a smaller batch size.");
            launchLinearGrid(runElementwiseOperation<Operation>, typedOperation.getWorkItemCount(),
                             getStream(), typedOperation, typedOperation.getWorkItemCount());
        },
        operation);
}

void Im2colBackend::computeHiddenDotProducts(const lowering::LstmStates& states,
                                             const Tensor& featureMaps, float* dotProducts) {
    reduceHiddenDotProducts<<<states.windowCount * states.sequenceLength, kDotProductThreadCount, 0,
                              getStream()>>>(states, featureMaps, dotProducts);
    checkLaunch();
}

int Im2colBackend::getMaxSplitCount(const GemmProblem& problem, Workspace workspace) {
    if (!problem.isTransposed) return 1;
    const int64_t workspaceCapacity = workspace.elementCount / (int64_t{problem.m} * problem.n);
    return static_cast<int>(
        std::clamp<int64_t>(workspaceCapacity, 1, ceilDiv(problem.k, kMinSplitDepth)));
}

void Im2colBackend::launchGemm(const GemmLaunchConfig& config, const GemmProblem& problem,
                               Workspace workspace) {
    const int tileCount =
        ceilDiv(problem.m, config.tileRowCount) * ceilDiv(problem.n, config.tileColumnCount);
    const int residentBlockCount = getDevice().multiprocessorCount * config.blocksPerMultiprocessor;
    const int requestedSplitCount =
        std::clamp(residentBlockCount / tileCount, 1, getMaxSplitCount(problem, workspace));
    const int splitDepth = roundUp(ceilDiv(problem.k, requestedSplitCount), kWarpSize);
    const int splitCount = ceilDiv(problem.k, splitDepth);

    GemmProblem splitProblem = problem;
    if (splitCount > 1) {
        splitProblem.c.data = workspace.data;
        splitProblem.accumulate = false;
    }
    config.kernel<<<dim3(tileCount, splitCount), config.blockDimensions, 0, getStream()>>>(
        splitProblem, splitDepth);
    checkLaunch();
    if (splitCount == 1) return;
    const int64_t outputElementCount = int64_t{problem.m} * problem.n;
    runElementwise(lowering::StridedSum{workspace.data, splitCount * outputElementCount,
                                        outputElementCount, problem.c.data, problem.accumulate});
}

void loadIm2colKernel() {
    loadKernel(reinterpret_cast<const void*>(reduceHiddenDotProducts));
}

}  // namespace mscred::cuda
