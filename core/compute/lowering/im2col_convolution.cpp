#include "core/compute/lowering/im2col_convolution.h"

namespace mscred::lowering {
namespace {

constexpr int64_t kMinWorkspaceElementCount = 16 << 10;
constexpr int64_t kMaxWorkspaceElementCount = 8 << 20;

bool isFloat4Aligned(const Tensor& tensor) {
    return tensor.channelCount % 4 == 0 && tensor.pitch % 4 == 0 &&
           reinterpret_cast<uintptr_t>(tensor.data) % sizeof(ChannelVector<4>) == 0;
}

}  // namespace

Im2colConvolution::Im2colConvolution(const LoweringTarget& target, const ConvGeometry& geometry,
                                     int imageCount)
    : kernels_(target.kernels),
      geometry_(geometry),
      patchSize_(geometry.getTapCount() * geometry.convInput.channelCount) {
    const size_t imageBytes = sizeof(float) * geometry.convOutput.getPixelCount() *
                              std::max(patchSize_, geometry.convOutput.channelCount);
    imagesPerGroup_ =
        static_cast<int>(std::clamp<size_t>(target.columnBufferBytes / imageBytes, 1, imageCount));
}

Im2colConvolution::Scratch Im2colConvolution::partitionScratch(void* memory) const {
    const int64_t rowCount = int64_t{imagesPerGroup_} * geometry_.convOutput.getPixelCount();
    const int64_t workspaceElementCount =
        std::clamp(2 * rowCount * patchSize_, kMinWorkspaceElementCount, kMaxWorkspaceElementCount);
    BumpAllocator allocator(memory);
    return {allocator.allocateFloats(rowCount * patchSize_),
            allocator.allocateFloats(rowCount * geometry_.convOutput.channelCount),
            {allocator.allocateFloats(workspaceElementCount), workspaceElementCount},
            allocator.getAllocatedBytes()};
}

void Im2colConvolution::forEachImageGroup(int imageCount,
                                          const std::function<void(int, int, int)>& visit) const {
    const int groupSize = ceilDiv(imageCount, ceilDiv(imageCount, imagesPerGroup_));
    for (int firstImage = 0; firstImage < imageCount; firstImage += groupSize) {
        const int groupImageCount = std::min(groupSize, imageCount - firstImage);
        visit(firstImage, groupImageCount, groupImageCount * geometry_.convOutput.getPixelCount());
    }
}

void Im2colConvolution::runIm2col(const Tensor& convInput, float* columns) const {
    if (isFloat4Aligned(convInput))
        kernels_.runElementwise(Im2col<4>{geometry_, convInput, columns});
    else
        kernels_.runElementwise(Im2col<1>{geometry_, convInput, columns});
}

void Im2colConvolution::transposeWeights(const float* weights, float* transposedWeights) const {
    kernels_.runElementwise(
        Transpose{weights, patchSize_, geometry_.convOutput.channelCount, transposedWeights});
}

void Im2colConvolution::computeForward(const Tensor& convInput, const float* weights,
                                       const ConvEpilogue& convOutput, void* scratch) const {
    const Scratch buffers = partitionScratch(scratch);
    const int channelCount = geometry_.convOutput.channelCount;
    forEachImageGroup(convInput.imageCount, [&](int firstImage, int groupImageCount, int rowCount) {
        const ConvEpilogue epilogue = convOutput.sliceImages(firstImage, groupImageCount);
        const Matrix<float> sums =
            epilogue.isIdentity()
                ? Matrix<float>{epilogue.tensor.getData<float>(), epilogue.tensor.pitch}
                : Matrix<float>{buffers.sums, channelCount};
        runIm2col(convInput.sliceImages(firstImage, groupImageCount), buffers.columns);
        kernels_.runGemm({rowCount,
                          channelCount,
                          patchSize_,
                          {buffers.columns, patchSize_},
                          {weights, channelCount},
                          sums},
                         buffers.workspace);
        if (!epilogue.isIdentity()) kernels_.runElementwise(ApplyEpilogue{buffers.sums, epilogue});
    });
}

void Im2colConvolution::computeDataGradient(const Tensor& convOutput,
                                            const float* transposedWeights,
                                            const ConvEpilogue& convInput, void* scratch) const {
    const Scratch buffers = partitionScratch(scratch);
    forEachImageGroup(convOutput.imageCount, [&](int firstImage, int groupImageCount,
                                                 int rowCount) {
        const Matrix<const float> source{
            convOutput.sliceImages(firstImage, groupImageCount).getData<float>(), convOutput.pitch};
        kernels_.runGemm({rowCount,
                          patchSize_,
                          convOutput.channelCount,
                          source,
                          {transposedWeights, patchSize_},
                          {buffers.columns, patchSize_}},
                         buffers.workspace);
        const ConvEpilogue epilogue = convInput.sliceImages(firstImage, groupImageCount);
        if (isFloat4Aligned(epilogue.tensor))
            kernels_.runElementwise(Col2im<4>{geometry_, buffers.columns, epilogue});
        else
            kernels_.runElementwise(Col2im<1>{geometry_, buffers.columns, epilogue});
    });
}

void Im2colConvolution::computeWeightGradient(const Tensor& convInput, const Tensor& convOutput,
                                              float* dWeights, void* scratch) const {
    const Scratch buffers = partitionScratch(scratch);
    forEachImageGroup(convInput.imageCount, [&](int firstImage, int groupImageCount, int rowCount) {
        runIm2col(convInput.sliceImages(firstImage, groupImageCount), buffers.columns);
        kernels_.runGemm(
            {.m = patchSize_,
             .n = convOutput.channelCount,
             .k = rowCount,
             .a = {buffers.columns, patchSize_},
             .b = {convOutput.sliceImages(firstImage, groupImageCount).getData<float>(),
                   convOutput.pitch},
             .c = {dWeights, convOutput.channelCount},
             .isTransposed = true,
             .accumulate = firstImage > 0},
            buffers.workspace);
    });
}

}  // namespace mscred::lowering
