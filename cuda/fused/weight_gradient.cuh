#pragma once

#include "core/compute/tensor.h"
#include "cuda/fused/im2col_layout.h"
#include "cuda/fused/launch.cuh"
#include "cuda/fused/planar_matrix.cuh"
#include "cuda/fused/weight_shape.h"

namespace mscred::fused {

/// Computes dWeights[depth, columns] = im2col[rows, depth]^T * convOutput[rows, columns].
///
/// The sum runs over every pixel of every image and the result is small, so the rows are split
/// among blocks (split-K). Their partial gradients are then added in a fixed order, which is
/// deterministic.
class WeightGradient {
public:
    /// With two sources, as in a ConvLSTM, the bias gradient follows the gradients of both kernels.
    WeightGradient(const CudaBackend& gpu, const Im2colLayout& im2col,
                   const WeightShape& weightShape);

    size_t getScratchBytes() const {
        return splitCount_ > 1 ? sizeof(float) * splitCount_ * weightCount_ : 0;
    }

    /// `convInput` must satisfy isChunked(). `secondSource` has the same pitch, and its image i is
    /// paired with image i + `lagImageCount` of `convInput`: the recurrent input of a step is the
    /// hidden state of the previous step, and is zero for the first step.
    void computeGradient(const Tensor& convInput, const PlanarMatrix& convOutput, void* scratch,
                         float* dWeights, const void* secondSource = nullptr,
                         int lagImageCount = 0) const;

private:
    const CudaBackend& gpu_;
    Im2colLayout im2col_;
    WeightShape weightShape_;
    int weightCount_;
    int columnGroupCount_;
    int tileDepth_ = 256;
    dim3 tileCounts_;
    int stagesPerSplit_;
    int splitCount_;
};

}  // namespace mscred::fused
