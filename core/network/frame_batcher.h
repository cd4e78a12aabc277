#pragma once

#include <vector>

#include "core/network/device_series.h"

namespace mscred {

/// Arranges windows into batches of frames. Windows whose end rows are frameStride apart form a
/// run, in which each window shares all but one frame with its predecessor.
class FrameBatcher {
public:
    struct Entry {
        size_t requestIndex;  ///< The index in `windowEndRows`.
        /// The window's index in the batch. A slot whose frames span two runs has no entry.
        int batchSlot;
    };

    /// `windowEndRows` must be in ascending order and must outlive this object.
    FrameBatcher(const ModelShape& shape, std::span<const int32_t> windowEndRows);

    bool isExhausted() const { return nextPosition_ == windowEndRows_.size(); }
    /// Writes the end row of each frame of the next batch to `frameEndRows`, and returns the
    /// requested windows that the batch contains.
    std::vector<Entry> fillNextBatch(std::span<int32_t> frameEndRows);

private:
    void sortNextChunk();

    int sequenceLength_;
    int frameStride_;
    std::span<const int32_t> windowEndRows_;
    /// The request indices of the current chunk, sorted by phase (end row modulo frameStride).
    std::vector<uint32_t> sortedIndices_;
    size_t chunkStart_ = 0;
    size_t nextPosition_ = 0;
};

}  // namespace mscred
