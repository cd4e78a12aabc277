#pragma once

#include "core/compute/conv_geometry.h"
#include "cuda/fused/tiling.h"

namespace mscred::fused {

/// Maps padded channel indices to offsets in the canonical weights [sources, ky, kx, input
/// channels, gates, output channels].
struct WeightShape {
    /// Each gate has geometry.convOutput.channelCount / gateCount channels, and is padded
    /// separately.
    explicit WeightShape(const ConvGeometry& geometry, int gateCount = 1)
        : kernelSize(geometry.kernelSize),
          stride(geometry.stride),
          inputChannelCount(geometry.convInput.channelCount),
          outputChannelCount(geometry.convOutput.channelCount / gateCount),
          gateCount(gateCount) {}

    MSCRED_HOST_DEVICE int getPaddedInputChannelCount() const {
        return roundUp(inputChannelCount, kChunkSize);
    }
    MSCRED_HOST_DEVICE int getPaddedOutputChannelCount() const {
        return roundUp(outputChannelCount, kChunkSize);
    }

    /// Returns the index of `paddedChannel` within the last two axes, or -1 if it is padding.
    MSCRED_HOST_DEVICE int getColumnIndex(int paddedChannel) const {
        const int gate = paddedChannel / getPaddedOutputChannelCount();
        const int channel = paddedChannel % getPaddedOutputChannelCount();
        return gate < gateCount && channel < outputChannelCount
                   ? gate * outputChannelCount + channel
                   : -1;
    }

    MSCRED_HOST_DEVICE int getColumnCount() const { return gateCount * outputChannelCount; }

    /// Returns the offset of the first weight of one source, tap and input channel.
    MSCRED_HOST_DEVICE int getRowOffset(int sourceIndex, int ky, int kx, int channel) const {
        return (((sourceIndex * kernelSize + ky) * kernelSize + kx) * inputChannelCount + channel) *
               getColumnCount();
    }

    int kernelSize, stride, inputChannelCount, outputChannelCount, gateCount;
};

}  // namespace mscred::fused
