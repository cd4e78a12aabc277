#include "core/network/frame_batcher.h"

#include <algorithm>
#include <numeric>

namespace mscred {

FrameBatcher::FrameBatcher(const ModelShape& shape, std::span<const int32_t> windowEndRows)
    : sequenceLength_(shape.network.sequenceLength),
      frameStride_(shape.frameStride),
      windowEndRows_(windowEndRows) {}

// Sorts the next chunk of windows by phase (end row modulo frameStride_) with a counting sort.
// Sorting one chunk at a time lets the device start before the whole request is sorted.
void FrameBatcher::sortNextChunk() {
    constexpr size_t kWindowsPerPhase = 4096;
    const size_t chunkEnd =
        std::min(nextPosition_ + kWindowsPerPhase * frameStride_, windowEndRows_.size());
    std::vector<size_t> phaseOffsets(frameStride_ + 1);
    for (size_t requestIndex = nextPosition_; requestIndex < chunkEnd; ++requestIndex)
        ++phaseOffsets[windowEndRows_[requestIndex] % frameStride_ + 1];
    std::partial_sum(phaseOffsets.begin(), phaseOffsets.end(), phaseOffsets.begin());
    chunkStart_ = nextPosition_;
    sortedIndices_.resize(chunkEnd - nextPosition_);
    for (size_t requestIndex = nextPosition_; requestIndex < chunkEnd; ++requestIndex)
        sortedIndices_[phaseOffsets[windowEndRows_[requestIndex] % frameStride_]++] = requestIndex;
}

std::vector<FrameBatcher::Entry> FrameBatcher::fillNextBatch(std::span<int32_t> frameEndRows) {
    std::vector<Entry> entries;
    entries.reserve(std::min(frameEndRows.size(), windowEndRows_.size() - nextPosition_));
    int frameCount = 0;
    for (; !isExhausted(); ++nextPosition_) {
        if (nextPosition_ == chunkStart_ + sortedIndices_.size()) sortNextChunk();
        const size_t requestIndex = sortedIndices_[nextPosition_ - chunkStart_];
        const int32_t windowEndRow = windowEndRows_[requestIndex];
        const int rowDistance = frameCount > 0 ? windowEndRow - frameEndRows[frameCount - 1] : -1;
        const bool continuesRun = rowDistance >= 0 && rowDistance % frameStride_ == 0;
        const int newFrameCount =
            continuesRun ? std::min(rowDistance / frameStride_, sequenceLength_) : sequenceLength_;
        if (frameCount + newFrameCount > std::ssize(frameEndRows)) break;
        for (int lag = newFrameCount - 1; lag >= 0; --lag)
            frameEndRows[frameCount++] = windowEndRow - lag * frameStride_;
        entries.push_back({requestIndex, frameCount - sequenceLength_});
    }
    std::fill(frameEndRows.begin() + frameCount, frameEndRows.end(), frameEndRows[frameCount - 1]);
    return entries;
}

}  // namespace mscred
