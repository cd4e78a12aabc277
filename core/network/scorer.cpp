#include "core/network/scorer.h"

#include <format>
#include <map>
#include <stdexcept>
#include <utility>

#include "core/network/frame_batcher.h"
#include "core/network/network.h"
#include "core/network/staged_graph.h"

namespace mscred {

struct Scorer::Impl {
    /// An ErrorStandardisation in device memory.
    struct Term {
        float* cellMean = nullptr;
        float* inverseVariance = nullptr;
        float* residualInverseVariance = nullptr;
        ErrorTerms coefficients;
    };

    // Scoring does not otherwise use the weight-gradient queue.
    static constexpr int kDownloadQueue = Network::kWeightGradientQueue;

    Impl(Backend& backend, const ModelShape& shape, const DeviceSeries& series, int batchSize,
         std::span<std::byte> externalWorkspace, int termCount)
        : backend(backend),
          shape(shape),
          series(&series),
          terms(termCount),
          errorsPerWindow(static_cast<size_t>(shape.network.sensorCount) *
                          shape.network.scaleCount),
          cellCount(errorsPerWindow * shape.network.sensorCount),
          errorsPerTerm(batchSize * errorsPerWindow),
          errorBytes(termCount * errorsPerTerm * sizeof(SensorError)),
          network(backend, shape.network, batchSize, Network::Mode::Scoring, plan),
          frameCount(network.getFrames().imageCount) {
        plan.reserveBuffer(frameEndRows, frameCount * sizeof(int32_t));
        for (Term& term : terms) {
            plan.reserveBuffer(term.cellMean, cellCount * sizeof(float));
            plan.reserveBuffer(term.inverseVariance, cellCount * sizeof(float));
            plan.reserveBuffer(term.residualInverseVariance, cellCount * sizeof(float));
        }
        plan.reserveBuffer(errors, errorBytes);
        if (plan.getTotalBytes() <= externalWorkspace.size())
            plan.bindBuffers(externalWorkspace.data());
        else
            memory = plan.allocateBuffers(backend);
    }

    /// Returns the two graphs for the current series, and records them on first use.
    const DoubleBufferedGraphs& getDoubleBufferedGraphs() {
        DoubleBufferedGraphs& graphs = graphsBySeries[series->data()];
        for (StagedGraph& stagedGraph : graphs) {
            if (stagedGraph.graph) continue;
            stagedGraph.input =
                backend.allocateBuffer(frameCount * sizeof(int32_t), MemorySpace::Staging);
            stagedGraph.output = backend.allocateBuffer(errorBytes, MemorySpace::Staging);
            stagedGraph.graph =
                backend.recordGraph([this, &stagedGraph, seriesValues = series->data()] {
                    enqueueBatch(stagedGraph, seriesValues);
                });
        }
        return graphs;
    }

    /// Downloading more than 256 KiB of errors is slow, so the download then overlaps with the
    /// computation of the next batch.
    bool shouldOverlapDownload() const { return errorBytes > (256 << 10); }

    void enqueueBatch(const StagedGraph& stagedGraph, const float* seriesValues) {
        backend.beginStage(Stage::Transfers);
        backend.copyMemory(frameEndRows, stagedGraph.input.get(), frameCount * sizeof(int32_t));
        if (shouldOverlapDownload()) {
            backend.selectQueue(kDownloadQueue);
            backend.waitForQueue(0);
            backend.copyMemory(stagedGraph.output.get(), errors, errorBytes);
            backend.selectQueue(0);
        }
        backend.beginStage(Stage::Signatures);
        backend.computeSignatures(shape.signature, seriesValues, frameEndRows, network.getFrames());
        network.runForward();
        backend.beginStage(Stage::Scoring);
        if (shouldOverlapDownload()) backend.waitForQueue(kDownloadQueue);
        for (size_t index = 0; const Term& term : terms) {
            backend.computeSensorErrors({term.cellMean, term.inverseVariance,
                                         term.residualInverseVariance, term.coefficients},
                                        network.getTarget(), network.getOutput(),
                                        errors + index++ * errorsPerTerm);
        }
        if (shouldOverlapDownload()) return;
        backend.beginStage(Stage::Transfers);
        backend.copyMemory(stagedGraph.output.get(), errors, errorBytes);
    }

