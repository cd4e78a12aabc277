#pragma once

#include "core/compute/bump_allocator.h"
#include "core/compute/lowering/lowering.h"

namespace mscred::lowering {

/// The three matrix products of one ConvGeometry. The forward pass and both gradients of a
/// convolution or a transposed convolution are each one of these products.
class Im2colConvolution {
public:
    /// `imageCount` is the maximum number of images in the tensors of later calls.
    Im2colConvolution(const LoweringTarget& target, const ConvGeometry& geometry, int imageCount);

    size_t getScratchBytes() const { return partitionScratch(nullptr).byteCount; }
    void transposeWeights(const float* weights, float* transposedWeights) const;

    /// Computes convOutput = im2col(convInput) * weights.
    void computeForward(const Tensor& convInput, const float* weights,
                        const ConvEpilogue& convOutput, void* scratch) const;
    /// Computes convInput = col2im(convOutput * transposedWeights).
    void computeDataGradient(const Tensor& convOutput, const float* transposedWeights,
                             const ConvEpilogue& convInput, void* scratch) const;
    /// Computes dWeights = transpose(im2col(convInput)) * convOutput.
    void computeWeightGradient(const Tensor& convInput, const Tensor& convOutput, float* dWeights,
                               void* scratch) const;

private:
    struct Scratch {
        float* columns;
        float* sums;
        Workspace workspace;
        size_t byteCount;
    };

    Scratch partitionScratch(void* memory) const;
    void runIm2col(const Tensor& convInput, float* columns) const;
    /// Calls visit(firstImage, groupImageCount, gemmRowCount) for image groups of nearly equal
    /// size.
    void forEachImageGroup(int imageCount, const std::function<void(int, int, int)>& visit) const;

    KernelLauncher& kernels_;
    ConvGeometry geometry_;
    int patchSize_;
    int imagesPerGroup_;
};

}  // namespace mscred::lowering
