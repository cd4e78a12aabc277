#pragma once

#include "core/compute/cell_math.h"
#include "core/compute/conv_geometry.h"
#include "core/compute/tensor.h"

// The element-wise operations before and after the GEMM of a convolution. Each functor is called
// once for every index in [0, getWorkItemCount()), in any order. Adjacent indices access adjacent
// memory, so that GPU accesses coalesce.

namespace mscred::lowering {

/// Consecutive channels that are transferred by one vector load or store.
template <int kChannelCount>
struct alignas(kChannelCount * sizeof(float)) ChannelVector {
    float values[kChannelCount];
};

template <int kChannelCount>
MSCRED_HOST_DEVICE ChannelVector<kChannelCount>& getChannelVector(float* address) {
    return *reinterpret_cast<ChannelVector<kChannelCount>*>(address);
}

MSCRED_HOST_DEVICE float* getElementAddress(const Tensor& tensor, int64_t pixel, int channel) {
    return tensor.getData<float>() + pixel * tensor.pitch + channel;
}

/// The output tensor of a convolution, and the element-wise operations that are applied to each sum
/// before it is stored there.
struct ConvEpilogue {
    Tensor tensor;
    bool hasSelu = false;
    /// This number of leading channels is multiplied by the SELU derivative at `seluOutput`.
    int seluDerivativeChannelCount = 0;
    Tensor seluOutput;
    bool accumulate = false;

    bool isIdentity() const { return !hasSelu && seluDerivativeChannelCount == 0 && !accumulate; }

    ConvEpilogue sliceImages(int firstImage, int imageCount) const {
        return {tensor.sliceImages(firstImage, imageCount), hasSelu, seluDerivativeChannelCount,
                seluOutput.sliceImages(firstImage, imageCount), accumulate};
    }

    MSCRED_HOST_DEVICE float transformSum(int64_t pixel, int channel, float sum) const {
        if (hasSelu) sum = mscred::computeSelu(sum);
        if (channel < seluDerivativeChannelCount)
            sum *= computeSeluDerivative(*getElementAddress(seluOutput, pixel, channel));
        return accumulate ? sum + *getElementAddress(tensor, pixel, channel) : sum;
    }
};

/// Copies the input patch of each output pixel to one row of `columns` [output pixels, taps,
/// channels].
template <int kChannelCount>
struct Im2col {
    ConvGeometry geometry;
    Tensor convInput;
    float* columns;

    int64_t getWorkItemCount() const {
        return int64_t{convInput.imageCount} * geometry.convOutput.getPixelCount() *
               geometry.getTapCount() * convInput.channelCount / kChannelCount;
    }

    MSCRED_HOST_DEVICE void operator()(unsigned index) const {
        const unsigned vectorsPerPixel = convInput.channelCount / kChannelCount;
        const unsigned pixel = index / vectorsPerPixel / geometry.getTapCount();
        const unsigned tap = index / vectorsPerPixel % geometry.getTapCount();
        const unsigned globalRow = pixel / geometry.convOutput.width;
        const int y = static_cast<int>(globalRow % geometry.convOutput.height * geometry.stride +
                                       tap / geometry.kernelSize) -
                      geometry.padTop;
        const int x = static_cast<int>(pixel % geometry.convOutput.width * geometry.stride +
                                       tap % geometry.kernelSize) -
                      geometry.padLeft;
        ChannelVector<kChannelCount> values{};
        if (y >= 0 && y < convInput.height && x >= 0 && x < convInput.width) {
            const int64_t sourcePixel =
                (int64_t{globalRow / geometry.convOutput.height} * convInput.height + y) *
                    convInput.width +
                x;
            values = getChannelVector<kChannelCount>(
                getElementAddress(convInput, sourcePixel, index % vectorsPerPixel * kChannelCount));
        }
        getChannelVector<kChannelCount>(columns + int64_t{index} * kChannelCount) = values;
    }
};

/// The adjoint of Im2col. Each input pixel gathers its terms from the patches that cover it, which
/// needs no atomic operations and therefore has a fixed summation order.
template <int kChannelCount>
struct Col2im {
    ConvGeometry geometry;
    float* columns;
    ConvEpilogue epilogue;

