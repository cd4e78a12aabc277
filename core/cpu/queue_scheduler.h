#pragma once

#include <deque>

#include "core/cpu/parallel_executor.h"

namespace mscred::cpu {

/// Runs the backend's execution queues concurrently, each on its own WorkerGroup. Four ConvLSTMs on
/// four cores each spend less time at barriers, and move far less data between caches, than the
/// same layers run sequentially on sixteen cores.
///
/// An operation on queue 0 runs immediately. Operations on the other queues are deferred until a
/// queue waits for one of them, and then all pending operations run together.
class QueueScheduler {
public:
    using Operation = std::function<void(const ParallelExecutor&)>;

    explicit QueueScheduler(CpuContext& context);

    void selectQueue(int queueIndex) { currentQueueIndex_ = queueIndex; }
    void waitForQueue(int queueIndex);
    void enqueueOperation(Operation operation);
    /// Runs the pending operations of all queues and blocks until they have completed.
    void runPendingWork();

private:
    struct ExecutionQueue {
        ExecutionQueue(int threadCount, Notifier& notifier) : workerGroup(threadCount, notifier) {}

        std::vector<Operation> pendingWork;
        WorkerGroup workerGroup;
        std::atomic<bool> isClaimed{false};
        std::atomic<bool> isFinished{false};
    };

    void runQueuesConcurrently(const std::vector<ExecutionQueue*>& activeQueues);
    /// Runs operations and tasks on one worker until all `activeQueues` have finished.
    void runWorkerLoop(const std::vector<ExecutionQueue*>& activeQueues, size_t preferredQueueIndex,
                       int workerIndex);
    /// Claims `executionQueue`, runs its pending operations and returns true. Returns false if
    /// another worker has already claimed it.
    bool tryRunQueue(const std::vector<ExecutionQueue*>& activeQueues,
                     ExecutionQueue& executionQueue, int workerIndex);
    void discardPendingWork();

    CpuContext& context_;
    Notifier notifier_;  ///< Notified when a worker group has tasks or a queue finishes.
    std::atomic<int> unfinishedQueueCount_{0};
    std::deque<ExecutionQueue> queues_;
    int currentQueueIndex_ = 0;
    std::optional<Stage> pendingStage_;
};

}  // namespace mscred::cpu
