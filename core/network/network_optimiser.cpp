#include "core/network/network_optimiser.h"

#include <algorithm>
#include <format>
#include <numeric>
#include <stdexcept>

#include "core/compute/bump_allocator.h"
#include "core/network/network.h"
#include "core/network/staged_graph.h"

namespace mscred {
namespace {

/// The gradient of a mean over millions of cells would underflow in a 16-bit float. The backward
/// pass therefore starts from kLossScale * (output - target), and the Adam step rescales the result
/// by 2 / (cellCount * kLossScale).
constexpr float kLossScale = 16.0F;

/// The inputs that change between iterations, stored contiguously so that one copy transfers them
/// to the device.
struct IterationInput {
    IterationInput(void* base, const NetworkConfig& config, size_t batchSize, bool injectsFaults) {
        BumpAllocator allocator(base);
        adamStep = allocator.allocateBytes<AdamStep>(sizeof(AdamStep));
        frameEndRows =
            allocator.allocateBytes<int32_t>(batchSize * config.sequenceLength * sizeof(int32_t));
        const size_t faultCount = injectsFaults ? batchSize : 0;
        targetEndRows = allocator.allocateBytes<int32_t>(faultCount * sizeof(int32_t));
        faultIntervals = allocator.allocateBytes<FaultInterval>(faultCount * sizeof(FaultInterval));
        perturbations = allocator.allocateBytes<AffinePerturbation>(
            faultCount * config.sensorCount * sizeof(AffinePerturbation));
        byteCount = allocator.getAllocatedBytes();
    }

    AdamStep* adamStep;
    /// The end row of each frame [sequenceLength, windows]. It indexes the perturbed rows if faults
    /// are injected, and the series otherwise.
    int32_t* frameEndRows;
    int32_t* targetEndRows;  ///< The end row of each window in the series.
    FaultInterval* faultIntervals;
    AffinePerturbation* perturbations;
    size_t byteCount;
};

}  // namespace

struct NetworkOptimiser::Impl {
    Impl(Backend& backend, const ModelShape& shape, const DeviceSeries& series, int batchSize,
         InputMode inputMode)
        : backend(backend),
          shape(shape),
          series(series),
          batchSize(batchSize),
          injectsFaults(inputMode == InputMode::FaultInjected),
          parameterCount(countParameters(shape.network)),
          matrixRowCount(static_cast<size_t>(batchSize) * shape.network.sensorCount),
          network(backend, shape.network, batchSize, Network::Mode::Training, plan),
          networkBytes(plan.getTotalBytes()) {
        const size_t inputBytes = partitionInput(nullptr).byteCount;
        plan.reserveBuffer(iterationInput, inputBytes);
        if (injectsFaults) {
            plan.reserveBuffer(perturbedRows,
                               matrixRowCount * shape.getWindowRowCount() * sizeof(float));
            plan.reserveBuffer(targetFrames, network.getTarget().getByteCount());
        }
        plan.reserveBuffer(firstMoments, parameterCount * sizeof(float));
        plan.reserveBuffer(secondMoments, parameterCount * sizeof(float));
        plan.reserveBuffer(rowLosses, matrixRowCount * sizeof(float));
        memory = plan.allocateBuffers(backend);
        for (StagedGraph& stagedGraph : graphs) {
            stagedGraph.input = backend.allocateBuffer(inputBytes, MemorySpace::Staging);
            stagedGraph.graph = backend.recordGraph([this, &stagedGraph, inputBytes] {
                this->backend.beginStage(Stage::Transfers);
                this->backend.copyMemory(iterationInput, stagedGraph.input.get(), inputBytes);
                enqueueIteration(partitionInput(iterationInput));
            });
        }
    }

    IterationInput partitionInput(void* base) const {
        return {base, shape.network, static_cast<size_t>(batchSize), injectsFaults};
    }

    void enqueueIteration(const IterationInput& input) {
        backend.beginStage(Stage::Optimiser);
        network.packWeights();
        backend.beginStage(Stage::Signatures);
        Tensor target = network.getTarget();
        if (injectsFaults) {
            target.data = targetFrames;
            backend.computeSignatures(shape.signature, series.data(), input.targetEndRows, target);
            backend.injectFaults(
                {series.data(), input.targetEndRows, input.faultIntervals, input.perturbations,
                 batchSize, shape.getWindowRowCount(), shape.network.sensorCount},
                perturbedRows);
        }
        backend.computeSignatures(shape.signature, injectsFaults ? perturbedRows : series.data(),
                                  input.frameEndRows, network.getFrames());
        network.runForward();
        backend.beginStage(Stage::Backward);
        backend.computeLossGradient(target, network.getOutput(), shape.network.hasSeluOutput,
                                    kLossScale, network.getOutputGradient(), rowLosses);
        network.runBackward();
        backend.beginStage(Stage::Optimiser);
        backend.applyAdamStep(input.adamStep, network.getGradients(), network.getParameters(),
                              firstMoments, secondMoments, parameterCount);
    }

    double getCellCount() const {
        return static_cast<double>(network.getOutput().getByteCount()) / sizeof(float);
    }
    float getGradientScale() const { return static_cast<float>(2 / (getCellCount() * kLossScale)); }

    std::vector<float> downloadArray(const float* source, size_t elementCount) const {
        std::vector<float> values(elementCount);
        backend.copyToHost(values.data(), source, elementCount * sizeof(float));
        return values;
    }