    int64_t getWorkItemCount() const {
        return epilogue.tensor.getPixelCount() * geometry.convInput.channelCount / kChannelCount;
    }

    MSCRED_HOST_DEVICE void operator()(unsigned index) const {
        const unsigned vectorsPerPixel = geometry.convInput.channelCount / kChannelCount;
        const unsigned pixel = index / vectorsPerPixel;
        const int channel = index % vectorsPerPixel * kChannelCount;
        const unsigned globalRow = pixel / geometry.convInput.width;
        const int64_t firstOutputRow =
            int64_t{globalRow / geometry.convInput.height} * geometry.convOutput.height;
        const int y = globalRow % geometry.convInput.height + geometry.padTop;
        const int x = pixel % geometry.convInput.width + geometry.padLeft;

        ChannelVector<kChannelCount> sum{};
        for (int ky = y % geometry.stride, outputY = y / geometry.stride;
             ky < geometry.kernelSize && outputY >= 0; ky += geometry.stride, --outputY)
            for (int kx = x % geometry.stride, outputX = x / geometry.stride;
                 kx < geometry.kernelSize && outputX >= 0; kx += geometry.stride, --outputX) {
                if (outputY >= geometry.convOutput.height || outputX >= geometry.convOutput.width)
                    continue;
                const int64_t patch =
                    (firstOutputRow + outputY) * geometry.convOutput.width + outputX;
                const int64_t tap = patch * geometry.getTapCount() + ky * geometry.kernelSize + kx;
                const auto term = getChannelVector<kChannelCount>(
                    columns + tap * geometry.convInput.channelCount + channel);
                for (int c = 0; c < kChannelCount; ++c) sum.values[c] += term.values[c];
            }
        for (int c = 0; c < kChannelCount; ++c)
            sum.values[c] = epilogue.transformSum(pixel, channel + c, sum.values[c]);
        getChannelVector<kChannelCount>(getElementAddress(epilogue.tensor, pixel, channel)) = sum;
    }
};

/// Applies `epilogue` to the dense array `sums` and stores the results in its tensor.
struct ApplyEpilogue {
    const float* sums;
    ConvEpilogue epilogue;

    int64_t getWorkItemCount() const {
        return epilogue.tensor.getPixelCount() * epilogue.tensor.channelCount;
    }

    MSCRED_HOST_DEVICE void operator()(unsigned index) const {
        const unsigned pixel = index / epilogue.tensor.channelCount;
        const int channel = index % epilogue.tensor.channelCount;
        *getElementAddress(epilogue.tensor, pixel, channel) =
            epilogue.transformSum(pixel, channel, sums[index]);
    }
};

struct Transpose {
    const float* input;
    int rowCount, columnCount;  ///< The shape of `input`.
    float* output;

    int64_t getWorkItemCount() const { return int64_t{rowCount} * columnCount; }

    MSCRED_HOST_DEVICE void operator()(unsigned index) const {
        output[index] = input[int64_t{index % rowCount} * columnCount + index / rowCount];
    }
};

/// Computes output[i] = sum over k of input[i + k * period], for i in [0, period). `output` may
/// alias `input`.
struct StridedSum {
    const float* input;
    int64_t elementCount, period;
    float* output;
    bool accumulate = false;

    int64_t getWorkItemCount() const { return period; }

    MSCRED_HOST_DEVICE void operator()(unsigned index) const {
        constexpr int kUnrollFactor = 8;
        float sum = accumulate ? output[index] : 0.0F;
        for (int64_t offset = index; offset < elementCount; offset += kUnrollFactor * period) {
            float terms[kUnrollFactor];
            for (int i = 0; i < kUnrollFactor; ++i)
                terms[i] = offset + i * period < elementCount ? input[offset + i * period] : 0.0F;
            for (const float term : terms) sum += term;
        }
        output[index] = sum;
    }
};

}  // namespace mscred::lowering
