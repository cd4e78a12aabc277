#pragma once

#include "core/compute/layers.h"
#include "cuda/fused/half_vector.cuh"
#include "cuda/fused/launch.cuh"
#include "cuda/runtime/launch.cuh"

namespace mscred::fused {

/// The dot product of chunks that are distributed over a warp. It is the trace of a matrix product,
/// so the tensor cores compute it without conversions to float32. All lanes must make every call.
class WarpDotProduct {
public:
    __device__ void addProducts(const HalfChunk& a, const HalfChunk& b) {
        accumulateWarpProduct(upperRows_, a.pairs, b.pairs[0], b.pairs[2]);
        accumulateWarpProduct(lowerRows_, a.pairs, b.pairs[1], b.pairs[3]);
    }

    __device__ float computeSum() const {
        // One lane of quad q holds column q of rows q and q + 8 (see tensor_core.cuh).
        const int quadIndex = threadIdx.x % 32 / 4;
        const float diagonalSum =
            quadIndex % 2 == 0 ? upperRows_[0] + lowerRows_[2] : upperRows_[1] + lowerRows_[3];
        return cuda::sumOverLanes(threadIdx.x % 4 == quadIndex / 2 ? diagonalSum : 0.0F);
    }

private:
    float upperRows_[4] = {};
    float lowerRows_[4] = {};
};

/// Adds the sum over t of coefficients[t] * loadState(t), for one chunk, to `weightedSum`.
template <typename StateLoader>
__device__ void accumulateWeightedStates(const float* coefficients, int sequenceLength,
                                         StateLoader loadState, float (&weightedSum)[kChunkSize]) {
#pragma unroll 5
    for (int step = 0; step < sequenceLength; ++step) {
        const HalfChunk state = loadState(step);
#pragma unroll
        for (int i = 0; i < kChunkSize; ++i) weightedSum[i] += coefficients[step] * state[i];
    }
}

/// The temporal attention of a ConvLSTM. Both passes compute a dot product with each step's hidden
/// state over the whole feature map, and then a weighted sum of the states. A map that fits one
/// block needs one kernel, whose second read of the states hits the cache. A larger map is split
/// among several blocks. The split depends only on the map's size, so the result does not depend on
/// the batch size.
class Attention {
public:
    Attention(const CudaBackend& gpu, const LstmSpec& spec);

    size_t getWeightBytes() const { return sizeof(float) * windowCount_ * sequenceLength_; }
    size_t getScratchBytes() const { return getWeightBytes() * blocksPerWindow_; }

    /// `hidden` and `dHidden` are contiguous [steps, windows, feature map]. `output` and `dOutput`
    /// must satisfy isChunked().
    void runForward(const __half* hidden, float* weights, float* scratch,
                    const Tensor& output) const;
    void runBackward(const __half* hidden, float* weights, float* scratch, const Tensor& dOutput,
                     __half* dHidden) const;

private:
    template <bool kIsBackward>
    void launchKernels(const __half* hidden, float* weights, float* scratch, const Tensor& output,
                       __half* dHidden) const;

    const CudaBackend& gpu_;
    int windowCount_;
    int sequenceLength_;
    int chunksPerWindow_;
    int blocksPerWindow_;
};

}  // namespace mscred::fused
