// The forward and backward updates of the LSTM cell.

template <typename Access>
HWY_INLINE Gates<FloatVector> readGates(const Access& access, const float* gates, ptrdiff_t pixel) {
    constexpr int kBlockChannelCount = Access::kChannelCount;
    constexpr int kPitch = kGateCount * kBlockChannelCount;
    const float* address = gates + pixel * kPitch;
    return {access.readVector(address, kPitch),
            access.readVector(address + kBlockChannelCount, kPitch),
            access.readVector(address + 2 * kBlockChannelCount, kPitch),
            access.readVector(address + 3 * kBlockChannelCount, kPitch)};
}

template <typename Access>
HWY_INLINE void writeGates(const Access& access, const Gates<FloatVector>& values, float* gates,
                           ptrdiff_t pixel) {
    constexpr int kBlockChannelCount = Access::kChannelCount;
    constexpr int kPitch = kGateCount * kBlockChannelCount;
    float* address = gates + pixel * kPitch;
    access.writeVector(values.input, address, kPitch);
    access.writeVector(values.candidate, address + kBlockChannelCount, kPitch);
    access.writeVector(values.forget, address + 2 * kBlockChannelCount, kPitch);
    access.writeVector(values.output, address + 3 * kBlockChannelCount, kPitch);
}

template <typename Access>
HWY_INLINE FloatVector readPreviousCell(const Access& access, const CellBlock& block,
                                        ptrdiff_t offset) {
    return block.previousCell ? access.readVector(block.previousCell + offset, block.pitch)
                              : VectorMath::splat(0.0F);
}

template <typename Access>
HWY_FLATTEN void updateCellsWithAccess(CellBlock block, const float* preactivations, float* gates,
                                       float* cell, float* hidden) {
    for (int pixel = 0; pixel < block.pixelCount; pixel += Access::kRowCount) {
        const Access access = Access().limitToRows(block.pixelCount - pixel);
        const ptrdiff_t offset = pixel * block.pitch;
        const Gates<FloatVector> activatedGates =
            activateGates<VectorMath>(readGates(access, preactivations, pixel));
        const FloatVector state =
            computeCellState(activatedGates, readPreviousCell(access, block, offset));
        if (gates) writeGates(access, activatedGates, gates, pixel);
        access.writeVector(state, cell + offset, block.pitch);
        access.writeVector(computeHiddenState<VectorMath>(activatedGates, state), hidden + offset,
                           block.pitch);
    }
}

template <typename Access>
HWY_FLATTEN void backpropagateCellsWithAccess(CellBlock block, const float* gates,
                                              const float* dHidden, float* dCell,
                                              float* dPreactivations) {
    for (int pixel = 0; pixel < block.pixelCount; pixel += Access::kRowCount) {
        const Access access = Access().limitToRows(block.pixelCount - pixel);
        const ptrdiff_t offset = pixel * block.pitch;
        FloatVector dState = access.readVector(dCell + offset, block.pitch);
        const Gates<FloatVector> gradient = backpropagateCell<VectorMath>(
            readGates(access, gates, pixel), readPreviousCell(access, block, offset),
            access.readVector(dHidden + offset, block.pitch), dState);
        writeGates(access, gradient, dPreactivations, pixel);
        access.writeVector(dState, dCell + offset, block.pitch);
    }
}

void updateCells(const CellBlock& block, const float* preactivations, float* gates, float* cell,
                 float* hidden) {
    if (block.channelCount < kLaneCount)
        return updateCellsWithAccess<RowPairAccess>(block, preactivations, gates, cell, hidden);
    updateCellsWithAccess<FullVectorAccess>(block, preactivations, gates, cell, hidden);
}

void backpropagateCells(const CellBlock& block, const float* gates, const float* dHidden,
                        float* dCell, float* dPreactivations) {
    if (block.channelCount < kLaneCount)
        return backpropagateCellsWithAccess<RowPairAccess>(block, gates, dHidden, dCell,
                                                           dPreactivations);
    backpropagateCellsWithAccess<FullVectorAccess>(block, gates, dHidden, dCell, dPreactivations);
}
