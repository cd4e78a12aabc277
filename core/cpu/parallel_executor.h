#pragma once

#include <optional>

#include "core/base/job_control.h"
#include "core/base/thread_pool.h"
#include "core/compute/backend.h"
#include "core/compute/buffer_layout.h"
#include "core/cpu/simd/kernels.h"

namespace mscred::cpu {

/// Accumulates the elapsed time of each stage. switchStage() adds the time since the previous
/// switch to the stage that ends.
class StageTimer {
public:
    /// Returns std::nullopt outside a CommandGraph.
    std::optional<Stage> getCurrentStage() const { return currentStage_; }
    void switchStage(std::optional<Stage> stage);
    /// Attention runs inside ConvLSTM tasks on all workers, which measure it themselves.
    /// collectStageTimes() moves this time from Stage::ConvLstm to Stage::Attention.
    void addAttentionSeconds(double seconds) { attentionSeconds_ += seconds; }
    StageTimes collectStageTimes();

private:
    std::optional<Stage> currentStage_;
    Stopwatch stopwatch_;
    double lastSwitchSeconds_ = 0;
    StageTimes times_;
    std::atomic<double> attentionSeconds_{0};
};

/// The kernels, threads, stop token and timer that all layers of one backend share.
struct CpuContext {
    explicit CpuContext(const BackendOptions& options)
        : threadPool(options.threadCount), job{options.stopToken} {}

    const KernelTable& kernels = chooseKernels();
    ThreadPool threadPool;
    JobControl job;
    StageTimer stageTimer;
};

/// Runs tasks on the whole thread pool, on the worker group of one queue, or sequentially on one
/// worker. The same code therefore serves both to assign whole groups of windows to workers and to
/// parallelise the phases within a group.
class ParallelExecutor {
public:
    explicit ParallelExecutor(CpuContext& context)
        : ParallelExecutor(context, &context.threadPool.getWorkerGroup(), 0) {}
    /// If `workerGroup` is null, all tasks run sequentially on the calling worker.
    ParallelExecutor(CpuContext& context, WorkerGroup* workerGroup, int callerWorkerIndex)
        : context_(context), workerGroup_(workerGroup), callerWorkerIndex_(callerWorkerIndex) {}

    /// The result is only a hint for partitioning work, because it may increase between two calls.
    int getWorkerCount() const { return workerGroup_ ? workerGroup_->getWorkerCount() : 1; }
    /// Returns the index of the worker that calls runTasks().
    int getCallerWorkerIndex() const { return callerWorkerIndex_; }

    /// Long-running tasks call this function periodically, which bounds the cancellation latency.
    void throwIfCancelled() const { context_.job.throwIfCancelled(); }

    /// Calls task(index, workerIndex) for each index in [0, taskCount), with denormals flushed to
    /// zero. Throws CancelledError between tasks if a stop has been requested.
    template <typename Task>
    void runTasks(int64_t taskCount, const Task& task) const {
        dispatchTasks(taskCount, std::cref(task));
    }

    /// Calls task(subrange, workerIndex) for subranges that partition `range`, each of at most
    /// `maxTaskLength` indices.
    template <typename Task>
    void runRangeTasks(IndexRange range, int64_t maxTaskLength, const Task& task) const {
        const int64_t partitionCount =
            std::min(roundUp(ceilDiv(range.size(), maxTaskLength), getWorkerCount()), range.size());
        runTasks(partitionCount, [&](int64_t index, int workerIndex) {
            task(range.getPartition(index, partitionCount), workerIndex);
        });
    }

    /// Runs `groupCount` independent groups of work, each of which consists of parallel phases. If
    /// `isOneWorkerPerGroup`, it calls task(range of one group, sequential executor) for each group
    /// in parallel; otherwise it calls task(range of all groups, *this) once.
    template <typename Task>
    void runGroupTasks(int64_t groupCount, bool isOneWorkerPerGroup, const Task& task) const {
        if (!isOneWorkerPerGroup) return task(IndexRange{0, groupCount}, *this);
        runTasks(groupCount, [&](int64_t index, int workerIndex) {
            task(IndexRange{index, index + 1}, ParallelExecutor(context_, nullptr, workerIndex));
        });
    }

private:
    void dispatchTasks(int64_t taskCount, const ThreadPool::Task& task) const;

    CpuContext& context_;
    WorkerGroup* workerGroup_;
    int callerWorkerIndex_;
};

/// Each array starts on a new cache line.
using FloatBufferLayout = BufferLayout<float, kFloatsPerCacheLine * sizeof(float)>;

inline MatrixView makeMatrixView(const Tensor& tensor) {
    return {tensor.getData<float>(), tensor.pitch};
}

}  // namespace mscred::cpu