    std::vector<FrameBatcher::Entry> launchBatch(const StagedGraph& stagedGraph,
                                                 FrameBatcher& batcher) const {
        if (batcher.isExhausted()) return {};
        // The graph may still be running if a sink threw an exception.
        stagedGraph.graph->waitForCompletion();
        auto entries =
            batcher.fillNextBatch({static_cast<int32_t*>(stagedGraph.input.get()), frameCount});
        stagedGraph.graph->launchAsync();
        return entries;
    }

    void uploadCellValues(float* destination, std::vector<float> values, float defaultValue) const {
        if (values.empty()) values.assign(cellCount, defaultValue);
        if (values.size() != cellCount) {
            throw std::invalid_argument(
                std::format("An ErrorStandardisation array has {} values; expected cellCount = {}",
                            values.size(), cellCount));
        }
        backend.copyToDevice(destination, values.data(), cellCount * sizeof(float));
    }

    Backend& backend;
    const ModelShape shape;
    const DeviceSeries* series;
    std::vector<Term> terms;
    const size_t errorsPerWindow;
    const size_t cellCount;
    const size_t errorsPerTerm;
    const size_t errorBytes;
    MemoryPlan plan;
    Network network;
    const size_t frameCount;
    int32_t* frameEndRows = nullptr;
    SensorError* errors = nullptr;  ///< [terms, batch, sensors, scales]
    Buffer memory;
    std::map<const float*, DoubleBufferedGraphs> graphsBySeries;
};

int Scorer::chooseBatchSize(Backend& backend, const ModelShape& shape, int64_t windowCount) {
    const NetworkConfig& config = shape.network;
    const int64_t cellCount = int64_t{config.sensorCount} * config.sensorCount;
    const int64_t targetCellCount = backend.getScoringBatchCellCount(config.width);
    // Each batch recomputes sequenceLength - 1 frames of the previous one, which would dominate the
    // cost of a batch of only a few large windows.
    const int64_t minBatchSize =
        std::clamp<int64_t>(32 * targetCellCount / cellCount, 1, 4 * config.sequenceLength);
    int64_t maxBatchSize = std::max(targetCellCount / cellCount, minBatchSize);
    // Each phase (end row modulo frameStride) starts a new run of frames, which leaves
    // sequenceLength - 1 slots unused.
    const int64_t runCount = std::clamp<int64_t>(windowCount, 1, shape.frameStride);
    const int64_t slotCount =
        std::max<int64_t>(windowCount, 1) + (runCount - 1) * (config.sequenceLength - 1);
    for (;; maxBatchSize /= 2) {
        const auto batchSize =
            static_cast<int>(ceilDiv(slotCount, ceilDiv(slotCount, maxBatchSize)));
        MemoryPlan plan;
        const Network network(backend, config, batchSize, Network::Mode::Scoring, plan);
        if (batchSize == 1 || plan.getTotalBytes() <= backend.getAvailableBytes() / 2)
            return batchSize;
    }
}

Scorer::Scorer(Backend& backend, const ModelShape& shape, const DeviceSeries& series, int batchSize,
               std::span<std::byte> externalWorkspace, int termCount)
    : impl_(
          std::make_unique<Impl>(backend, shape, series, batchSize, externalWorkspace, termCount)) {
    for (int term = 0; term < termCount; ++term) setErrorStandardisation({}, term);
}

Scorer::~Scorer() = default;

void Scorer::setParameters(std::span<const float> parameters) {
    Impl& impl = *impl_;
    impl.network.uploadParameterArray(impl.network.getParameters(), parameters);
    impl.network.packWeights();
}

void Scorer::setErrorStandardisation(const ErrorStandardisation& standardisation, int term) {
    Impl& impl = *impl_;
    Impl::Term& target = impl.terms[term];
    impl.uploadCellValues(target.cellMean, standardisation.cellMean, 0.0F);
    impl.uploadCellValues(target.inverseVariance, standardisation.inverseVariance, 1.0F);
    impl.uploadCellValues(target.residualInverseVariance, standardisation.residualInverseVariance,
                          0.0F);
    if (std::exchange(target.coefficients, standardisation.terms) != standardisation.terms)
        impl.graphsBySeries.clear();
}

void Scorer::setSeries(const DeviceSeries& series) {
    impl_->series = &series;
}

void Scorer::scoreWindows(std::span<const int32_t> windowEndRows, const ErrorSink& sink) {
    Impl& impl = *impl_;
    impl.series->validateWindows(impl.shape, windowEndRows);
    const DoubleBufferedGraphs& graphs = impl.getDoubleBufferedGraphs();
    FrameBatcher batcher(impl.shape, windowEndRows);
    std::vector<FrameBatcher::Entry> runningEntries = impl.launchBatch(graphs[0], batcher);
    std::vector<FrameBatcher::Entry> deferredEntries;
    std::vector<ScoredWindow> scoredWindows;
    const auto emitResults = [&](const StagedGraph& stagedGraph,
                                 std::span<const FrameBatcher::Entry> entries) {
        const auto* errors = static_cast<const SensorError*>(stagedGraph.output.get());
        for (int term = 0; term < std::ssize(impl.terms) && !entries.empty(); ++term) {
            scoredWindows.clear();
            for (const auto [requestIndex, batchSlot] : entries) {
                const size_t offset = term * impl.errorsPerTerm + batchSlot * impl.errorsPerWindow;
                scoredWindows.push_back({requestIndex, {errors + offset, impl.errorsPerWindow}});
            }
            sink(scoredWindows, term);
        }
    };
    for (size_t graphIndex = 0; !runningEntries.empty(); graphIndex ^= 1) {
        std::vector<FrameBatcher::Entry> nextEntries =
            impl.launchBatch(graphs[graphIndex ^ 1], batcher);
        graphs[graphIndex].graph->waitForCompletion();
        if (impl.shouldOverlapDownload()) std::swap(runningEntries, deferredEntries);
        emitResults(graphs[graphIndex], runningEntries);
        runningEntries = std::move(nextEntries);
    }
    if (deferredEntries.empty()) return;
    impl.backend.copyToHost(graphs[0].output.get(), impl.errors, impl.errorBytes);
    emitResults(graphs[0], deferredEntries);
}

void Scorer::reconstructWindows(std::span<const int32_t> windowEndRows, const MatrixSink& sink) {
    Impl& impl = *impl_;
    impl.series->validateWindows(impl.shape, windowEndRows);
    const DoubleBufferedGraphs& graphs = impl.getDoubleBufferedGraphs();
    std::vector<float> observed;
    std::vector<float> reconstructed;
    for (FrameBatcher batcher(impl.shape, windowEndRows); !batcher.isExhausted();) {
        const std::vector<FrameBatcher::Entry> entries = impl.launchBatch(graphs[0], batcher);
        const size_t elementCount = (entries.back().batchSlot + 1) * impl.cellCount;
        observed.resize(elementCount);
        reconstructed.resize(elementCount);
        impl.backend.copyToHost(observed.data(), impl.network.getTarget().data,
                                elementCount * sizeof(float));
        impl.backend.copyToHost(reconstructed.data(), impl.network.getOutput().data,
                                elementCount * sizeof(float));
        for (const auto [requestIndex, batchSlot] : entries) {
            sink(requestIndex,
                 std::span(observed).subspan(batchSlot * impl.cellCount, impl.cellCount),
                 std::span(reconstructed).subspan(batchSlot * impl.cellCount, impl.cellCount));
        }
    }
}

}  // namespace mscred
