#include "core/cpu/cpu_backend.h"

#include <cstdlib>
#include <format>
#include <new>

#include "core/base/host_memory.h"
#include "core/base/strings.h"
#include "core/cpu/cpu_conv.h"
#include "core/cpu/frame_operations.h"
#include "core/cpu/lstm_plan.h"
#include "core/cpu/queue_scheduler.h"

namespace mscred::cpu {
namespace {

class CpuLstm final : public LstmLayer {
public:
    CpuLstm(CpuContext& context, QueueScheduler& scheduler, const LstmSpec& spec)
        : scheduler_(scheduler), plan_(context, spec) {}

    LayerMemorySizes getMemorySizes() const override {
        return {plan_.spec.isTraining ? 0 : plan_.packedLayout.getByteCount(),
                plan_.savedLayout.getByteCount(), plan_.scratchLayout.getByteCount()};
    }
    void packWeights(const LayerBuffers& buffers) override {
        if (plan_.spec.isTraining) return;
        scheduler_.enqueueOperation([=, this](const ParallelExecutor& executor) {
            packLstmWeights({plan_, buffers, executor}, PassDirection::Forward);
        });
    }
    void runForward(const LayerBuffers& buffers, const Tensor& x, const Tensor& y) override {
        scheduler_.enqueueOperation([=, this](const ParallelExecutor& executor) {
            runLstmForward({plan_, buffers, executor}, x, y);
        });
    }
    void computeInputGradient(const LayerBuffers& buffers, const Tensor& x, const Tensor& dy,
                              const Tensor& dx) override {
        scheduler_.enqueueOperation([=, this](const ParallelExecutor& executor) {
            runLstmBackward({plan_, buffers, executor}, x, dy, dx);
        });
    }
    void computeWeightGradient(const LayerBuffers& buffers, const Tensor& /*x*/,
                               float* dWeights) override {
        scheduler_.enqueueOperation([=, this](const ParallelExecutor& executor) {
            sumLstmGradients({plan_, buffers, executor}, dWeights);
        });
    }

private:
    QueueScheduler& scheduler_;
    LstmPlan plan_;
};

/// Runs the stage timer for the lifetime of the object, starting in Stage::Transfers.
class ScopedStageTimer {
public:
    explicit ScopedStageTimer(StageTimer& stageTimer) : stageTimer_(stageTimer) {
        stageTimer_.switchStage(Stage::Transfers);
    }
    ~ScopedStageTimer() { stageTimer_.switchStage(std::nullopt); }

private:
    StageTimer& stageTimer_;
};

class CpuCommandGraph final : public CommandGraph {
public:
    CpuCommandGraph(StageTimer& stageTimer, std::function<void()> enqueueOperations)
        : stageTimer_(stageTimer), enqueueOperations_(std::move(enqueueOperations)) {}

    void launchAsync() override {
        const ScopedStageTimer scopedTimer(stageTimer_);
        enqueueOperations_();
    }
    void waitForCompletion() override {}

private:
    StageTimer& stageTimer_;
    std::function<void()> enqueueOperations_;
};

class CpuBackend final : public Backend {
public:
    explicit CpuBackend(const BackendOptions& options) : context_(options) {}

    std::string getName() const override { return "cpu"; }

    int64_t getScoringBatchCellCount(int /*width*/) const override {
        return int64_t{1 << 15} * std::max(context_.threadPool.getWorkerCount() / 2, 1);
    }

    Buffer allocateBuffer(size_t byteCount, MemorySpace /*memorySpace*/) override {
        // The Winograd transforms access dozens of planes at once, which would exhaust the TLB with
        // 4 KiB pages. Large buffers are therefore aligned for huge pages.
        const size_t alignment = byteCount >= kHugePageBytes ? kHugePageBytes : kBufferAlignment;
        const size_t allocatedBytes = roundUp(std::max<size_t>(byteCount, 1), alignment);
        void* memory = std::aligned_alloc(alignment, allocatedBytes);
        if (memory == nullptr) throw std::bad_alloc();
        adviseHugePages(memory, allocatedBytes);
        return {memory, std::free};
    }

    size_t getAvailableBytes() const override { return getAvailableHostBytes(); }