    Backend& backend;
    const ModelShape shape;
    const DeviceSeries& series;
    const int batchSize;
    const bool injectsFaults;
    const size_t parameterCount;
    const size_t matrixRowCount;
    MemoryPlan plan;
    Network network;
    const size_t networkBytes;
    void* iterationInput = nullptr;
    float* perturbedRows = nullptr;
    float* targetFrames = nullptr;
    float* firstMoments = nullptr;
    float* secondMoments = nullptr;
    float* rowLosses = nullptr;
    Buffer memory;
    DoubleBufferedGraphs graphs;
    int64_t iterationCount = 0;
    int64_t lossIterationCount = 0;
};

NetworkOptimiser::NetworkOptimiser(Backend& backend, const ModelShape& shape,
                                   const DeviceSeries& series, int batchSize,
                                   const OptimiserState& state, InputMode inputMode)
    : impl_(std::make_unique<Impl>(backend, shape, series, batchSize, inputMode)) {
    Impl& impl = *impl_;
    impl.iterationCount = state.iterationCount;
    impl.network.uploadParameterArray(impl.network.getParameters(), state.parameters);
    backend.zeroMemory(impl.rowLosses, impl.matrixRowCount * sizeof(float));
    if (state.firstMoments.empty()) {
        backend.zeroMemory(impl.firstMoments, impl.parameterCount * sizeof(float));
        backend.zeroMemory(impl.secondMoments, impl.parameterCount * sizeof(float));
    } else {
        impl.network.uploadParameterArray(impl.firstMoments, state.firstMoments);
        impl.network.uploadParameterArray(impl.secondMoments, state.secondMoments);
    }
}

NetworkOptimiser::~NetworkOptimiser() = default;

void NetworkOptimiser::runIteration(std::span<const int32_t> windowEndRows, float learningRate,
                                    const FaultBatch& faults) {
    Impl& impl = *impl_;
    const auto requireSize = [](const char* argumentName, size_t actualSize, size_t expectedSize) {
        if (actualSize == expectedSize) return;
        throw std::invalid_argument(
            std::format("{}.size() is {}; expected {}", argumentName, actualSize, expectedSize));
    };
    requireSize("windowEndRows", windowEndRows.size(), impl.batchSize);
    requireSize("faults.intervals", faults.intervals.size(),
                impl.injectsFaults ? impl.batchSize : 0);
    requireSize("faults.perturbations", faults.perturbations.size(),
                impl.injectsFaults ? impl.matrixRowCount : 0);
    impl.series.validateWindows(impl.shape, windowEndRows);
    const StagedGraph& stagedGraph = impl.graphs[impl.iterationCount % impl.graphs.size()];
    stagedGraph.graph->waitForCompletion();

    const IterationInput input = impl.partitionInput(stagedGraph.input.get());
    const auto t = static_cast<double>(impl.iterationCount + 1);
    *input.adamStep = {impl.getGradientScale(),
                       static_cast<float>(learningRate / (1 - std::pow(kAdamBeta1, t))),
                       static_cast<float>(1 / (1 - std::pow(kAdamBeta2, t)))};
    int32_t* frameEndRow = input.frameEndRows;
    for (int lag = impl.shape.network.sequenceLength - 1; lag >= 0; --lag) {
        for (int window = 0; window < impl.batchSize; ++window) {
            const int32_t endRow = impl.injectsFaults
                                       ? (window + 1) * impl.shape.getWindowRowCount() - 1
                                       : windowEndRows[window];
            *frameEndRow++ = endRow - lag * impl.shape.frameStride;
        }
    }
    if (impl.injectsFaults) {
        std::ranges::copy(windowEndRows, input.targetEndRows);
        std::ranges::copy(faults.intervals, input.faultIntervals);
        std::ranges::copy(faults.perturbations, input.perturbations);
    }
    stagedGraph.graph->launchAsync();
    ++impl.iterationCount;
    ++impl.lossIterationCount;
}

double NetworkOptimiser::collectMeanLoss() {
    Impl& impl = *impl_;
    const std::vector<float> losses = impl.downloadArray(impl.rowLosses, impl.matrixRowCount);
    impl.backend.zeroMemory(impl.rowLosses, impl.matrixRowCount * sizeof(float));
    const auto iterationCount = static_cast<double>(std::max<int64_t>(impl.lossIterationCount, 1));
    impl.lossIterationCount = 0;
    return std::accumulate(losses.begin(), losses.end(), 0.0) /
           (impl.getCellCount() * iterationCount);
}

std::vector<float> NetworkOptimiser::downloadParameters() const {
    return impl_->downloadArray(impl_->network.getParameters(), impl_->parameterCount);
}

std::vector<float> NetworkOptimiser::downloadGradients() const {
    std::vector<float> values =
        impl_->downloadArray(impl_->network.getGradients(), impl_->parameterCount);
    const float scale = impl_->getGradientScale();
    for (float& value : values) value *= scale;
    return values;
}

OptimiserState NetworkOptimiser::downloadState() const {
    const Impl& impl = *impl_;
    return {downloadParameters(), impl.downloadArray(impl.firstMoments, impl.parameterCount),
            impl.downloadArray(impl.secondMoments, impl.parameterCount), impl.iterationCount};
}

std::span<std::byte> NetworkOptimiser::getSharedWorkspace() const {
    const std::span networkMemory(static_cast<std::byte*>(impl_->memory.get()),
                                  impl_->networkBytes);
    return networkMemory.subspan(roundUp(impl_->parameterCount * sizeof(float), kBufferAlignment));
}

}  // namespace mscred
