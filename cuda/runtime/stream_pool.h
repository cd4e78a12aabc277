#pragma once

#include <array>
#include <vector>

#include "core/compute/backend.h"
#include "cuda/runtime/device.h"

namespace mscred::cuda {

/// A timing event at the start of `stage`. The last marker of a list only ends the preceding stage.
struct StageMarker {
    Stage stage;
    Event event;
};

/// The CUDA streams that implement a backend's execution queues, one stream for each queue.
class StreamPool {
public:
    StreamPool();

    int getCurrentQueue() const { return currentQueue_; }
    cudaStream_t getStream(int queueIndex) const {
        return streams_[markers_ != nullptr ? 0 : queueIndex];
    }
    void replaceFirstStream(cudaStream_t stream) { streams_[0] = stream; }
    void selectQueue(int queueIndex) { currentQueue_ = queueIndex; }
    void waitForQueue(int queueIndex);

    /// Captures the operations that `enqueueOperations` submits as a CUDA graph. If `markers` is
    /// not null, all queues use stream 0, so that stages run serially, and each stage appends a
    /// marker.
    GraphExec captureGraph(const std::function<void()>& enqueueOperations,
                           std::vector<StageMarker>* markers);
    void beginStage(Stage stage);

private:
    void recordStageMarker(Stage stage);

    std::array<Stream, kQueueCount> ownedStreams_;
    std::array<cudaStream_t, kQueueCount> streams_{};
    Event dependencyEvent_ = makeEvent(false);
    int currentQueue_ = 0;
    std::vector<StageMarker>* markers_ = nullptr;
};

}  // namespace mscred::cuda
