#include "core/cpu/queue_scheduler.h"

#include <algorithm>
#include <bit>

namespace mscred::cpu {

QueueScheduler::QueueScheduler(CpuContext& context) : context_(context) {
    for (int queueIndex = 0; queueIndex < kQueueCount; ++queueIndex)
        queues_.emplace_back(context.threadPool.getWorkerCount(), notifier_);
}

void QueueScheduler::waitForQueue(int queueIndex) {
    if (queueIndex != currentQueueIndex_ && !queues_[queueIndex].pendingWork.empty())
        runPendingWork();
}

void QueueScheduler::enqueueOperation(Operation operation) {
    if (currentQueueIndex_ != 0 && context_.threadPool.getWorkerCount() > 1) {
        queues_[currentQueueIndex_].pendingWork.push_back(std::move(operation));
        pendingStage_ = context_.stageTimer.getCurrentStage();
        return;
    }
    try {
        operation(ParallelExecutor(context_));
    } catch (...) {
        discardPendingWork();
        throw;
    }
}

void QueueScheduler::runPendingWork() {
    std::vector<ExecutionQueue*> activeQueues;
    for (ExecutionQueue& executionQueue : queues_) {
        if (!executionQueue.pendingWork.empty()) activeQueues.push_back(&executionQueue);
    }
    if (activeQueues.empty()) return;

    const std::optional<Stage> previousStage = context_.stageTimer.getCurrentStage();
    context_.stageTimer.switchStage(pendingStage_);
    try {
        runQueuesConcurrently(activeQueues);
    } catch (...) {
        discardPendingWork();
        throw;
    }
    for (ExecutionQueue* executionQueue : activeQueues) executionQueue->pendingWork.clear();
    context_.stageTimer.switchStage(previousStage);
}

void QueueScheduler::runQueuesConcurrently(const std::vector<ExecutionQueue*>& activeQueues) {
    // The worker groups start with equal sizes. A queue that receives no workers is claimed by the
    // first idle worker.
    const int threadCount = context_.threadPool.getWorkerCount();
    const int workerGroupCount = std::bit_floor(activeQueues.size());
    for (ExecutionQueue* executionQueue : activeQueues) {
        executionQueue->workerGroup.setWorkerCount(std::max(threadCount / workerGroupCount, 1));
        executionQueue->isClaimed = executionQueue->isFinished = false;
    }
    unfinishedQueueCount_ = activeQueues.size();
    context_.threadPool.runTasks(threadCount, [&](int64_t taskIndex, int workerIndex) {
        runWorkerLoop(activeQueues, taskIndex * workerGroupCount / threadCount, workerIndex);
    });
}

// A worker steals from other queues only when the queue at `preferredQueueIndex` has finished, or
// has had no task for kWorkStealingTimeoutSeconds (200 us). A stolen task can run much longer than
// the idle interval between two parallel phases.
void QueueScheduler::runWorkerLoop(const std::vector<ExecutionQueue*>& activeQueues,
                                   size_t preferredQueueIndex, int workerIndex) {
    constexpr double kWorkStealingTimeoutSeconds = 200e-6;
    ExecutionQueue& preferredQueue = *activeQueues[preferredQueueIndex];
    tryRunQueue(activeQueues, preferredQueue, workerIndex);
    Stopwatch idleStopwatch;
    for (uint32_t observedGeneration = notifier_.getGeneration(); unfinishedQueueCount_ > 0;
         observedGeneration = notifier_.getGeneration()) {
        if (preferredQueue.workerGroup.runPendingTasks(workerIndex)) idleStopwatch = {};
        const double remainingTimeoutSeconds =
            preferredQueue.isFinished
                ? 0
                : kWorkStealingTimeoutSeconds - idleStopwatch.getElapsedSeconds();
        if (remainingTimeoutSeconds > 0) {
            notifier_.spinUntilNotified(observedGeneration, remainingTimeoutSeconds);
            continue;
        }
        const bool hasRunTask =
            std::ranges::any_of(activeQueues,
                                [&](ExecutionQueue* executionQueue) {
                                    return tryRunQueue(activeQueues, *executionQueue, workerIndex);
                                }) ||
            std::ranges::any_of(activeQueues, [&](ExecutionQueue* executionQueue) {
                return executionQueue->workerGroup.runPendingTasks(workerIndex);
            });
        if (!hasRunTask) notifier_.waitForNotification(observedGeneration);
    }
}

bool QueueScheduler::tryRunQueue(const std::vector<ExecutionQueue*>& activeQueues,
                                 ExecutionQueue& executionQueue, int workerIndex) {
    if (executionQueue.isClaimed || executionQueue.isClaimed.exchange(true)) return false;
    std::exception_ptr exception;
    try {
        for (const Operation& operation : executionQueue.pendingWork)
            operation(ParallelExecutor(context_, &executionQueue.workerGroup, workerIndex));
    } catch (...) {
        exception = std::current_exception();
    }
    executionQueue.isFinished = true;
    const int remainingQueueCount = std::max(--unfinishedQueueCount_, 1);
    for (ExecutionQueue* otherQueue : activeQueues)
        otherQueue->workerGroup.setWorkerCount(
            std::max(context_.threadPool.getWorkerCount() / remainingQueueCount, 1));
    notifier_.notifyAll();
    if (exception) std::rethrow_exception(exception);
    return true;
}

// Stack unwinding may destroy the layers and tensors that pending operations refer to, so they must
// not run after an exception.
void QueueScheduler::discardPendingWork() {
    for (ExecutionQueue& executionQueue : queues_) executionQueue.pendingWork.clear();
    currentQueueIndex_ = 0;
}

}  // namespace mscred::cpu
