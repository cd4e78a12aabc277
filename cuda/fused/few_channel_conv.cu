#include <algorithm>

#include "cuda/fused/few_channel_conv.cuh"
#include "cuda/fused/half_vector.cuh"

// Both kernels load directly into the fragments of mma.sync (see tensor_core.cuh). The terms of a
// dot product may be permuted, so each thread loads values that are adjacent in memory, and the
// matching weights.

namespace mscred::fused {
namespace {

constexpr int kFewChannelKernelSize = 3;
constexpr int kMaxFewChannelCount = 3;
constexpr int kFewChannelThreadCount = 256;
constexpr int kWarpRowCount = 16;
/// The first and last row of a warp's tile are a halo, which only supplies adjacent pixels' sums.
constexpr int kInnerRowCount = kWarpRowCount - 2;

struct FewChannelArguments {
    /// The layout of the images that the grid covers at once. A warp computes the same pixels of
    /// every such group of images, so it computes its tap masks only once.
    Im2colLayout im2col;
    int totalRowCount;
    const float* weights;
    Tensor input;
    Tensor output;
    bool hasSelu;

    __device__ float applyActivation(float sum) const {
        return hasSelu ? computeSelu<FastMath>(sum) : sum;
    }
};

/// The pixel of one of a thread's two rows of a tile.
template <typename Input, typename Output>
struct ThreadPixel {
    const Input* input;
    Output* output;
    uint32_t invalidTapMask;

