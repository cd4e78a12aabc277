#include "core/detector/signature/window_scorer.h"

#include <algorithm>

#include "core/base/host_memory.h"
#include "core/detector/signature/score_terms.h"
#include "core/detector/signature/window_error_aggregator.h"

namespace mscred {

WindowScorer::WindowScorer(const Model& model, ComputeOptions compute, int termCount)
    : model_(model),
      compute_(std::move(compute)),
      termCount_(termCount),
      contextLength_(model.config.shape.getWindowRowCount() - 1),
      context_(contextLength_ * model.sensorNames.size()) {}

std::vector<WindowErrors> WindowScorer::push(const PreprocessedSeries& batch, ThreadPool& pool,
                                             const JobControl& job) {
    std::vector<WindowErrors> termErrors(termCount_);
    for (WindowErrors& errors : termErrors) {
        resizeWithHugePages(errors.scaleErrors,
                            batch.getLength() * model_.config.shape.signature.scaleCount, NAN);
        resizeWithHugePages(errors.contributions, batch.values.size(), 0.0F);
    }
    std::vector<int32_t> windowEnds = batch.listWindowEnds(model_.config.getHistoryLength());
    if (!windowEnds.empty()) scoreWindows(batch, std::move(windowEnds), termErrors, pool, job);

    const size_t newCount = std::min(batch.values.size(), context_.size());
    std::shift_left(context_.begin(), context_.end(), newCount);
    std::ranges::copy(std::span(batch.values).last(newCount), context_.end() - newCount);
    return termErrors;
}

void WindowScorer::reserveDeviceMemory(int64_t batchLength, int64_t windowCount,
                                       const JobControl& job) {
    if (scorer_ && contextLength_ + batchLength <= deviceSeries_->getRowCount()) return;
    if (!backend_) backend_ = makeBackend(compute_.backend, {compute_.threadCount, job.stopToken});
    const ModelShape& shape = model_.config.shape;
    scorer_.reset();
    deviceSeries_.reset();
    // The margin lets later batches of about this length reuse the memory and the recorded graphs.
    const int64_t capacity = contextLength_ + batchLength + batchLength / 16;
    deviceSeries_ = std::make_unique<DeviceSeries>(*backend_, capacity, shape.network.sensorCount);
    scorer_ = std::make_unique<Scorer>(*backend_, shape, *deviceSeries_,
                                       Scorer::chooseBatchSize(*backend_, shape, windowCount),
                                       std::span<std::byte>(), termCount_);
    scorer_->setParameters(model_.parameters);
    for (int term = 0; term < termCount_; ++term) {
        scorer_->setErrorStandardisation(
            isolateScoreTerm(model_.errorStandardisation, kScoreTerms[term]), term);
    }
}

void WindowScorer::scoreWindows(const PreprocessedSeries& batch, std::vector<int32_t> windowEnds,
                                std::span<WindowErrors> termErrors, ThreadPool& pool,
                                const JobControl& job) {
    reserveDeviceMemory(batch.getLength(), std::ssize(windowEnds), job);
    deviceSeries_->writeRows(*backend_, 0, context_);
    deviceSeries_->writeRows(*backend_, contextLength_, batch.values);
    for (int32_t& windowEnd : windowEnds) windowEnd += contextLength_;
    windowCount_ += std::ssize(windowEnds);

    // One core cannot aggregate errors as fast as a GPU delivers them.
    constexpr size_t kErrorsPerTask = 1 << 15;
    const int64_t sensorCount = batch.sensorCount;
    const int64_t scaleCount = model_.config.shape.signature.scaleCount;
    const size_t windowsPerTask = ceilDiv(kErrorsPerTask, sensorCount * scaleCount);
    size_t scoredCount = 0;
    scorer_->scoreWindows(windowEnds, [&](std::span<const ScoredWindow> windows, int term) {
        const std::span<float> scaleErrors = termErrors[term].scaleErrors;
        const std::span<float> contributions = termErrors[term].contributions;
        pool.runTasks(ceilDiv(windows.size(), windowsPerTask), [&](int64_t task, int) {
            const std::span<const ScoredWindow> rest = windows.subspan(task * windowsPerTask);
            WindowErrorAggregator aggregator(model_, batch);
            for (const auto& [index, sensorErrors] :
                 rest.first(std::min(windowsPerTask, rest.size()))) {
                const int64_t position = windowEnds[index] - contextLength_;
                aggregator.aggregateErrors(
                    BufferIndex(position), sensorErrors,
                    scaleErrors.subspan(position * scaleCount, scaleCount),
                    contributions.subspan(position * sensorCount, sensorCount));
            }
        });
        scoredCount += windows.size();
        job.reportProgress("Scoring", 1.0 * scoredCount / (windowEnds.size() * termCount_));
    });
}

}  // namespace mscred
