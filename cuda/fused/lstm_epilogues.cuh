#pragma once

#include "core/compute/layers.h"
#include "cuda/fused/half_vector.cuh"
#include "cuda/fused/planar_matrix.cuh"
#include "cuda/fused/tile_accumulators.cuh"

// The GEMM epilogues that compute one ConvLSTM step. A null input pointer is read as zeros, and a
// null output pointer means that the output is not stored.

namespace mscred::fused {

/// Computes the offset of (row, channel) in the state, cell and gate arrays. A tile may extend past
/// the last channel. Loads then read channel 0 instead, and stores are skipped.
struct StateLayout {
    StateLayout(int channelCount, int64_t rowCount, int64_t gateRowCount)
        : channelCount(channelCount),
          cells(nullptr, rowCount, channelCount),
          gates(nullptr, gateRowCount, channelCount),
          gateStride(gateRowCount * channelCount / 2) {}

    __device__ int clampChannel(int channel) const { return channel < channelCount ? channel : 0; }
    /// Returns the offset in an input, a hidden state or a gradient of shape [rows, channels].
    __device__ Half2Offset getStateOffset(Half2Offset row, Half2Offset channel) const {
        return row * (channelCount / 2U) + channel / 2;
    }
    __device__ Half2Offset getCellOffset(int row, int channel) const {
        return cells.getOffset(row, channel);
    }
    __device__ Half2Offset getFirstGateOffset(int row, int channel) const {
        return gates.getOffset(row, channel);
    }

    template <int kVectorWidth>
    __device__ void storeGates(__half* destination, int row, int channel,
                               const float (&values)[kGateCount][kVectorWidth]) const {
#pragma unroll
        for (int gate = 0; gate < kGateCount; ++gate)
            storeAsHalves(
                addOffset(destination, getFirstGateOffset(row, channel) + gate * gateStride),
                values[gate]);
    }

    int channelCount;
    PlanarMatrix cells;
    PlanarMatrix gates;
    Half2Offset gateStride;
};

template <int kVectorWidth>
__device__ __forceinline__ HalfVector<kVectorWidth> loadState(const __half* state,
                                                              Half2Offset offset) {
    return state != nullptr ? HalfVector<kVectorWidth>::loadFrom(addOffset(state, offset))
                            : HalfVector<kVectorWidth>{};
}

template <int kVectorWidth>
__device__ __forceinline__ void setGates(float (&gates)[kGateCount][kVectorWidth], int i,
                                         const Gates<float>& values) {
    gates[0][i] = values.input;
    gates[1][i] = values.candidate;
    gates[2][i] = values.forget;
    gates[3][i] = values.output;
}

template <int kVectorWidth>
__device__ __forceinline__ void loadGates(const __half* source, Half2Offset firstOffset,
                                          Half2Offset stride,
                                          float (&gates)[kGateCount][kVectorWidth]) {
#pragma unroll
    for (int gate = 0; gate < kGateCount; ++gate) {
        const auto stored =
            HalfVector<kVectorWidth>::loadFrom(addOffset(source, firstOffset + gate * stride));
#pragma unroll
        for (int i = 0; i < kVectorWidth; ++i) gates[gate][i] = stored[i];
    }
}

/// Replaces the pre-activations in `accumulators` by the gate activations, advances `cells` by one
/// step, and returns the hidden states. kSigmoidArgumentScale has been applied to `accumulators`.
template <int kVectorWidth>
__device__ __forceinline__ HalfVector<kVectorWidth> updateCells(
    float (&accumulators)[kGateCount][kVectorWidth], HalfVector<kVectorWidth>& cells) {
    float nextCells[kVectorWidth];
    float hidden[kVectorWidth];
#pragma unroll
    for (int i = 0; i < kVectorWidth; ++i) {
        const auto activations = activateGates<PrescaledGateMath>(Gates<float>{
            accumulators[0][i], accumulators[1][i], accumulators[2][i], accumulators[3][i]});
        nextCells[i] = computeCellState(activations, cells[i]);
        hidden[i] = computeHiddenState<FastMath>(activations, nextCells[i]);
        setGates(accumulators, i, activations);
    }
    cells = HalfVector<kVectorWidth>::convertFromFloats(nextCells);
    return HalfVector<kVectorWidth>::convertFromFloats(hidden);
}

/// Computes the cell and hidden states of one step from its gate pre-activations.
struct LstmForwardEpilogue {
    static constexpr int kOutputsPerChannel = kGateCount;

    StateLayout layout;
    int stateRowCount;  ///< Later rows only store their input projections.
    /// The initial accumulators: either the bias, with a pitch of 0, or the values that the first
    /// step stored in `inputProjections` for each frame.
    PlanarMatrix initialSums;
    Half2Offset initialSumsGateStride;
    const __half* previousCell;
    __half* inputProjections;
    __half* gates;
    __half* cell;
    __half* hidden;

