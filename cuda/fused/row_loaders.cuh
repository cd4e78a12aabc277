#pragma once

#include "cuda/fused/gemm_plan.cuh"
#include "cuda/fused/planar_matrix.cuh"
#include "cuda/fused/tensor_core.cuh"

// Two loaders that supply a tile's rows of the im2col matrix to the tensor cores, without storing
// that matrix in global memory. The k dimension of a tile is divided into getSegmentCount()
// segments. Each segment fills one row buffer, which provides the operands of getStagesPerSegment()
// stages.

namespace mscred::fused {

struct RowLoaderArguments {
    Im2colLayout im2col;
    PlanarMatrix sources[2];
    BlockConfig config;
    int channelBlockCount;
    int stagesPerChannelBlock;
    /// For HaloRowLoader: the offset of each tap in buffer rows, and its mask.
    Im2colIndex taps[kMaxHaloTapCount];
};

/// A thread's index in its group, and the row and half of a 16 x 16 fragment that it addresses.
struct ThreadCoordinates {
    uint32_t threadIndex;

    __device__ uint32_t getFragmentRow() const { return threadIndex / 32 * 16 + threadIndex % 16; }
    __device__ uint32_t getFragmentHalf() const { return threadIndex / 16 % 2; }
};

/// The loader for stride 1, where every tap reads the same pixels at a constant offset. The pixels
/// are fetched once, with a halo. Each lane passes ldmatrix the address of the pixel that its tap
/// reads, or that of the row of zeros if the tap lies outside the map.
template <int kChunksPerBlock>
class HaloRowLoader {
public:
    /// Writes `columnTable`, which may be read after the next __syncthreads().
    __device__ HaloRowLoader(const RowLoaderArguments& arguments, ThreadCoordinates coordinates,
                             uint32_t zeroRowAddress, void* columnTable)
        : arguments_(arguments),
          coordinates_(coordinates),
          zeroRowAddress_(zeroRowAddress),
          columnTable_(static_cast<HaloColumn*>(columnTable)) {
        const Im2colLayout& im2col = arguments.im2col;
        for (int chunk = threadIdx.x; chunk < getSegmentCount() * kChunksPerBlock;
             chunk += blockDim.x) {
            const bool isSecondSource = chunk >= im2col.chunksPerPixel;
            const PlanarMatrix& source = arguments.sources[isSecondSource ? 1 : 0];
            const uint32_t pixelCount =
                chunk < im2col.sourceCount * im2col.chunksPerPixel ? im2col.rowCount : 0;
            columnTable_[chunk] = {
                source.getAddress(
                    0, (isSecondSource ? chunk - im2col.chunksPerPixel : chunk) * kChunkSize),
                source.pitch, pixelCount};
        }
    }

    __device__ int getSegmentCount() const { return arguments_.channelBlockCount; }
    __device__ int getStagesPerSegment() const { return arguments_.stagesPerChannelBlock; }

    __device__ void fetchSegment(int firstRow, int channelBlock, uint32_t buffer) const {
        const Im2colLayout& im2col = arguments_.im2col;
        const BlockConfig& config = arguments_.config;
        const int threadChunk = coordinates_.threadIndex % kChunksPerBlock;
        const HaloColumn column = columnTable_[channelBlock * kChunksPerBlock + threadChunk];
        const int rowsPerIteration = config.threadsPerGroup / kChunksPerBlock;
        const int threadRow = coordinates_.threadIndex / kChunksPerBlock;

        uint32_t firstPixel = firstRow + im2col.y.offset * im2col.x.sourceSize + im2col.x.offset;
        buffer += getSwizzledOffset<kChunksPerBlock>(threadRow, threadChunk);
#pragma unroll 1
        for (int span = 0; span < config.spanCount; ++span) {
            int row = threadRow;
            uint32_t destination = buffer;
            const auto copyRow = [&] {
                copyChunkAsync<false>(destination,
                                      addOffset(column.data, (firstPixel + row) * column.pitch),
                                      firstPixel + row < column.pixelCount);
                row += rowsPerIteration;
                destination += rowsPerIteration * kChunksPerBlock * 16;
            };
#pragma unroll
            for (int i = 0; i < kChunksPerBlock / 2; ++i) copyRow();  // The tile without its halo.
#pragma unroll 1
            while (row < config.spanRowCount) copyRow();
            firstPixel += im2col.x.sourceSize;
            buffer += config.linePitch * kChunksPerBlock * 16;
        }
    }

