#include "core/base/thread_pool.h"

#include <sched.h>

#include <utility>

#include "core/base/stage_times.h"
#include "core/base/thread_limit.h"

namespace mscred {
namespace {

/// Issues the spin-wait hint, which frees execution resources for the core's other hardware thread.
void pauseCpu() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
}

}  // namespace

int getUsableCoreCount() {
    cpu_set_t affinityMask;
    return sched_getaffinity(0, sizeof affinityMask, &affinityMask) == 0 ? CPU_COUNT(&affinityMask)
                                                                         : 1;
}

void Notifier::notifyAll() {
    ++generation_;
    generation_.notify_all();
}

// Consecutive layers start within microseconds of each other, whereas waking a blocked thread takes
// about 100 us. The wait therefore spins first, then yields, and blocks only after
// kYieldTimeoutSeconds.
void Notifier::waitForNotification(uint32_t observedGeneration) const {
    constexpr double kSpinTimeoutSeconds = 100e-6;
    constexpr double kYieldTimeoutSeconds = 2e-3;
    if (spinUntilNotified(observedGeneration, kSpinTimeoutSeconds)) return;
    for (const Stopwatch stopwatch;
         generation_ == observedGeneration && stopwatch.getElapsedSeconds() < kYieldTimeoutSeconds;)
        std::this_thread::yield();
    generation_.wait(observedGeneration);
}

bool Notifier::spinUntilNotified(uint32_t observedGeneration, double timeoutSeconds) const {
    constexpr int kSpinsPerClockRead = 64;
    const Stopwatch stopwatch;
    for (int spinCount = 1; generation_ == observedGeneration; ++spinCount) {
        pauseCpu();
        if (spinCount % kSpinsPerClockRead == 0 && stopwatch.getElapsedSeconds() > timeoutSeconds)
            return false;
    }
    return true;
}

void WorkerGroup::runTasks(int64_t taskCount, const Task& task, int callerWorkerIndex) {
    if (taskCount <= 1 || partitions_.size() == 1) {
        for (int64_t index = 0; index < taskCount; ++index) task(index, callerWorkerIndex);
        return;
    }
    const int partitionCount = getWorkerCount();
    const uint32_t completionGeneration = completionNotifier_.getGeneration();
    task_ = &task;
    partitionCount_.store(partitionCount, std::memory_order_relaxed);
    unfinishedTaskCount_.store(taskCount, std::memory_order_relaxed);
    const auto getStartIndex = [&](int partitionIndex) {
        return (taskCount * partitionIndex + partitionCount - 1) / partitionCount;
    };
    for (int partitionIndex = 0; partitionIndex < partitionCount; ++partitionIndex) {
        partitions_[partitionIndex].endIndex = getStartIndex(partitionIndex + 1);
        partitions_[partitionIndex].remainingTaskCount.store(
            getStartIndex(partitionIndex + 1) - getStartIndex(partitionIndex),
            std::memory_order_release);
    }
    taskNotifier_.notifyAll();
    runPendingTasks(callerWorkerIndex);
    completionNotifier_.waitForNotification(completionGeneration);
    if (hasFailed_) {
        hasFailed_ = false;
        std::rethrow_exception(std::exchange(firstException_, nullptr));
    }
}

// runTasks() waits for the completion of tasks and not of threads, so a worker that wakes late does
// not delay the call.
bool WorkerGroup::runPendingTasks(int workerIndex) {
    const int partitionCount = partitionCount_;
    bool hasRunTask = false;
    for (int offset = 0; offset < partitionCount; ++offset) {
        TaskPartition& partition = partitions_[(workerIndex + offset) % partitionCount];
        int64_t completedCount = 0;
        // The load avoids a contended write to a partition that is already exhausted.
        for (; partition.remainingTaskCount > 0; ++completedCount) {
            const int64_t remainingCount = partition.remainingTaskCount.fetch_sub(1);
            if (remainingCount <= 0) break;
            try {
                if (!hasFailed_) (*task_)(partition.endIndex - remainingCount, workerIndex);
            } catch (...) {
                if (!hasFailed_.exchange(true)) firstException_ = std::current_exception();
            }
        }
        if (completedCount == 0) continue;
        hasRunTask = true;
        if (unfinishedTaskCount_.fetch_sub(completedCount) > completedCount) continue;
        completionNotifier_.notifyAll();
        break;
    }
    return hasRunTask;
}

ThreadPool::ThreadPool(int threadCount)
    : workerGroup_(resolveThreadCount(threadCount), taskNotifier_) {
    for (int workerIndex = 1; workerIndex < getWorkerCount(); ++workerIndex) {
        workers_.emplace_back([this, workerIndex](const std::stop_token& stopToken) {
            const std::stop_callback stopCallback(stopToken, [this] { taskNotifier_.notifyAll(); });
            for (uint32_t observedGeneration = taskNotifier_.getGeneration();
                 !stopToken.stop_requested(); observedGeneration = taskNotifier_.getGeneration()) {
                workerGroup_.runPendingTasks(workerIndex);
                taskNotifier_.waitForNotification(observedGeneration);
            }
        });
    }
}

}  // namespace mscred