    __device__ bool isTapValid(int tapY, int tapX) const {
        return (Im2colIndex::getTapMask(tapY, tapX) & invalidTapMask) == 0;
    }
};

/// Calls visitPixels(pixels) with this thread's two ThreadPixels of each of its warp's tiles. The
/// first tile of warp w starts at row w * `rowsPerWarp`, and `rowOffsets` are relative to that row.
template <typename Input, typename Output, typename Visitor>
__device__ void forEachWarpTile(const FewChannelArguments& arguments, int rowsPerWarp,
                                const int (&rowOffsets)[2], Visitor visitPixels) {
    const int warpIndex = (blockIdx.x * kFewChannelThreadCount + threadIdx.x) / 32;
    const int firstRow = warpIndex * rowsPerWarp;
    const int rowStride = arguments.im2col.rowCount;
    if (firstRow >= rowStride) return;
    ThreadPixel<Input, Output> pixels[2];
#pragma unroll
    for (int r = 0; r < 2; ++r) {
        const int row = firstRow + rowOffsets[r];
        pixels[r] = {arguments.input.getData<Input>() + int64_t{row} * arguments.input.pitch,
                     arguments.output.getData<Output>() + int64_t{row} * arguments.output.pitch,
                     row < 0 ? ~0U : ~arguments.im2col.getRowIndex(row).mask};
    }
    for (int remainingRowCount = arguments.totalRowCount - firstRow; remainingRowCount > 0;
         remainingRowCount -= rowStride) {
#pragma unroll
        for (int r = 0; r < 2; ++r) {
            pixels[r].input = preventRematerialisation(pixels[r].input);
            if (rowOffsets[r] >= remainingRowCount) pixels[r].invalidTapMask = ~0U;
        }
        visitPixels(pixels);
#pragma unroll
        for (auto& pixel : pixels) {
            pixel.input += int64_t{rowStride} * arguments.input.pitch;
            pixel.output += int64_t{rowStride} * arguments.output.pitch;
        }
    }
}

/// The 9 taps of at most 3 input channels fit one matrix product with k = 32.
template <int kChannelCount>
__global__ void __launch_bounds__(kFewChannelThreadCount)
    convolveFewInputChannels(const __grid_constant__ FewChannelArguments arguments) {
    constexpr int kTileCount = kChannelCount / 8;
    const Im2colLayout& im2col = arguments.im2col;
    const Tensor& input = arguments.input;
    const int quadIndex = threadIdx.x % 32 / 4;
    const int quadLane = threadIdx.x % 4;
    const int depth = kFewChannelKernelSize * kFewChannelKernelSize * input.channelCount;

    Im2colIndex taps[8];
#pragma unroll
    for (int i = 0; i < 8; ++i) {
        const int tap = (8 * quadLane + i) / input.channelCount;
        const int tapY = tap / kFewChannelKernelSize;
        const int tapX = tap % kFewChannelKernelSize;
        const int pixel = (tapY + im2col.y.offset) * input.width + tapX + im2col.x.offset;
        taps[i] = {pixel * input.pitch + (8 * quadLane + i) % input.channelCount,
                   8 * quadLane + i < depth ? Im2colIndex::getTapMask(tapY, tapX)
                                            : Im2colIndex::kPaddingBit};
    }
    synchroniseGridDependency();
    uint32_t b[kTileCount][4];
#pragma unroll
    for (int i = 0; i < 4 * kTileCount; ++i) {
        const int channel = quadIndex / 2 * 2 * kTileCount + i / 4 * 2 + quadIndex % 2;
        const auto loadWeight = [&](int k) {
            return k < depth ? arguments.weights[k * kChannelCount + channel] : 0.0F;
        };
        b[i / 4][i % 4] = packHalves(loadWeight(8 * quadLane + i % 4 * 2),
                                     loadWeight(8 * quadLane + i % 4 * 2 + 1));
    }

    forEachWarpTile<float, __half>(
        arguments, kWarpRowCount, {quadIndex, quadIndex + 8}, [&](const auto& pixels) {
            uint32_t a[2][4];
#pragma unroll
            for (int r = 0; r < 2; ++r) {
                const auto loadValue = [&](int i) {
                    return (taps[i].mask & pixels[r].invalidTapMask) == 0
                               ? pixels[r].input[taps[i].offset]
                               : 0.0F;
                };
#pragma unroll
                for (int pair = 0; pair < 4; ++pair) {
                    a[pair / 2][pair % 2 * 2 + r] =
                        packHalves(loadValue(2 * pair), loadValue(2 * pair + 1));
                }
            }
            float outputs[2][2 * kTileCount];
#pragma unroll
            for (int tile = 0; tile < kTileCount; ++tile) {
                float accumulators[4] = {};
                accumulateWarpProduct(accumulators, a[0], b[tile][0], b[tile][1]);
                accumulateWarpProduct(accumulators, a[1], b[tile][2], b[tile][3]);
#pragma unroll
                for (int i = 0; i < 4; ++i)
                    outputs[i / 2][2 * tile + i % 2] = arguments.applyActivation(accumulators[i]);
            }
#pragma unroll
            for (int r = 0; r < 2; ++r) {
                if (!pixels[r].isTapValid(1, 1)) break;
                storeAsHalves(pixels[r].output + quadLane * 2 * kTileCount, outputs[r]);
            }
        });
}

/// The matrix product sums over only the kernel's rows, and has a column for each output channel
/// and kernel column. Horizontally adjacent pixels then exchange their partial sums, which avoids 2
/// of 3 loads.
template <int kChannelCount>
__global__ void __launch_bounds__(kFewChannelThreadCount)
    convolveFewOutputChannels(const __grid_constant__ FewChannelArguments arguments) {
    constexpr int kMmaStepCount = kChannelCount / 16;
    constexpr int kVectorWidth = std::min(kChannelCount / 4, 8);
    const Tensor& input = arguments.input;
    const Tensor& output = arguments.output;
    const int quadIndex = threadIdx.x % 32 / 4;
    const int quadLane = threadIdx.x % 4;
    const auto getChannelIndex = [=](int pair) {
        return (2 * pair / kVectorWidth * 4 + quadLane) * kVectorWidth + 2 * pair % kVectorWidth;
    };

    synchroniseGridDependency();
    uint32_t b[kFewChannelKernelSize][2][2 * kMmaStepCount];
#pragma unroll
    for (int i = 0; i < kFewChannelKernelSize * 2 * 2 * kMmaStepCount; ++i) {
        const int tapY = i / (4 * kMmaStepCount);
        const int tile = i / (2 * kMmaStepCount) % 2;
        const int tapX = 2 * tile + quadIndex % 2;
        const int tap = kFewChannelKernelSize * kFewChannelKernelSize - 1 -
                        (tapY * kFewChannelKernelSize + tapX);  // Flips the kernel.
        const int weightOffset = (tap * output.channelCount + quadIndex / 2) * kChannelCount +
                                 getChannelIndex(i % (2 * kMmaStepCount));
        const bool isValid = tapX < kFewChannelKernelSize && quadIndex / 2 < output.channelCount;
        b[tapY][tile][i % (2 * kMmaStepCount)] =
            isValid
                ? packHalves(arguments.weights[weightOffset], arguments.weights[weightOffset + 1])
                : 0;
    }

    // The two rows of a thread are adjacent pixels.
    forEachWarpTile<__half, float>(
        arguments, kInnerRowCount, {2 * quadIndex - 1, 2 * quadIndex}, [&](const auto& pixels) {
            uint32_t a[kFewChannelKernelSize][kMmaStepCount][4];
#pragma unroll
            for (int i = 0; i < kFewChannelKernelSize * 2; ++i) {
                const int tapY = i / 2;
                const int r = i % 2;
                const __half* pixel =
                    pixels[r].input + ((tapY - 1) * input.width * input.pitch + getChannelIndex(0));
#pragma unroll
                for (int firstPair = 0; firstPair < 2 * kMmaStepCount;
                     firstPair += kVectorWidth / 2) {
                    const auto halves =
                        pixels[r].isTapValid(tapY, 1)
                            ? HalfVector<kVectorWidth>::loadFrom(pixel + kChunkSize * firstPair)
                            : HalfVector<kVectorWidth>{};
#pragma unroll
                    for (int pair = firstPair; pair < firstPair + kVectorWidth / 2; ++pair) {
                        a[tapY][pair / 2][pair % 2 * 2 + r] = halves.pairs[pair - firstPair];
                    }
                }
            }
            float accumulators[2][4] = {};
#pragma unroll
            for (int i = 0; i < kFewChannelKernelSize * kMmaStepCount * 2; ++i) {
                const int tapY = i / (2 * kMmaStepCount);
                const int mmaStep = i / 2 % kMmaStepCount;
                accumulateWarpProduct(accumulators[i % 2], a[tapY][mmaStep],
                                      b[tapY][i % 2][2 * mmaStep], b[tapY][i % 2][2 * mmaStep + 1]);
            }
            const float leftPartialSums[2] = {
                __shfl_sync(~0U, accumulators[0][2], (threadIdx.x + 28) % 32), accumulators[0][0]};
            const float rightPartialSums[2] = {
                accumulators[1][2], __shfl_sync(~0U, accumulators[1][0], (threadIdx.x + 4) % 32)};
#pragma unroll
            for (int r = 0; r < 2; ++r) {
                const int innerRow = 2 * quadIndex + r - 1;
                if (innerRow < 0 || innerRow >= kInnerRowCount || !pixels[r].isTapValid(1, 1) ||
                    quadLane >= output.channelCount)
                    continue;
                const float sum = (pixels[r].isTapValid(1, 0) ? leftPartialSums[r] : 0.0F) +
                                  accumulators[0][2 * r + 1] +
                                  (pixels[r].isTapValid(1, 2) ? rightPartialSums[r] : 0.0F);
                pixels[r].output[quadLane] = arguments.applyActivation(sum);
            }
        });
}

using FewChannelKernel = void (*)(FewChannelArguments);

FewChannelKernel selectFewChannelKernel(const ConvSpec& spec) {
    switch (spec.geometry.convOutput.channelCount) {
        case 8: return spec.isTransposed ? nullptr : convolveFewInputChannels<8>;
        case 16:
            return spec.isTransposed ? convolveFewOutputChannels<16> : convolveFewInputChannels<16>;
        case 32:
            return spec.isTransposed ? convolveFewOutputChannels<32> : convolveFewInputChannels<32>;
        case 64: return spec.isTransposed ? convolveFewOutputChannels<64> : nullptr;
        default: return nullptr;
    }
}

}  // namespace

bool isFewChannelConv(const ConvSpec& spec) {
    const ConvGeometry& geometry = spec.geometry;
    const bool isSamePadded = geometry.kernelSize == kFewChannelKernelSize &&
                              geometry.stride == 1 && geometry.padTop == 1 &&
                              geometry.padLeft == 1 &&
                              geometry.convOutput.height == geometry.convInput.height &&
                              geometry.convOutput.width == geometry.convInput.width;
    const ElementType fewChannelType = spec.isTransposed ? spec.outputType : spec.inputType;
    return isSamePadded && geometry.convInput.channelCount <= kMaxFewChannelCount &&
           fewChannelType == ElementType::Float32 && spec.inputType != spec.outputType &&
           selectFewChannelKernel(spec) != nullptr;
}

void launchFewChannelConv(const CudaBackend& gpu, const ConvSpec& spec, const Im2colLayout& im2col,
                          const float* weights, const Tensor& input, const Tensor& output) {
    const FewChannelKernel kernel = selectFewChannelKernel(spec);
    const int rowsPerBlock =
        kFewChannelThreadCount / 32 * (spec.isTransposed ? kInnerRowCount : kWarpRowCount);
    const int residentRowCount =
        getResidentBlockCount(gpu, kernel, kFewChannelThreadCount, 0) * rowsPerBlock;
    const int pixelCount = spec.geometry.convInput.getPixelCount();
    FewChannelArguments arguments{im2col, im2col.rowCount, weights, input, output, spec.hasSelu};
    arguments.im2col.rowCount =
        std::clamp(residentRowCount / pixelCount, 1, spec.imageCount) * pixelCount;
    launchKernel(gpu, kernel, ceilDiv(arguments.im2col.rowCount, rowsPerBlock),
                 kFewChannelThreadCount, 0, arguments);
}

}  // namespace mscred::fused
