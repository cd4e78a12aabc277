#include "core/cpu/parallel_executor.h"

#include <utility>
#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace mscred::cpu {
namespace {

/// Flushes denormals to zero for the lifetime of the object. Saturated gates and Adam's moments
/// decay to denormals, on which x86 arithmetic is many times slower.
class ScopedDenormalFlush {
#if defined(__x86_64__)
public:
    ScopedDenormalFlush() { _mm_setcsr(previousMxcsr_ | kFlushToZeroBit | kDenormalsAreZeroBit); }
    ~ScopedDenormalFlush() { _mm_setcsr(previousMxcsr_); }

private:
    static constexpr unsigned kFlushToZeroBit = 0x8000;
    static constexpr unsigned kDenormalsAreZeroBit = 0x40;
    unsigned previousMxcsr_ = _mm_getcsr();
#endif
};

}  // namespace

void StageTimer::switchStage(std::optional<Stage> stage) {
    const double nowSeconds = stopwatch_.getElapsedSeconds();
    if (currentStage_) times_[*currentStage_] += nowSeconds - lastSwitchSeconds_;
    lastSwitchSeconds_ = nowSeconds;
    currentStage_ = stage;
}

StageTimes StageTimer::collectStageTimes() {
    const double attentionSeconds =
        std::min(attentionSeconds_.exchange(0), times_[Stage::ConvLstm]);
    times_[Stage::ConvLstm] -= attentionSeconds;
    times_[Stage::Attention] += attentionSeconds;
    return std::exchange(times_, {});
}

void ParallelExecutor::dispatchTasks(int64_t taskCount, const ThreadPool::Task& task) const {
    const auto runCancellableTask = [&](int64_t index, int workerIndex) {
        throwIfCancelled();
        task(index, workerIndex);
    };
    if (workerGroup_ == nullptr) {
        for (int64_t index = 0; index < taskCount; ++index)
            runCancellableTask(index, callerWorkerIndex_);
        return;
    }
    const auto runTaskFlushingDenormals = [&](int64_t index, int workerIndex) {
        [[maybe_unused]] const ScopedDenormalFlush denormalGuard;
        runCancellableTask(index, workerIndex);
    };
    workerGroup_->runTasks(taskCount, runTaskFlushingDenormals, callerWorkerIndex_);
}

}  // namespace mscred::cpu
