#include <algorithm>

#include "cuda/fused/attention.cuh"
#include "cuda/fused/im2col_layout.h"

namespace mscred::fused {
namespace {

constexpr int kMaxAttentionThreadCount = 1024;
constexpr int kThreadsPerPartialBlock = 256;
constexpr int kChunksPerThread = 4;

struct AttentionArguments {
    const __half* hidden;
    __half* dHidden;
    __half* output;  // The layer's output, or its gradient in the backward pass.
    int outputPitch;
    FastDivisor chunksPerPixel;
    int chunksPerWindow;
    int blocksPerWindow;
    int windowCount;
    int sequenceLength;
    float* weights;             // [windowCount, sequenceLength]
    float* partialDotProducts;  // [windowCount, blocksPerWindow, sequenceLength]

    __device__ int getWindowIndex() const { return blockIdx.x / blocksPerWindow; }
    __device__ int getChunkIndex(int i) const {
        return (blockIdx.x % blocksPerWindow * kChunksPerThread + i) * blockDim.x + threadIdx.x;
    }
    __device__ int64_t getStateOffset(int step, int chunk) const {
        return ((int64_t{step} * windowCount + getWindowIndex()) * chunksPerWindow + chunk) *
               kChunkSize;
    }
    __device__ HalfChunk loadState(int step, int chunk) const {
        return HalfChunk::loadFrom(hidden + getStateOffset(step, chunk));
    }
    __device__ __half* getOutputAddress(int chunk) const {
        const int pixel = chunksPerPixel.divide(chunk);
        const int64_t firstPixel =
            int64_t{getWindowIndex()} * chunksPerPixel.divide(chunksPerWindow);
        return output + (firstPixel + pixel) * outputPitch +
               (chunk - pixel * chunksPerPixel.value) * kChunkSize;
    }
};

/// Returns this block's partial sum of the dot product <query, h[t]>, for t = threadIdx.x. The
/// query is the last hidden state in the forward pass, and the output gradient in the backward
/// pass.
template <bool kIsBackward>
__device__ float computePartialDotProduct(const AttentionArguments& arguments) {
    __shared__ float warpSums[kMaxSequenceLength][kMaxAttentionThreadCount / 32 + 1];
    HalfChunk queries[kChunksPerThread] = {};
#pragma unroll
    for (int i = 0; i < kChunksPerThread; ++i) {
        const int chunk = arguments.getChunkIndex(i);
        if (chunk >= arguments.chunksPerWindow) continue;
        queries[i] = kIsBackward ? HalfChunk::loadFrom(arguments.getOutputAddress(chunk))
                                 : arguments.loadState(arguments.sequenceLength - 1, chunk);
    }
    for (int step = 0; step < arguments.sequenceLength; ++step) {
        HalfChunk states[kChunksPerThread] = {};
#pragma unroll
        for (int i = 0; i < kChunksPerThread; ++i) {
            if (arguments.getChunkIndex(i) < arguments.chunksPerWindow)
                states[i] = arguments.loadState(step, arguments.getChunkIndex(i));
        }
        WarpDotProduct dotProduct;
#pragma unroll
        for (int i = 0; i < kChunksPerThread; ++i) dotProduct.addProducts(states[i], queries[i]);
        const float sum = dotProduct.computeSum();
        if (threadIdx.x % 32 == 0) warpSums[step][threadIdx.x / 32] = sum;
    }
    __syncthreads();
    float total = 0.0F;
    if (threadIdx.x >= arguments.sequenceLength) return total;
    for (int warp = 0; warp < blockDim.x / 32; ++warp) total += warpSums[threadIdx.x][warp];
    return total;
}

template <bool kIsBackward>
__global__ void __launch_bounds__(kMaxAttentionThreadCount, 1)
    storePartialDotProducts(const AttentionArguments arguments) {
    synchroniseGridDependency();
    const float dotProduct = computePartialDotProduct<kIsBackward>(arguments);
    if (threadIdx.x < arguments.sequenceLength)
        arguments.partialDotProducts[blockIdx.x * arguments.sequenceLength + threadIdx.x] =
            dotProduct;
}

/// Returns the sum over this window's blocks of their partial dot products, for t = threadIdx.x.
__device__ float sumPartialDotProducts(const AttentionArguments& arguments) {
    float total = 0.0F;
    if (threadIdx.x >= arguments.sequenceLength) return total;
    const int firstBlock = arguments.getWindowIndex() * arguments.blocksPerWindow;
    for (int block = firstBlock; block < firstBlock + arguments.blocksPerWindow; ++block)
        total += arguments.partialDotProducts[block * arguments.sequenceLength + threadIdx.x];
    return total;
}

template <bool kIsBackward>
__global__ void __launch_bounds__(kMaxAttentionThreadCount, 1)
    applyAttention(const AttentionArguments arguments) {
    __shared__ float weights[kMaxSequenceLength];
    // The attention weights in the forward pass, and the logits' gradients in the backward pass.
    __shared__ float coefficients[kMaxSequenceLength];
    synchroniseGridDependency();
    const int sequenceLength = arguments.sequenceLength;
    const int threadIndex = threadIdx.x;
    float* savedWeights = arguments.weights + arguments.getWindowIndex() * sequenceLength;
    const float dotProduct = arguments.blocksPerWindow == 1
                                 ? computePartialDotProduct<kIsBackward>(arguments)
                                 : sumPartialDotProducts(arguments);
    if (threadIndex < sequenceLength) {
        coefficients[threadIndex] = dotProduct;
        if (kIsBackward) weights[threadIndex] = savedWeights[threadIndex];
    }
    __syncwarp();
    if (threadIndex == 0)
        kIsBackward ? backpropagateAttention(weights, coefficients, sequenceLength)
                    : computeAttentionWeights(coefficients, sequenceLength);
    __syncthreads();
    if (!kIsBackward && threadIndex < sequenceLength && blockIdx.x % arguments.blocksPerWindow == 0)
        savedWeights[threadIndex] = coefficients[threadIndex];

    for (int i = 0; i < kChunksPerThread; ++i) {
        const int chunk = arguments.getChunkIndex(i);
        if (chunk >= arguments.chunksPerWindow) break;
        float weightedSum[kChunkSize] = {};
        accumulateWeightedStates(
            coefficients, sequenceLength,
            [&](int step) { return arguments.loadState(step, chunk); }, weightedSum);
        if constexpr (kIsBackward) {
            // Logit t is <h[t], h[last]>, so h[last] also receives a gradient from every logit.
            const HalfChunk dOutput = HalfChunk::loadFrom(arguments.getOutputAddress(chunk));
            const HalfChunk lastState = arguments.loadState(sequenceLength - 1, chunk);
            for (int step = 0; step < sequenceLength; ++step) {
                float gradient[kChunkSize];
#pragma unroll
                for (int c = 0; c < kChunkSize; ++c) {
                    gradient[c] = weights[step] * dOutput[c] + coefficients[step] * lastState[c] +
                                  (step == sequenceLength - 1 ? weightedSum[c] : 0.0F);
                }
                storeAsHalves(arguments.dHidden + arguments.getStateOffset(step, chunk), gradient);
            }
        } else {
            storeAsHalves(arguments.getOutputAddress(chunk), weightedSum);
        }
    }
}

}  // namespace

Attention::Attention(const CudaBackend& gpu, const LstmSpec& spec)
    : gpu_(gpu),
      windowCount_(spec.windowCount),
      sequenceLength_(spec.sequenceLength),
      chunksPerWindow_(spec.shape.getPixelCount() * ceilDiv(spec.shape.channelCount, kChunkSize)),
      blocksPerWindow_(
          chunksPerWindow_ <= kMaxAttentionThreadCount * kChunksPerThread
              ? 1
              : ceilDiv(chunksPerWindow_, kThreadsPerPartialBlock * kChunksPerThread)) {}

template <bool kIsBackward>
void Attention::launchKernels(const __half* hidden, float* weights, float* scratch,
                              const Tensor& output, __half* dHidden) const {
    const AttentionArguments arguments{hidden,
                                       dHidden,
                                       output.getData<__half>(),
                                       output.pitch,
                                       FastDivisor(output.channelCount / kChunkSize),
                                       chunksPerWindow_,
                                       blocksPerWindow_,
                                       windowCount_,
                                       sequenceLength_,
                                       weights,
                                       scratch};
    const int threadCount =
        roundUp(ceilDiv(chunksPerWindow_, blocksPerWindow_ * kChunksPerThread), 32);
    if (blocksPerWindow_ > 1)
        launchKernel(gpu_, storePartialDotProducts<kIsBackward>, windowCount_ * blocksPerWindow_,
                     threadCount, 0, arguments);
    launchKernel(gpu_, applyAttention<kIsBackward>, windowCount_ * blocksPerWindow_, threadCount, 0,
                 arguments);
}

void Attention::runForward(const __half* hidden, float* weights, float* scratch,
                           const Tensor& output) const {
    launchKernels<false>(hidden, weights, scratch, output, nullptr);
}

void Attention::runBackward(const __half* hidden, float* weights, float* scratch,
                            const Tensor& dOutput, __half* dHidden) const {
    launchKernels<true>(hidden, weights, scratch, dOutput, dHidden);
}

}  // namespace mscred::fused
