#include "core/workflows/benchmark.h"

#include <algorithm>
#include <format>
#include <random>
#include <ranges>

#include "core/base/strings.h"
#include "core/network/network_optimiser.h"
#include "core/network/scorer.h"

namespace mscred {
namespace {

/// Returns uniformly distributed values [rows, sensors] for `windowCount` consecutive windows.
std::vector<float> generateRandomRows(const ModelShape& shape, int windowCount) {
    const size_t rowCount =
        shape.getWindowRowCount() + static_cast<size_t>(windowCount) * shape.frameStride;
    std::vector<float> values(rowCount * shape.network.sensorCount);
    std::minstd_rand generator;
    std::uniform_real_distribution<float> uniform;
    std::ranges::generate(values, [&] { return uniform(generator); });
    return values;
}

/// Random weights, and random input for `windowCount` windows that are one frame stride apart.
struct BenchmarkData {
    BenchmarkData(Backend& backend, const ModelShape& shape, int windowCount)
        : series(backend, generateRandomRows(shape, windowCount), shape.network.sensorCount),
          parameters(generateInitialParameters(shape.network, 0)) {
        for (int index = 0; index < windowCount; ++index)
            windowEndRows.push_back(shape.getWindowRowCount() - 1 + index * shape.frameStride);
    }

