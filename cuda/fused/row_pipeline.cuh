#pragma once

#include "cuda/fused/gemm_plan.cuh"
#include "cuda/fused/ptx.cuh"

namespace mscred::fused {

/// The shared-memory addresses of a BlockConfig's regions. The constructor clears the row of zeros.
struct SharedMemoryLayout {
    __device__ SharedMemoryLayout(const BlockConfig& config, int stageBytes, int threadGroup)
        : weightsAddress(getDynamicSharedAddress()),
          buffersAddress(weightsAddress + config.slotCount * stageBytes +
                         threadGroup * config.bytesPerGroup),
          zeroRowAddress(weightsAddress + config.slotCount * stageBytes +
                         config.threadGroupCount * config.bytesPerGroup),
          barriersAddress(zeroRowAddress + kRowBytes),
          columnTable(
              getPointer(barriersAddress + roundUp(config.slotCount, 2) * sizeof(uint64_t))) {
        if (threadIdx.x < kRowBytes / 4)
            static_cast<uint32_t*>(getPointer(zeroRowAddress))[threadIdx.x] = 0;
    }

    __device__ void* getPointer(uint32_t address) const {
        return getDynamicSharedMemory() + (address - weightsAddress);
    }

    uint32_t weightsAddress;
    uint32_t buffersAddress;  ///< The first row buffer of this thread group.
    uint32_t zeroRowAddress;
    uint32_t barriersAddress;
    void* columnTable;
};

/// The tiles of one thread group. Tile i < tileCount starts at row firstRow + i * rowStride.
struct TileRange {
    int firstRow;
    int rowStride;
    int tileCount;
};

/// The ring of row buffers of one thread group. While one buffer is multiplied, the following
/// segments, including those of the next tile, are copied asynchronously into the others.
template <typename RowLoader>
class RowPipeline {
public:
    __device__ RowPipeline(RowLoader& rowLoader, const BlockConfig& config, int threadGroup,
                           uint32_t firstBuffer, TileRange tiles)
        : rowLoader_(rowLoader),
          config_(config),
          threadGroup_(threadGroup),
          firstBuffer_(firstBuffer),
          tiles_(tiles) {
        for (int bufferIndex = 1; bufferIndex < config.bufferCount; ++bufferIndex)
            fetchNextSegment();
    }

    /// Waits for the oldest pending copy and for the thread group, starts to refill the buffer that
    /// was last used, and returns the address of the buffer that has just been filled.
    __device__ uint32_t acquireNextBuffer() {
        static_assert(kMaxBufferCount == 4);
        if (config_.bufferCount == 2) {
            waitForCopyGroups<0>();
        } else if (config_.bufferCount == 3) {
            waitForCopyGroups<1>();
        } else {
            waitForCopyGroups<2>();
        }
        synchroniseThreadGroup(threadGroup_, config_.threadsPerGroup);
        fetchNextSegment();
        return getCurrentBuffer();
    }

private:
    __device__ uint32_t getCurrentBuffer() const {
        return firstBuffer_ + bufferIndex_ * config_.bufferBytes;
    }

    __device__ void fetchNextSegment() {
        if (tiles_.tileCount > 0)
            rowLoader_.fetchSegment(tiles_.firstRow, segmentIndex_, getCurrentBuffer());
        commitCopyGroup();
        if (++bufferIndex_ == config_.bufferCount) bufferIndex_ = 0;
        if (++segmentIndex_ < rowLoader_.getSegmentCount()) return;
        segmentIndex_ = 0;
        tiles_.firstRow += tiles_.rowStride;
        --tiles_.tileCount;
    }

    RowLoader& rowLoader_;
    const BlockConfig& config_;
    int threadGroup_;
    uint32_t firstBuffer_;
    TileRange tiles_;
    int segmentIndex_ = 0;
    int bufferIndex_ = 0;
};

}  // namespace mscred::fused
