#pragma once

#include <algorithm>

#include "core/compute/host_device.h"

namespace mscred {

struct FeatureMapShape {
    int height = 0;
    int width = 0;
    int channelCount = 0;

    MSCRED_HOST_DEVICE int getPixelCount() const { return height * width; }
};

/// The geometry of a convolution from `convInput` to `convOutput`. Both names refer to the forward
/// convolution; a transposed convolution reads `convOutput` and writes `convInput`.
///
///    convOutput[y, x, o] = sum over ky, kx and i of
///        convInput[y * stride - padTop + ky, x * stride - padLeft + kx, i] * weights[ky, kx, i, o]
///
/// Both directions store their weights in that index order.
struct ConvGeometry {
    FeatureMapShape convInput;
    FeatureMapShape convOutput;
    int kernelSize = 1;
    int stride = 1;
    int padTop = 0;
    int padLeft = 0;

    /// Returns the geometry with "same" padding, which gives ceil(size / stride) outputs along each
    /// axis. If the total padding is odd, the extra pixel follows the feature map.
    static ConvGeometry makeSamePadded(FeatureMapShape convInput, int outputChannelCount,
                                       int kernelSize, int stride) {
        const auto computeLeadingPadding = [&](int size) {
            return std::max((ceilDiv(size, stride) - 1) * stride + kernelSize - size, 0) / 2;
        };
        const FeatureMapShape convOutput{ceilDiv(convInput.height, stride),
                                         ceilDiv(convInput.width, stride), outputChannelCount};
        return {convInput,
                convOutput,
                kernelSize,
                stride,
                computeLeadingPadding(convInput.height),
                computeLeadingPadding(convInput.width)};
    }

    /// A tap is one spatial position (ky, kx) of the kernel.
    MSCRED_HOST_DEVICE int getTapCount() const { return kernelSize * kernelSize; }
    int64_t getWeightCount() const {
        return int64_t{getTapCount()} * convInput.channelCount * convOutput.channelCount;
    }
};

}  // namespace mscred
