#include "cuda/fused/im2col_layout.h"

#include <algorithm>
#include <bit>
#include <format>

#include "core/base/errors.h"

namespace mscred::fused {
namespace {

Im2colLayout completeLayout(Im2colLayout im2col, const ConvGeometry& geometry,
                            const FeatureMapShape& sourceShape, int imageCount) {
    if (geometry.kernelSize > Im2colIndex::kMaxTapsPerAxis) {
        throw BackendError(
            std::format("The convolution kernel size is {}; the limit of cuda-fused is {}.",
                        geometry.kernelSize, Im2colIndex::kMaxTapsPerAxis));
    }
    im2col.chunksPerPixel = im2col.pitch = ceilDiv(sourceShape.channelCount, kChunkSize);
    const int totalChunkCount = im2col.sourceCount * im2col.chunksPerPixel;
    im2col.chunksPerChannelBlock =
        totalChunkCount % kChunksPerStage == 0 ? kChunksPerStage : totalChunkCount;
    for (const FeatureMapShape& shape : {geometry.convInput, geometry.convOutput}) {
        constexpr int64_t kMaxChunkCount = int64_t{1} << 30;
        if (int64_t{imageCount} * shape.getPixelCount() * ceilDiv(shape.channelCount, kChunkSize) >
            kMaxChunkCount) {
            throw BackendError(
                std::format("A tensor of {} images exceeds the 16 GiB limit of cuda-fused. Use a "
                            "smaller batch size.",
                            imageCount));
        }
    }
    im2col.rowCount = imageCount * im2col.y.gridSize.value * im2col.x.gridSize.value;
    return im2col;
}

}  // namespace

FastDivisor::FastDivisor(int divisor)
    : value(divisor), shift(static_cast<int>(std::bit_width(static_cast<uint32_t>(divisor - 1)))) {
    multiplier = static_cast<uint32_t>((((uint64_t{1} << shift) - divisor) << 32) / divisor + 1);
}

Im2colLayout Im2colLayout::makeForward(const ConvGeometry& geometry, int imageCount,
                                       int sourceCount) {
    return completeLayout({.y = {FastDivisor(geometry.convOutput.height), geometry.convInput.height,
                                 -geometry.padTop, geometry.kernelSize},
                           .x = {FastDivisor(geometry.convOutput.width), geometry.convInput.width,
                                 -geometry.padLeft, geometry.kernelSize},
                           .stride = geometry.stride,
                           .sourceCount = sourceCount},
                          geometry, geometry.convInput, imageCount);
}

// Grid position p with phase f corresponds to pixel p * stride + f - padding % stride of convInput.
Im2colLayout Im2colLayout::makeTransposed(const ConvGeometry& geometry, int imageCount) {
    const int tapCount = ceilDiv(geometry.kernelSize, geometry.stride);
    const auto makeAxis = [&](int convInputSize, int convOutputSize, int padding) {
        return Im2colAxis{
            FastDivisor(ceilDiv(convInputSize + padding % geometry.stride, geometry.stride)),
            convOutputSize, padding / geometry.stride - (tapCount - 1), tapCount,
            (tapCount - 1) * geometry.stride};
    };
    return completeLayout(
        {.y = makeAxis(geometry.convInput.height, geometry.convOutput.height, geometry.padTop),
         .x = makeAxis(geometry.convInput.width, geometry.convOutput.width, geometry.padLeft),
         .kernelStep = -geometry.stride},
        geometry, geometry.convOutput, imageCount);
}

Im2colLayout Im2colLayout::removePaddingTaps() const {
    Im2colLayout result = *this;
    for (Im2colAxis* axis : {&result.y, &result.x}) {
        const int lastStart = (axis->gridSize.value - 1) * stride + axis->offset;
        const int skippedTapCount = std::clamp(-lastStart, 0, axis->tapCount - 1);
        axis->offset += skippedTapCount;
        axis->firstKernelTap += skippedTapCount * kernelStep;
        axis->tapCount =
            std::clamp(axis->sourceSize - axis->offset, 1, axis->tapCount - skippedTapCount);
    }
    return result;
}

}  // namespace mscred::fused
