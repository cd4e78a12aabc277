#include "cuda/runtime/stream_pool.h"

namespace mscred::cuda {

StreamPool::StreamPool() {
    for (int queueIndex = 0; queueIndex < kQueueCount; ++queueIndex) {
        ownedStreams_[queueIndex] = makeStream();
        streams_[queueIndex] = ownedStreams_[queueIndex].get();
    }
}

void StreamPool::waitForQueue(int queueIndex) {
    if (getStream(queueIndex) == getStream(currentQueue_)) return;
    // cudaStreamWaitEvent waits for the event's most recent record, so one event can be reused.
    checkCudaStatus(cudaEventRecord(dependencyEvent_.get(), getStream(queueIndex)));
    checkCudaStatus(cudaStreamWaitEvent(getStream(currentQueue_), dependencyEvent_.get()));
}

GraphExec StreamPool::captureGraph(const std::function<void()>& enqueueOperations,
                                   std::vector<StageMarker>* markers) {
    checkCudaStatus(cudaStreamBeginCapture(getStream(0), cudaStreamCaptureModeRelaxed));
    markers_ = markers;
    Graph graph;
    const auto endCapture = [&] {
        markers_ = nullptr;
        currentQueue_ = 0;
        cudaGraph_t capturedGraph = nullptr;
        const cudaError_t status = cudaStreamEndCapture(getStream(0), &capturedGraph);
        graph.reset(capturedGraph);
        return status;
    };
    try {
        enqueueOperations();
        if (markers != nullptr) recordStageMarker(Stage::Load);
    } catch (...) {
        endCapture();
        cudaGetLastError();
        throw;
    }
    checkCudaStatus(endCapture());

    cudaGraphExec_t executable = nullptr;
    checkCudaStatus(cudaGraphInstantiate(&executable, graph.get()));
    return GraphExec(executable);
}

void StreamPool::beginStage(Stage stage) {
    if (markers_ != nullptr && (markers_->empty() || markers_->back().stage != stage))
        recordStageMarker(stage);
}

void StreamPool::recordStageMarker(Stage stage) {
    markers_->push_back({stage, makeEvent(true)});
    checkCudaStatus(cudaEventRecordWithFlags(markers_->back().event.get(), getStream(0),
                                             cudaEventRecordExternal));
}

}  // namespace mscred::cuda
