#include "cuda/runtime/cuda_command_graph.h"

#include <algorithm>
#include <utility>

#include "core/base/errors.h"

namespace mscred::cuda {
namespace {

/// The seconds of concurrent launches for each second of profiled launches (0.5% profiling).
constexpr double kConcurrentToProfiledTimeRatio = 200;
/// Even two timing events slow down a launch shorter than this, so only a sample of them is timed.
constexpr double kShortLaunchSeconds = 1e-3;
constexpr int kShortLaunchesPerSample = 32;
constexpr int kWarmUpLaunchCount = 2;

}  // namespace

CudaCommandGraph::CudaCommandGraph(StreamPool& streamPool, StageProfiler& profiler,
                                   std::function<void()> enqueueOperations)
    : streamPool_(streamPool),
      profiler_(profiler),
      enqueueOperations_(std::move(enqueueOperations)) {
    profiler_.graphs.push_back(this);
}

CudaCommandGraph::~CudaCommandGraph() {
    try {
        collectTiming();
    } catch (const BackendError&) {  // NOLINT(bugprone-empty-catch)
        // A destructor must not throw. The backend's next call reports the same device error.
    }
    std::erase(profiler_.graphs, this);
}

CudaCommandGraph::LaunchMode CudaCommandGraph::selectLaunchMode() const {
    if (!profiler_.isEnabled) return LaunchMode::Untimed;
    if (secondsUntilProfiling_ <= 0) return LaunchMode::Profiled;
    const bool isSampled = concurrentLaunchCount_ < kWarmUpLaunchCount ||
                           concurrentLaunchCount_ % kShortLaunchesPerSample == 0;
    return isSampled || minLaunchSeconds_ > kShortLaunchSeconds ? LaunchMode::Timed
                                                                : LaunchMode::Untimed;
}

void CudaCommandGraph::launchAsync() {
    collectTiming();
    const LaunchMode mode = selectLaunchMode();
    GraphExec& graph = mode == LaunchMode::Profiled ? profiledGraph_ : concurrentGraph_;
    if (!graph)
        graph = streamPool_.captureGraph(enqueueOperations_,
                                         mode == LaunchMode::Profiled ? &markers_ : nullptr);

    cudaStream_t stream = streamPool_.getStream(0);
    if (mode == LaunchMode::Timed) checkCudaStatus(cudaEventRecord(startEvent_.get(), stream));
    checkCudaStatus(cudaGraphLaunch(graph.get(), stream));
    checkCudaStatus(
        cudaEventRecord((mode == LaunchMode::Timed ? endEvent_ : completionEvent_).get(), stream));
    uncollectedMode_ = mode;
    isRunning_ = true;
}

void CudaCommandGraph::waitForCompletion() {
    if (!std::exchange(isRunning_, false)) return;
    checkCudaStatus(cudaEventSynchronize(
        (uncollectedMode_ == LaunchMode::Timed ? endEvent_ : completionEvent_).get()));
}

void CudaCommandGraph::collectTiming() {
    waitForCompletion();
    const LaunchMode mode = std::exchange(uncollectedMode_, LaunchMode::None);
    if (mode == LaunchMode::None || !profiler_.isEnabled) return;
    if (mode == LaunchMode::Profiled) {
        const double seconds = measureStageFractions();
        secondsUntilProfiling_ = kConcurrentToProfiledTimeRatio * seconds;
        profiler_.stageTimes += stageFractions_ * seconds;
        return;
    }
    const double seconds = mode == LaunchMode::Timed ? measureElapsedSeconds(startEvent_, endEvent_)
                                                     : minLaunchSeconds_;
    minLaunchSeconds_ = std::min(minLaunchSeconds_, seconds);
    secondsUntilProfiling_ -= seconds;
    ++concurrentLaunchCount_;
    profiler_.stageTimes += stageFractions_ * seconds;
}

double CudaCommandGraph::measureStageFractions() {
    StageTimes measuredTimes;
    for (size_t i = 1; i < markers_.size(); ++i)
        measuredTimes[markers_[i - 1].stage] +=
            measureElapsedSeconds(markers_[i - 1].event, markers_[i].event);
    if (measuredTimes.getTotalSeconds() > 0)
        stageFractions_ = measuredTimes * (1 / measuredTimes.getTotalSeconds());
    return measuredTimes.getTotalSeconds();
}

}  // namespace mscred::cuda
