#include "cuda/fused/half_vector.cuh"
#include "cuda/fused/weight_packing.cuh"

namespace mscred::fused {
namespace {

constexpr int kPackThreadCount = 128;

/// The canonical weights that multiply one chunk of the im2col matrix for one column of the result.
struct StridedWeightRange {
    int firstIndex = 0;
    int stride = 0;
    int weightCount = 0;
};

__device__ StridedWeightRange getWeightRange(const Im2colLayout& im2col, const WeightShape& shape,
                                             int chunk, int outputIndex, int channel) {
    const ChunkCoordinates coordinates = im2col.getChunkCoordinates(chunk);
    if (coordinates.sourceIndex >= im2col.sourceCount) return {};
    int ky = im2col.y.firstKernelTap + coordinates.tapY * im2col.kernelStep;
    int kx = im2col.x.firstKernelTap + coordinates.tapX * im2col.kernelStep;
    const int firstChunkChannel = coordinates.chunk * kChunkSize;
    if (im2col.kernelStep > 0) {
        if (channel >= shape.outputChannelCount) return {};
        return {shape.getRowOffset(coordinates.sourceIndex, ky, kx, firstChunkChannel) +
                    outputIndex * shape.outputChannelCount + channel,
                shape.getColumnCount(), shape.inputChannelCount - firstChunkChannel};
    }
    const int phase = channel / shape.getPaddedInputChannelCount();
    const int inputChannel = channel % shape.getPaddedInputChannelCount();
    ky += phase / shape.stride;
    kx += phase % shape.stride;
    if (phase >= shape.stride * shape.stride || inputChannel >= shape.inputChannelCount) return {};
    if (ky >= shape.kernelSize || kx >= shape.kernelSize) return {};
    return {shape.getRowOffset(outputIndex, ky, kx, inputChannel) +
                shape.getColumnIndex(firstChunkChannel),
            1, shape.outputChannelCount - firstChunkChannel % shape.getPaddedOutputChannelCount()};
}

/// Each thread packs one chunk of one column. The grid is [blocks per stage, stages, column tiles].
__global__ void packWeightChunks(const Im2colLayout im2col, const WeightShape shape,
                                 const ColumnPermutation permutation, const float* weights,
                                 __half* packedWeights, __half* packedBias) {
    const int threadIndex = blockIdx.x * kPackThreadCount + threadIdx.x;
    const int chunk = threadIndex % kChunksPerStage;
    const int slot = threadIndex / kChunksPerStage % (permutation.columnCount / 4);
    const int quadLane = threadIndex / kChunksPerStage / (permutation.columnCount / 4);
    const int outputIndex = permutation.getOutputIndex(slot);
    const int channel =
        blockIdx.z * permutation.getChannelCount() + permutation.getChannelIndex(slot, quadLane);
    const StridedWeightRange range =
        getWeightRange(im2col, shape, blockIdx.y * kChunksPerStage + chunk, outputIndex, channel);
    synchroniseGridDependency();

    // Only a ConvLSTM's forward pass has two sources. All gates but the candidate are sigmoids.
    constexpr int kCandidateGateIndex = 1;
    const bool hasGates = im2col.sourceCount > 1;
    const float scale =
        hasGates && outputIndex != kCandidateGateIndex ? kSigmoidArgumentScale : 1.0F;
    float values[kChunkSize];
#pragma unroll
    for (int i = 0; i < kChunkSize; ++i)
        values[i] =
            i < range.weightCount ? scale * weights[range.firstIndex + i * range.stride] : 0.0F;
    const int column = slot / 2 * 8 + 2 * quadLane + slot % 2;
    const int stage = blockIdx.z * gridDim.y + blockIdx.y;
    storeAsHalves(packedWeights + stage * permutation.columnCount * kStageDepth +
                      getSwizzledOffset(column, chunk) / 2,
                  values);

    // The bias of a ConvLSTM follows its two convolution kernels in `weights`.
    if (!hasGates || blockIdx.y > 0 || chunk > 0 || channel >= shape.getPaddedOutputChannelCount())
        return;
    const float bias = channel < shape.outputChannelCount
                           ? weights[shape.getRowOffset(2, 0, 0, 0) +
                                     outputIndex * shape.outputChannelCount + channel]
                           : 0.0F;
    packedBias[outputIndex * shape.getPaddedOutputChannelCount() + channel] =
        __float2half(scale * bias);
}

}  // namespace

void packGemmWeights(const CudaBackend& gpu, const GemmPlan& plan, const WeightShape& shape,
                     const float* weights, void* packedWeights) {
    const dim3 grid(plan.permutation.columnCount * kChunksPerStage / kPackThreadCount,
                    plan.im2col.getStageCount(), plan.columnTileCount);
    launchKernel(
        gpu, packWeightChunks, grid, kPackThreadCount, 0, plan.im2col, shape, plan.permutation,
        weights, static_cast<__half*>(packedWeights),
        reinterpret_cast<__half*>(static_cast<std::byte*>(packedWeights) + plan.getBiasOffset()));
}

}  // namespace mscred::fused
