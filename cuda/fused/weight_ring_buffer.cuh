#pragma once

#include "cuda/fused/ptx.cuh"

namespace mscred::fused {

/// Streams a block's weights through a ring of shared-memory slots, one stage to a slot, with one
/// pass over all stages for each row tile. If every stage has a slot, the weights are loaded only
/// once. The warp groups then need no synchronisation, so one can multiply while another loads or
/// stores.
template <int kStageBytes>
class WeightRingBuffer {
public:
    __device__ WeightRingBuffer(const uint4* weights, int stageCount, int passCount,
                                uint32_t firstSlot, int slotCount, uint32_t firstBarrier)
        : weights_(weights),
          stageCount_(stageCount),
          slotCount_(slotCount),
          remainingStageCount_(stageCount * passCount),
          firstSlot_(firstSlot),
          firstBarrier_(firstBarrier),
          warpIndex_(makeWarpUniform(threadIdx.x / 32)) {
        if (threadIdx.x < slotCount) initialiseCopyBarrier(getBarrierAddress(threadIdx.x));
    }

    /// Starts a copy into every slot. A __syncthreads() must separate this call from construction.
    __device__ void fetchInitialStages() {
        for (int slot = 0; slot < slotCount_; ++slot) fetchNextStage(slot);
    }

    /// Must be called before the first stage is multiplied.
    __device__ void waitForInitialStages() const {
        for (int slot = 0; slot < (isStreaming() ? 1 : slotCount_); ++slot)
            waitForBarrier(getBarrierAddress(slot), 0);
    }

    __device__ uint32_t getCurrentSlotAddress() const {
        return firstSlot_ + currentSlot_ * kStageBytes;
    }

    /// Refills the slot of the previous stage, and moves getCurrentSlotAddress() to the next stage.
    /// Call it during each stage, once the product of the previous stage has finished reading its
    /// slot.
    __device__ void advanceStage() {
        const int usedSlot = currentSlot_;
        if (++currentSlot_ == slotCount_) currentSlot_ = 0;
        if (!isStreaming()) return;
        if (previousSlot_ >= 0 && remainingStageCount_ >= slotCount_) {
            __syncthreads();
            fetchNextStage(previousSlot_);
        }
        previousSlot_ = usedSlot;
        if (currentSlot_ == 0) parity_ ^= 1;
        if (--remainingStageCount_ > 0) waitForBarrier(getBarrierAddress(currentSlot_), parity_);
    }

private:
    __device__ bool isStreaming() const { return slotCount_ < stageCount_; }
    __device__ uint32_t getBarrierAddress(int slot) const {
        return firstBarrier_ + slot * sizeof(uint64_t);
    }

    __device__ void fetchNextStage(int slot) {
        copyBulkAsync(firstSlot_ + slot * kStageBytes, weights_ + nextStage_ * (kStageBytes / 16),
                      kStageBytes, getBarrierAddress(slot), warpIndex_);
        if (++nextStage_ == stageCount_) nextStage_ = 0;
    }

    const uint4* weights_;
    int stageCount_;
    int slotCount_;
    int remainingStageCount_;  // Includes the current stage.
    uint32_t firstSlot_;
    uint32_t firstBarrier_;
    int warpIndex_;
    int nextStage_ = 0;
    int currentSlot_ = 0;
    int previousSlot_ = -1;
    uint32_t parity_ = 0;
};

}  // namespace mscred::fused
