#pragma once

#include <cmath>

#include "cuda/runtime/stream_pool.h"

namespace mscred::cuda {

class CudaCommandGraph;

/// Accumulates the time that a backend's command graphs spend in each stage.
struct StageProfiler {
    bool isEnabled = true;
    StageTimes stageTimes;
    std::vector<CudaCommandGraph*> graphs;
};

/// A CommandGraph implemented as two CUDA graphs. Timing events between stages would halve the
/// speed of a short launch and prevent queues from overlapping, so most launches replay a
/// concurrent graph without them. Periodically a serial graph with timing events is launched
/// instead. The fraction of its time in each stage is then used to apportion the time of the
/// concurrent launches.
class CudaCommandGraph final : public CommandGraph {
public:
    CudaCommandGraph(StreamPool& streamPool, StageProfiler& profiler,
                     std::function<void()> enqueueOperations);
    ~CudaCommandGraph() override;
    CudaCommandGraph(const CudaCommandGraph&) = delete;
    CudaCommandGraph& operator=(const CudaCommandGraph&) = delete;

    void launchAsync() override;
    void waitForCompletion() override;
    /// Waits for the most recent launch to complete, and adds its duration to the profiler.
    void collectTiming();

private:
    enum class LaunchMode { None, Profiled, Timed, Untimed };

    LaunchMode selectLaunchMode() const;
    double measureStageFractions();

    StreamPool& streamPool_;
    StageProfiler& profiler_;
    std::function<void()> enqueueOperations_;
    std::vector<StageMarker> markers_;
    GraphExec profiledGraph_, concurrentGraph_;
    Event startEvent_ = makeEvent(true), endEvent_ = makeEvent(true),
          completionEvent_ = makeEvent(false);

    bool isRunning_ = false;
    LaunchMode uncollectedMode_ = LaunchMode::None;
    int64_t concurrentLaunchCount_ = 0;
    StageTimes stageFractions_;
    double minLaunchSeconds_ = INFINITY;  // The minimum over the concurrent launches.
    double secondsUntilProfiling_ = 0;
};

}  // namespace mscred::cuda