    DeviceSeries series;
    std::vector<float> parameters;
    std::vector<int32_t> windowEndRows;
};

/// `runRound` processes `batchCount` batches and waits for them. Its first call is a warm-up.
BenchmarkResult timeRounds(Backend& backend, int batchSize, int batchCount, const JobControl& job,
                           const std::function<void()>& runRound) {
    constexpr size_t kMinRoundCount = 3;
    constexpr double kMinTotalSeconds = 0.5;
    runRound();
    backend.collectStageTimes();
    std::vector<double> batchSeconds;
    const Stopwatch totalStopwatch;
    while (batchSeconds.size() < kMinRoundCount ||
           totalStopwatch.getElapsedSeconds() < kMinTotalSeconds) {
        job.throwIfCancelled();
        const Stopwatch roundStopwatch;
        runRound();
        batchSeconds.push_back(roundStopwatch.getElapsedSeconds() / batchCount);
    }
    std::ranges::sort(batchSeconds);
    const auto totalBatchCount = static_cast<double>(batchSeconds.size() * batchCount);
    return {std::string(backend.getName()), batchSize, batchSeconds[batchSeconds.size() / 2],
            backend.collectStageTimes() * (1 / totalBatchCount)};
}

BenchmarkResult timeTraining(Backend& backend, const BenchmarkRequest& request, int batchCount,
                             const JobControl& job) {
    constexpr float kLearningRate = 2e-4F;
    constexpr int kDefaultBatchSize = 32;
    const int batchSize = request.batchSize > 0 ? request.batchSize : kDefaultBatchSize;
    const BenchmarkData data(backend, request.shape, batchSize);
    NetworkOptimiser optimiser(backend, request.shape, data.series, batchSize, {data.parameters});
    return timeRounds(backend, batchSize, batchCount, job, [&] {
        for (int batch = 0; batch < batchCount; ++batch)
            optimiser.runIteration(data.windowEndRows, kLearningRate);
        optimiser.collectMeanLoss();
    });
}

BenchmarkResult timeScoring(Backend& backend, const BenchmarkRequest& request, int batchCount,
                            const JobControl& job) {
    constexpr int kMaxRandomRowCount = 1 << 22;  // Bounds the memory for a long stride.
    const ModelShape& shape = request.shape;
    int batchSize = request.task == BenchmarkTask::Latency ? 1 : request.batchSize;
    if (batchSize == 0) {
        batchSize = Scorer::chooseBatchSize(backend, shape,
                                            kMaxRandomRowCount / (batchCount * shape.frameStride));
    }
    const BenchmarkData data(backend, shape, batchSize * batchCount);
    Scorer scorer(backend, shape, data.series, batchSize);
    scorer.setParameters(data.parameters);
    std::vector<float> scores(data.windowEndRows.size());
    const auto storeScores = [&](std::span<const ScoredWindow> scoredWindows, int /*term*/) {
        for (const auto& [index, errors] : scoredWindows) scores[index] = errors[0].rowSum;
    };
    return timeRounds(backend, batchSize, batchCount, job,
                      [&] { scorer.scoreWindows(data.windowEndRows, storeScores); });
}

BenchmarkResult timeTask(Backend& backend, const BenchmarkRequest& request, const JobControl& job) {
    // A GPU receives several batches per round, as it does on a long file. With a single batch, the
    // synchronisation would dominate the time.
    const int batchCount = backend.getName() == "cpu" ? 1 : 10;
    return request.task == BenchmarkTask::Train ? timeTraining(backend, request, batchCount, job)
                                                : timeScoring(backend, request, batchCount, job);
}

/// Returns the reconstructed cells of four windows, whose input is the same for every backend.
std::vector<float> reconstructSampleWindows(Backend& backend, const ModelShape& shape) {
    constexpr int kWindowCount = 4;
    const BenchmarkData data(backend, shape, kWindowCount);
    Scorer scorer(backend, shape, data.series, kWindowCount);
    scorer.setParameters(data.parameters);
    std::vector<float> cells;
    scorer.reconstructWindows(data.windowEndRows, [&](size_t index, auto /*observed*/, auto frame) {
        cells.resize(kWindowCount * frame.size());
        std::ranges::copy(frame, cells.data() + index * frame.size());
    });
    return cells;
}

/// Returns NaN if any difference is NaN.
double computeMaxAbsoluteDifference(std::span<const float> cells,
                                    std::span<const float> referenceCells) {
    double maximum = 0;
    for (const auto [cell, referenceCell] : std::views::zip(cells, referenceCells)) {
        const double difference = std::abs(cell - referenceCell);
        if (std::isnan(difference)) return difference;
        maximum = std::max(maximum, difference);
    }
    return maximum;
}

}  // namespace

BenchmarkTask parseBenchmarkTask(std::string_view name) {
    const auto* match = std::ranges::find(kBenchmarkTaskNames, name);
    if (match == kBenchmarkTaskNames.end())
        throw InputError(std::format("The benchmark task {} is unknown.", quoteText(name)));
    return static_cast<BenchmarkTask>(match - kBenchmarkTaskNames.begin());
}

BenchmarkRequest makeBenchmarkRequest(BenchmarkTask task, const DetectorConfig& config) {
    return {task, config.shape, task == BenchmarkTask::Train ? config.training.batchSize : 0};
}

BenchmarkResult runBenchmark(const BenchmarkRequest& request, const ComputeOptions& compute,
                             const JobControl& job) {
    return timeTask(*makeBackend(compute.backend, {compute.threadCount, job.stopToken}), request,
                    job);
}

std::vector<BackendComparison> compareBackends(const BenchmarkRequest& request,
                                               const JobControl& job) {
    const std::vector<BackendStatus> statuses = listBackends();
    std::vector<BackendComparison> rows;
    std::vector<float> cpuCells;
    for (const BackendStatus& status : statuses) {
        job.reportProgress("Timing " + status.name,
                           static_cast<double>(rows.size()) / statuses.size());
        BackendComparison& row = rows.emplace_back(status.name, status.detail);
        if (!status.isAvailable) continue;
        const bool isCpu = rows.size() == 1;
        try {
            const auto backend = makeBackend(status.name, {.stopToken = job.stopToken});
            const std::vector<float> cells = reconstructSampleWindows(*backend, request.shape);
            if (isCpu) cpuCells = cells;
            row.maxAbsoluteDifference = computeMaxAbsoluteDifference(cells, cpuCells);
            row.result = timeTask(*backend, request, job);
            row.speedUp =
                row.result->getWindowsPerSecond() / rows.front().result->getWindowsPerSecond();
        } catch (const BackendError& error) {
            if (isCpu) throw;
            row.detail = error.what();
        }
    }
    return rows;
}

}  // namespace mscred
