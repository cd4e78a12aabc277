#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <thread>
#include <vector>

namespace mscred {

/// Returns the number of cores in the CPU affinity mask of the process.
int getUsableCoreCount();

/// An eventcount. A worker reads getGeneration(), polls for tasks, and then calls
/// waitForNotification(observedGeneration), which blocks until notifyAll() has incremented the
/// generation. Reading the generation before polling prevents lost wake-ups.
class alignas(64) Notifier {
public:
    uint32_t getGeneration() const { return generation_; }
    void notifyAll();
    void waitForNotification(uint32_t observedGeneration) const;
    /// Spins until the generation changes, and returns false if `timeoutSeconds` elapses first.
    bool spinUntilNotified(uint32_t observedGeneration, double timeoutSeconds) const;

private:
    std::atomic<uint32_t> generation_{0};
};

/// Distributes indexed tasks among the calling thread and all threads that call runPendingTasks().
/// Each worker starts on its own contiguous partition of the indices, so that repeated calls find
/// their data in the same caches, and then steals tasks from the other partitions.
class WorkerGroup {
public:
    using Task = std::function<void(int64_t index, int workerIndex)>;

    /// `maxWorkerCount` includes the calling thread. runTasks() notifies `taskNotifier` when it has
    /// published new tasks.
    WorkerGroup(int maxWorkerCount, Notifier& taskNotifier)
        : partitions_(maxWorkerCount), workerCount_(maxWorkerCount), taskNotifier_(taskNotifier) {}

    /// The worker count is the number of partitions that runTasks() creates. Any thread may change
    /// it at any time.
    int getWorkerCount() const { return workerCount_.load(std::memory_order_relaxed); }
    void setWorkerCount(int workerCount) {
        workerCount_.store(workerCount, std::memory_order_relaxed);
    }

    /// Calls task(index, workerIndex) for each index in [0, taskCount), and rethrows the first
    /// exception. `workerIndex` is `callerWorkerIndex` or the value that a thread passed to
    /// runPendingTasks(). Only one thread may call this function at a time.
    void runTasks(int64_t taskCount, const Task& task, int callerWorkerIndex);
    /// Runs unclaimed tasks of the current runTasks() call until none remains, and returns whether
    /// it ran at least one.
    bool runPendingTasks(int workerIndex);

private:
    struct alignas(64) TaskPartition {
        std::atomic<int64_t> remainingTaskCount{0};
        int64_t endIndex = 0;
    };

    std::vector<TaskPartition> partitions_;
    std::atomic<int> workerCount_;
    Notifier& taskNotifier_;
    std::atomic<bool> hasFailed_{false};
    std::exception_ptr firstException_;
    /// The number of partitions in the latest runTasks() call.
    alignas(64) std::atomic<int> partitionCount_{0};
    const Task* task_ = nullptr;
    alignas(64) std::atomic<int64_t> unfinishedTaskCount_{0};
    Notifier completionNotifier_;
};

/// Runs indexed tasks on a fixed set of threads, which includes the calling thread.
class ThreadPool {
public:
    using Task = WorkerGroup::Task;

    /// The pool has resolveThreadCount(threadCount) threads.
    explicit ThreadPool(int threadCount = 0);

    int getWorkerCount() const { return workerGroup_.getWorkerCount(); }
    WorkerGroup& getWorkerGroup() { return workerGroup_; }

    /// Calls task(index, workerIndex) for each index in [0, taskCount), with workerIndex <
    /// getWorkerCount(), and rethrows the first exception. Calls must be neither concurrent nor
    /// nested.
    void runTasks(int64_t taskCount, const Task& task) {
        workerGroup_.runTasks(taskCount, task, 0);
    }

private:
    Notifier taskNotifier_;
    WorkerGroup workerGroup_;
    std::vector<std::jthread> workers_;
};

}  // namespace mscred