    __device__ void beginTile(int firstRow) {
        invalidTapMask_ =
            ~arguments_.im2col.getRowIndex(firstRow + coordinates_.getFragmentRow()).mask;
    }

    /// Returns the shared-memory address of this lane's 16 bytes of fragment `mmaStep` of `stage`.
    __device__ uint32_t getFragmentAddress(uint32_t buffer, int stage, int mmaStep) const {
        constexpr int kMmaStepsPerTap = kChunksPerBlock / 2;
        const Im2colIndex tap =
            arguments_
                .taps[stage * (kChunksPerStage / kChunksPerBlock) + mmaStep / kMmaStepsPerTap];
        const uint32_t offset = getSwizzledOffset<kChunksPerBlock>(
            coordinates_.getFragmentRow() + tap.offset, coordinates_.getFragmentHalf());
        const bool isInBounds = (tap.mask & invalidTapMask_) == 0;
        return (isInBounds ? buffer + offset : zeroRowAddress_ | offset % kRowBytes) ^
               (32 * (mmaStep % kMmaStepsPerTap));
    }

private:
    const RowLoaderArguments& arguments_;
    ThreadCoordinates coordinates_;
    uint32_t zeroRowAddress_;
    HaloColumn* columnTable_;
    uint32_t invalidTapMask_ = 0;
};

/// The loader for all other convolutions, which gathers each stage of the im2col matrix. The L1
/// cache serves the pixels that several taps read.
class GatherRowLoader {
public:
    /// Writes `columnTable`, which may be read after the next __syncthreads().
    __device__ GatherRowLoader(const RowLoaderArguments& arguments, ThreadCoordinates coordinates,
                               uint32_t /*zeroRowAddress*/, void* columnTable)
        : arguments_(arguments),
          coordinates_(coordinates),
          columnTable_(static_cast<Im2colIndex*>(columnTable)) {
        for (int i = threadIdx.x; i < getSegmentCount() * kChunksPerStage; i += blockDim.x) {
            columnTable_[i] = arguments.im2col.getColumnIndex(i);
        }
    }

    __device__ int getSegmentCount() const {
        return arguments_.channelBlockCount * arguments_.stagesPerChannelBlock;
    }
    __device__ int getStagesPerSegment() const { return 1; }

    __device__ void fetchSegment(int firstRow, int stage, uint32_t buffer) {
        const int rowsPerIteration = arguments_.config.threadsPerGroup / kChunksPerStage;
        const int threadRow = coordinates_.threadIndex / kChunksPerStage;
        const int threadChunk = coordinates_.threadIndex % kChunksPerStage;
        if (stage == 0) {
            // Eight lanes copy the same rows, so each computes one row index and broadcasts it.
            const Im2colIndex index = arguments_.im2col.getRowIndex(
                firstRow + threadRow + threadChunk % kRowsPerThread * rowsPerIteration);
#pragma unroll
            for (int i = 0; i < kRowsPerThread; ++i) {
                rowIndices_[i] = {__shfl_sync(~0U, index.offset, i, kChunksPerStage),
                                  __shfl_sync(~0U, index.mask, i, kChunksPerStage)};
            }
        }
        const Im2colIndex column = columnTable_[stage * kChunksPerStage + threadChunk];
        const uint4* source =
            reinterpret_cast<const uint4*>(arguments_.sources[0].data) + column.offset;
#pragma unroll
        for (int i = 0; i < kRowsPerThread; ++i) {
            copyChunkAsync<true>(buffer + getSwizzledOffset(threadRow, threadChunk) +
                                     i * rowsPerIteration * kRowBytes,
                                 source + rowIndices_[i].offset,
                                 (column.mask & ~rowIndices_[i].mask) == 0);
        }
    }

    __device__ void beginTile(int /*firstRow*/) {}

    __device__ uint32_t getFragmentAddress(uint32_t buffer, int /*stage*/, int mmaStep) const {
        return (buffer +
                getSwizzledOffset(coordinates_.getFragmentRow(), coordinates_.getFragmentHalf())) ^
               (32 * mmaStep);
    }

private:
    static constexpr int kRowsPerThread =
        kWarpGroupRowCount * kChunksPerStage / kWarpGroupThreadCount;

    const RowLoaderArguments& arguments_;
    ThreadCoordinates coordinates_;
    Im2colIndex* columnTable_;
    Im2colIndex rowIndices_[kRowsPerThread];
};

}  // namespace mscred::fused