    template <int kVectorWidth>
    __device__ void initialiseAccumulators(
        int row, int channel, float (&accumulators)[kOutputsPerChannel][kVectorWidth]) const {
        loadGates(initialSums.data, initialSums.getOffset(row, layout.clampChannel(channel)),
                  initialSumsGateStride, accumulators);
    }

    /// The four lanes of a quad read adjacent channels of every gate, so each prefetches one gate.
    __device__ void prefetchInitialSums(int row, int channel) const {
        if (initialSums.pitch == 0) return;
        prefetchToL2(addOffset(initialSums.getAddress(row, layout.clampChannel(channel)),
                               threadIdx.x % kGateCount * initialSumsGateStride));
    }

    template <int kVectorWidth>
    __device__ HalfVector<kVectorWidth> loadOperands(int row, int channel) const {
        return loadState<kVectorWidth>(previousCell,
                                       layout.getCellOffset(row, layout.clampChannel(channel)));
    }

    template <int kVectorWidth>
    __device__ void storeResults(HalfVector<kVectorWidth> cells, int row, int channel,
                                 float (&accumulators)[kOutputsPerChannel][kVectorWidth]) const {
        if (channel >= layout.channelCount) return;
        if (inputProjections != nullptr) {
            layout.storeGates(inputProjections, row, channel, accumulators);
            if (row >= stateRowCount) return;
        }
        updateCells(accumulators, cells)
            .storeTo(addOffset(hidden, layout.getStateOffset(row, channel)));
        if (cell != nullptr) cells.storeTo(addOffset(cell, layout.getCellOffset(row, channel)));
        if (gates != nullptr) layout.storeGates(gates, row, channel, accumulators);
    }
};

/// The GEMM propagates the gate gradients of step t + 1 through both convolutions at once. Output 0
/// is the gradient of that step's input, and output 1 the recurrent gradient of the hidden state of
/// step t. The epilogue stores the former, and computes the gate gradients of step t from the
/// latter.
struct LstmBackwardEpilogue : EpilogueDefaults {
    static constexpr int kOutputsPerChannel = 2;

    StateLayout layout;
    const __half* nextInput;  ///< Not null only if the input is the output of a SELU.
    __half* dNextInput;
    __half* gates;  ///< The activations of step t, overwritten by their gradients.
    const __half* previousCell;
    const __half* dHidden;  ///< The gradient from the attention.
    const __half* dCellIn;
    __half* dCellOut;

    template <int kVectorWidth>
    struct Operands {
        HalfVector<kVectorWidth> input, previousCell, dHidden, dCell, activations[kGateCount];
    };

    template <int kVectorWidth>
    __device__ Operands<kVectorWidth> loadOperands(int row, int channel) const {
        channel = layout.clampChannel(channel);
        const Half2Offset stateOffset = layout.getStateOffset(row, channel);
        const Half2Offset cellOffset = layout.getCellOffset(row, channel);
        Operands<kVectorWidth> operands{loadState<kVectorWidth>(nextInput, stateOffset),
                                        loadState<kVectorWidth>(previousCell, cellOffset),
                                        loadState<kVectorWidth>(dHidden, stateOffset),
                                        loadState<kVectorWidth>(dCellIn, cellOffset)};
#pragma unroll
        for (int gate = 0; gate < kGateCount; ++gate) {
            operands.activations[gate] = loadState<kVectorWidth>(
                gates, layout.getFirstGateOffset(row, channel) + gate * layout.gateStride);
        }
        return operands;
    }

    template <int kVectorWidth>
    __device__ void storeResults(const Operands<kVectorWidth>& operands, int row, int channel,
                                 float (&accumulators)[kOutputsPerChannel][kVectorWidth]) const {
        if (channel >= layout.channelCount) return;
        if (nextInput != nullptr) {
#pragma unroll
            for (int i = 0; i < kVectorWidth; ++i)
                accumulators[0][i] *= computeSeluDerivative(operands.input[i]);
        }
        if (dNextInput != nullptr)
            storeAsHalves(addOffset(dNextInput, layout.getStateOffset(row, channel)),
                          accumulators[0]);
        if (gates == nullptr) return;

        float dGates[kGateCount][kVectorWidth];
        float dCell[kVectorWidth];
#pragma unroll
        for (int i = 0; i < kVectorWidth; ++i) {
            dCell[i] = operands.dCell[i];
            const Gates<float> activations{operands.activations[0][i], operands.activations[1][i],
                                           operands.activations[2][i], operands.activations[3][i]};
            setGates(
                dGates, i,
                backpropagateCell<FastMath>(activations, operands.previousCell[i],
                                            accumulators[1][i] + operands.dHidden[i], dCell[i]));
        }
        layout.storeGates(gates, row, channel, dGates);
        if (dCellOut != nullptr)
            storeAsHalves(addOffset(dCellOut, layout.getCellOffset(row, channel)), dCell);
    }
};

}  // namespace mscred::fused