    void zeroMemory(void* memory, size_t byteCount) override {
        scheduler_.enqueueOperation([=](const ParallelExecutor&) {
            std::fill_n(static_cast<char*>(memory), byteCount, 0);
        });
    }
    void copyMemory(void* destination, const void* source, size_t byteCount) override {
        scheduler_.enqueueOperation([=](const ParallelExecutor&) {
            std::copy_n(static_cast<const char*>(source), byteCount,
                        static_cast<char*>(destination));
        });
    }
    void copyToDevice(void* destination, const void* source, size_t byteCount) override {
        const ScopedStageTimer scopedTimer(context_.stageTimer);
        scheduler_.runPendingWork();
        copyMemory(destination, source, byteCount);
        scheduler_.runPendingWork();
    }
    void copyToHost(void* destination, const void* source, size_t byteCount) override {
        copyToDevice(destination, source, byteCount);
    }

    std::unique_ptr<ConvLayer> makeConvLayer(const ConvSpec& spec) override {
        return makeCpuConvLayer(context_, scheduler_, spec);
    }
    std::unique_ptr<LstmLayer> makeLstmLayer(const LstmSpec& spec) override {
        return std::make_unique<CpuLstm>(context_, scheduler_, spec);
    }

    void injectFaults(const FaultInjectionView& injection, float* perturbedRows) override {
        scheduler_.enqueueOperation([=](const ParallelExecutor& executor) {
            executor.runTasks(injection.windowCount, [&](int64_t window, int /*workerIndex*/) {
                injection.writeWindow(window, perturbedRows);
            });
        });
    }
    void computeSignatures(const SignatureSpec& spec, const float* series,
                           const int32_t* frameEndRows, const Tensor& frames) override {
        scheduler_.enqueueOperation([=, this](const ParallelExecutor& executor) {
            buildSignatures(executor, context_.kernels, spec, series, frameEndRows, frames);
        });
    }
    void computeSensorErrors(const CellErrorSpec& spec, const Tensor& observed,
                             const Tensor& reconstructed, SensorError* errors) override {
        scheduler_.enqueueOperation([=](const ParallelExecutor& executor) {
            sumSensorErrors(executor, spec, observed, reconstructed, errors);
        });
    }
    void computeLossGradient(const Tensor& target, const Tensor& output, bool hasSelu, float scale,
                             const Tensor& gradient, float* rowLosses) override {
        scheduler_.enqueueOperation([=](const ParallelExecutor& executor) {
            sumSquaredErrors(executor, target, output, hasSelu, scale, gradient, rowLosses);
        });
    }
    void applyAdamStep(const AdamStep* step, const float* gradients, float* weights,
                       float* firstMoments, float* secondMoments, int64_t parameterCount) override {
        constexpr int64_t kParametersPerTask = 1 << 12;
        scheduler_.enqueueOperation([=, this](const ParallelExecutor& executor) {
            executor.runTasks(ceilDiv(parameterCount, kParametersPerTask),
                              [&](int64_t index, int /*workerIndex*/) {
                                  const IndexRange taskRange =
                                      IndexRange{0, parameterCount}.getSegment(index,
                                                                               kParametersPerTask);
                                  context_.kernels.applyAdamStep(
                                      *step, gradients + taskRange.first, weights + taskRange.first,
                                      firstMoments + taskRange.first,
                                      secondMoments + taskRange.first, taskRange.size());
                              });
        });
    }

    void selectQueue(int queueIndex) override { scheduler_.selectQueue(queueIndex); }
    void waitForQueue(int queueIndex) override { scheduler_.waitForQueue(queueIndex); }

    std::unique_ptr<CommandGraph> recordGraph(std::function<void()> enqueueOperations) override {
        return std::make_unique<CpuCommandGraph>(context_.stageTimer, std::move(enqueueOperations));
    }
    void beginStage(Stage stage) override {
        if (context_.stageTimer.getCurrentStage()) context_.stageTimer.switchStage(stage);
    }
    StageTimes collectStageTimes() override { return context_.stageTimer.collectStageTimes(); }

private:
    CpuContext context_;
    QueueScheduler scheduler_{context_};
};

}  // namespace
}  // namespace mscred::cpu

namespace mscred {

std::unique_ptr<Backend> makeCpuBackend(const BackendOptions& options) {
    return std::make_unique<cpu::CpuBackend>(options);
}

std::string describeCpu() {
    return std::format("{}, {}", cpu::chooseKernels().name,
                       formatCount(getUsableCoreCount(), "core"));
}

}  // namespace mscred
