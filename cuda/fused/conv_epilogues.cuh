#pragma once

#include "cuda/fused/im2col_layout.h"
#include "cuda/fused/planar_matrix.cuh"
#include "cuda/fused/staging.cuh"
#include "cuda/fused/tile_accumulators.cuh"

namespace mscred::fused {

/// Maps an element (row, column) of the GEMM result to a pixel and channel of the output tensor.
/// For a transposed convolution, each row holds phasesPerAxis x phasesPerAxis output pixels.
struct OutputIndexMap {
    OutputIndexMap(const ConvGeometry& geometry, int imageCount, bool isTransposed)
        : im2col(isTransposed ? Im2colLayout::makeTransposed(geometry, imageCount)
                              : Im2colLayout::makeForward(geometry, imageCount)),
          outputShape(isTransposed ? geometry.convInput : geometry.convOutput),
          channelCount(roundUp(outputShape.channelCount, kChunkSize)),
          phasesPerAxis(isTransposed ? geometry.stride : 1),
          rowOffset(geometry.padTop % phasesPerAxis.value),
          columnOffset(geometry.padLeft % phasesPerAxis.value) {}

    int getColumnCount() const {
        return phasesPerAxis.value * phasesPerAxis.value * channelCount.value;
    }

    struct OutputIndex {
        int pixel;  ///< Negative if the element is padding or outside the output.
        int channel;
    };

    __device__ OutputIndex getOutputIndex(int row, int column) const {
        if (phasesPerAxis.value == 1) return {column < channelCount.value ? row : -1, column};
        const int phase = channelCount.divide(column);
        const int phaseY = phasesPerAxis.divide(phase);
        const GridPosition position = im2col.getGridPosition(row);
        const int y = position.y * phasesPerAxis.value + phaseY - rowOffset;
        const int x = (position.x - phaseY) * phasesPerAxis.value + phase - columnOffset;
        const bool isInBounds = phaseY < phasesPerAxis.value && y >= 0 && y < outputShape.height &&
                                x >= 0 && x < outputShape.width;
        return {isInBounds ? (position.image * outputShape.height + y) * outputShape.width + x : -1,
                column - phase * channelCount.value};
    }

    Im2colLayout im2col;
    FeatureMapShape outputShape;
    FastDivisor channelCount;
    FastDivisor phasesPerAxis;
    int rowOffset;
    int columnOffset;
};

/// The epilogue of the forward pass, which applies the optional SELU and stores the output.
struct ConvForwardEpilogue : EpilogueDefaults {
    static constexpr int kOutputsPerChannel = 1;

    OutputIndexMap outputIndexMap;
    Tensor output;
    bool hasSelu;

    __device__ void storeResults(NoOperands /*operands*/, int row, int column,
                                 float (&accumulators)[kOutputsPerChannel][kChunkSize]) const {
        const auto [pixel, channel] = outputIndexMap.getOutputIndex(row, column);
        if (pixel < 0) return;
        if (hasSelu) {
#pragma unroll
            for (float& value : accumulators[0]) value = computeSelu<FastMath>(value);
        }
        storeChunk(output, pixel, channel, accumulators[0]);
    }
};

/// The epilogue of the input gradient. It multiplies the first `seluInputChannelCount` channels by
/// the SELU derivative and, if `accumulate` is true, adds the previous contents of `dInput`.
struct ConvInputGradientEpilogue : EpilogueDefaults {
    static constexpr int kOutputsPerChannel = 1;

    OutputIndexMap outputIndexMap;
    PlanarMatrix input;
    PlanarMatrix dInput;
    int seluInputChannelCount;
    bool accumulate;

    struct Operands {
        HalfChunk input, previousGradient;
    };

    template <int kVectorWidth>
    __device__ Operands loadOperands(int row, int column) const {
        const auto [pixel, channel] = outputIndexMap.getOutputIndex(row, column);
        Operands operands{};
        if (pixel >= 0 && channel < seluInputChannelCount)
            operands.input = HalfChunk::loadFrom(getChunkAddress(input, pixel, channel));
        if (pixel >= 0 && accumulate)
            operands.previousGradient =
                HalfChunk::loadFrom(getChunkAddress(dInput, pixel, channel));
        return operands;
    }

    __device__ void storeResults(const Operands& operands, int row, int column,
                                 float (&accumulators)[kOutputsPerChannel][kChunkSize]) const {
        const auto [pixel, channel] = outputIndexMap.getOutputIndex(row, column);
        if (pixel < 0) return;
#pragma unroll
        for (int i = 0; i < kChunkSize; ++i) {
            const float seluDerivative = channel + i < seluInputChannelCount
                                             ? computeSeluDerivative(operands.input[i])
                                             : 1.0F;
            accumulators[0][i] = accumulators[0][i] * seluDerivative + operands.previousGradient[i];
        }
        storeAsHalves(getChunkAddress(dInput, pixel, channel), accumulators[0]);
    }

    __device__ static __half* getChunkAddress(const PlanarMatrix& tensor, Half2Offset pixel,
                                              Half2Offset channel) {
        return addOffset(tensor.data, pixel * tensor.pitch + channel / 2);
    }
};

}  // namespace mscred::fused
