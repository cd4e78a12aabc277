#pragma once

#include "core/compute/conv_geometry.h"
#include "cuda/fused/tiling.h"

namespace mscred::fused {

/// Divides a non-negative integer below 2^31 by a fixed divisor, with a multiplication and a shift.
struct FastDivisor {
    explicit FastDivisor(int divisor = 1);

    MSCRED_HOST_DEVICE int divide(int dividend) const {
        const auto unsignedDividend = static_cast<uint32_t>(dividend);
        return static_cast<int>(
            (static_cast<uint32_t>(uint64_t{unsignedDividend} * multiplier >> 32) +
             unsignedDividend) >>
            shift);
    }

    int value;
    uint32_t multiplier;
    int shift;
};

/// One spatial axis. Tap t of grid position p reads source coordinate p * stride + offset + t.
struct Im2colAxis {
    FastDivisor gridSize;
    int sourceSize = 0;
    int offset = 0;
    int tapCount = 0;
    /// Tap t is multiplied by kernel element firstKernelTap + t * Im2colLayout::kernelStep.
    int firstKernelTap = 0;

    /// Returns a mask whose bit t is set if coordinate `start` + t lies within the source.
    MSCRED_HOST_DEVICE uint32_t getValidTapMask(int start) const {
        const int firstTap = start < 0 ? -start : 0;
        const int endTap = sourceSize - start < tapCount ? sourceSize - start : tapCount;
        return firstTap < endTap ? (1U << endTap) - (1U << firstTap) : 0U;
    }
};

struct GridPosition {
    int image, y, x;
};

/// The source tensor, tap and channel chunk that one column chunk of the im2col matrix reads.
struct ChunkCoordinates {
    int sourceIndex;  ///< A value of Im2colLayout::sourceCount or more denotes padding.
    int tapY, tapX;
    int chunk;  ///< The index of the chunk within its pixel.
};

/// The contribution of one row or one column to an address. Element (row, column) of the im2col
/// matrix is the chunk at row.offset + column.offset if (column.mask & ~row.mask) == 0, and zero
/// otherwise.
struct alignas(8) Im2colIndex {
    int offset;
    uint32_t mask;

    static constexpr int kMaxTapsPerAxis = 15;
    static constexpr uint32_t kSecondSourceBit = 1U << 30;
    static constexpr uint32_t kPaddingBit = 1U << 31;

    MSCRED_HOST_DEVICE static uint32_t getTapMask(int y, int x) {
        return 1U << y | 1U << (kMaxTapsPerAxis + x);
    }
};

/// Describes an im2col matrix by index arithmetic. It has a row for each grid position of each
/// image. Its columns enumerate the taps and channels of one or two source tensors of the same
/// shape.
struct Im2colLayout {
    Im2colAxis y, x;
    int stride = 1;
    int kernelStep = 1;
    int chunksPerPixel = 0;
    int pitch = 0;  ///< The distance between consecutive pixels, in chunks.
    int sourceCount = 1;
    /// The columns are ordered [channel block, tap, chunk], so that a pixel is fetched once for all
    /// its taps. The chunks of both sources are concatenated before they are divided into channel
    /// blocks.
    int chunksPerChannelBlock = 0;
    int rowCount = 0;

    /// Returns the layout of a convolution, whose grid is convOutput and whose source is convInput.
    static Im2colLayout makeForward(const ConvGeometry& geometry, int imageCount,
                                    int sourceCount = 1);
    /// Returns the layout of a transposed convolution, as a stride-1 convolution over convOutput
    /// that computes stride x stride pixels of convInput at each grid position. This sub-pixel form
    /// avoids multiplying by inserted zeros.
    static Im2colLayout makeTransposed(const ConvGeometry& geometry, int imageCount);
    /// Returns a copy without the taps that read only padding, such as 3 of 4 on a 1 x 1 map.
    Im2colLayout removePaddingTaps() const;

    MSCRED_HOST_DEVICE int getTapCount() const { return y.tapCount * x.tapCount; }
    MSCRED_HOST_DEVICE int getChannelBlockCount() const {
        return ceilDiv(sourceCount * chunksPerPixel, chunksPerChannelBlock);
    }
    MSCRED_HOST_DEVICE int getStagesPerChannelBlock() const {
        return ceilDiv(getTapCount() * chunksPerChannelBlock, kChunksPerStage);
    }
    MSCRED_HOST_DEVICE int getStageCount() const {
        return getChannelBlockCount() * getStagesPerChannelBlock();
    }

    MSCRED_HOST_DEVICE GridPosition getGridPosition(int row) const {
        const int globalY = x.gridSize.divide(row);
        const int image = y.gridSize.divide(globalY);
        return {image, globalY - image * y.gridSize.value, row - globalY * x.gridSize.value};
    }

    MSCRED_HOST_DEVICE ChunkCoordinates getChunkCoordinates(int column) const {
        const int columnsPerChannelBlock = getStagesPerChannelBlock() * kChunksPerStage;
        const int tap = column % columnsPerChannelBlock / chunksPerChannelBlock;
        const int chunk = column / columnsPerChannelBlock * chunksPerChannelBlock +
                          column % columnsPerChannelBlock % chunksPerChannelBlock;
        return {tap < getTapCount() ? chunk / chunksPerPixel : sourceCount, tap / x.tapCount,
                tap % x.tapCount, chunk % chunksPerPixel};
    }

    MSCRED_HOST_DEVICE Im2colIndex getColumnIndex(int column) const {
        const ChunkCoordinates coordinates = getChunkCoordinates(column);
        if (coordinates.sourceIndex >= sourceCount) return {0, Im2colIndex::kPaddingBit};
        return {(coordinates.tapY * x.sourceSize + coordinates.tapX) * pitch + coordinates.chunk,
                Im2colIndex::getTapMask(coordinates.tapY, coordinates.tapX) |
                    (coordinates.sourceIndex > 0 ? Im2colIndex::kSecondSourceBit : 0U)};
    }

    MSCRED_HOST_DEVICE Im2colIndex getRowIndex(int row) const {
        if (row >= rowCount) return {0, 0};
        const GridPosition position = getGridPosition(row);
        const int top = position.y * stride + y.offset;
        const int left = position.x * stride + x.offset;
        return {((position.image * y.sourceSize + top) * x.sourceSize + left) * pitch,
                y.getValidTapMask(top) | x.getValidTapMask(left) << Im2colIndex::kMaxTapsPerAxis |
                    Im2colIndex::kSecondSourceBit};
    }
};

}  // namespace mscred::fused
