#include "tests/compute/host_lowering.h"

#include "core/compute/lowering/lowering.h"
#include "core/network/backends.h"

namespace mscred::testing {
namespace {

class HostKernelLauncher final : public lowering::KernelLauncher {
    void runGemm(const lowering::GemmProblem& problem, lowering::Workspace /*workspace*/) override {
        for (int64_t row = 0; row < problem.m; ++row) {
            float* c = problem.c.data + row * problem.c.pitch;
            if (!problem.accumulate) std::fill_n(c, problem.n, 0.0F);
            for (int64_t k = 0; k < problem.k; ++k) {
                const float a = problem.a.data[problem.isTransposed ? k * problem.a.pitch + row
                                                                    : row * problem.a.pitch + k];
                const float* b = problem.b.data + k * problem.b.pitch;
                for (int column = 0; column < problem.n; ++column) c[column] += a * b[column];
            }
        }
    }

    void runElementwise(const lowering::ElementwiseOperation& operation) override {
        std::visit(
            [](const auto& functor) {
                for (int64_t index = functor.getWorkItemCount() - 1; index >= 0; --index)
                    functor(index);
            },
            operation);
    }

    void computeHiddenDotProducts(const lowering::LstmStates& states, const Tensor& featureMaps,
                                  float* dotProducts) override {
        for (int dotIndex = 0; dotIndex < states.windowCount * states.sequenceLength; ++dotIndex) {
            const unsigned firstElement =
                dotIndex / states.sequenceLength * states.elementsPerWindow;
            double sum = 0;
            for (unsigned i = firstElement; i < firstElement + states.elementsPerWindow; ++i)
                sum += states.getHiddenState(dotIndex % states.sequenceLength, i) *
                       *lowering::getElementAddress(featureMaps, i / states.channelCount,
                                                    i % states.channelCount);
            dotProducts[dotIndex] = static_cast<float>(sum);
        }
    }
};

class HostLoweringBackend final : public Backend {
    std::unique_ptr<ConvLayer> makeConvLayer(const ConvSpec& spec) override {
        return lowering::makeLoweredConv(target_, spec);
    }
    std::unique_ptr<LstmLayer> makeLstmLayer(const LstmSpec& spec) override {
        return lowering::makeLoweredLstm(target_, spec);
    }

    std::string getName() const override { return "lowering"; }
    int64_t getScoringBatchCellCount(int width) const override {
        return cpuBackend_->getScoringBatchCellCount(width);
    }
    Buffer allocateBuffer(size_t byteCount, MemorySpace memorySpace) override {
        return cpuBackend_->allocateBuffer(byteCount, memorySpace);
    }
    size_t getAvailableBytes() const override { return cpuBackend_->getAvailableBytes(); }
    void zeroMemory(void* memory, size_t byteCount) override {
        cpuBackend_->zeroMemory(memory, byteCount);
    }
    void copyMemory(void* destination, const void* source, size_t byteCount) override {
        cpuBackend_->copyMemory(destination, source, byteCount);
    }
    void copyToDevice(void* destination, const void* source, size_t byteCount) override {
        cpuBackend_->copyToDevice(destination, source, byteCount);
    }
    void copyToHost(void* destination, const void* source, size_t byteCount) override {
        cpuBackend_->copyToHost(destination, source, byteCount);
    }
    void injectFaults(const FaultInjectionView& injection, float* perturbedRows) override {
        cpuBackend_->injectFaults(injection, perturbedRows);
    }
    void computeSignatures(const SignatureSpec& spec, const float* series,
                           const int32_t* frameEndRows, const Tensor& frames) override {
        cpuBackend_->computeSignatures(spec, series, frameEndRows, frames);
    }
    void computeSensorErrors(const CellErrorSpec& spec, const Tensor& observed,
                             const Tensor& reconstructed, SensorError* errors) override {
        cpuBackend_->computeSensorErrors(spec, observed, reconstructed, errors);
    }
    void computeLossGradient(const Tensor& target, const Tensor& output, bool hasSelu, float scale,
                             const Tensor& gradient, float* rowLosses) override {
        cpuBackend_->computeLossGradient(target, output, hasSelu, scale, gradient, rowLosses);
    }
    void applyAdamStep(const AdamStep* step, const float* gradients, float* weights,
                       float* firstMoments, float* secondMoments, int64_t parameterCount) override {
        cpuBackend_->applyAdamStep(step, gradients, weights, firstMoments, secondMoments,
                                   parameterCount);
    }
    std::unique_ptr<CommandGraph> recordGraph(std::function<void()> enqueueOperations) override {
        return cpuBackend_->recordGraph(std::move(enqueueOperations));
    }
    void beginStage(Stage stage) override { cpuBackend_->beginStage(stage); }
    StageTimes collectStageTimes() override { return cpuBackend_->collectStageTimes(); }

    std::unique_ptr<Backend> cpuBackend_ = makeBackend("cpu", {.threadCount = 1});
    HostKernelLauncher kernels_;
    // The im2col buffer has only 16 KiB, so that most test cases run in several groups of images.
    lowering::LoweringTarget target_{*this, kernels_, 16 << 10};
};

}  // namespace

std::unique_ptr<Backend> makeHostLoweringBackend() {
    return std::make_unique<HostLoweringBackend>();
}

}  // namespace mscred::testing
