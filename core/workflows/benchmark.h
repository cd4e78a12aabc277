#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/base/job_control.h"
#include "core/detector/compute_options.h"
#include "core/detector/detector_config.h"

namespace mscred {

enum class BenchmarkTask {
    Train,    ///< One Adam iteration on a batch of independent windows.
    Score,    ///< One batch of consecutive windows, including the download of their errors.
    Latency,  ///< The same for a single window.
};

/// In the order of BenchmarkTask.
inline constexpr std::array<std::string_view, 3> kBenchmarkTaskNames{"train", "score", "latency"};

/// Throws InputError unless `name` is one of kBenchmarkTaskNames.
BenchmarkTask parseBenchmarkTask(std::string_view name);

/// A workload of random data for the NetworkOptimiser or the Scorer.
struct BenchmarkRequest {
    BenchmarkTask task = BenchmarkTask::Train;
    ModelShape shape{.network = {.sensorCount = 30}};
    int batchSize = 0;  ///< 0 selects 32 for training, and Scorer::chooseBatchSize() for scoring.
};

/// Returns the request that has the shape and batch size with which `config` performs `task`.
BenchmarkRequest makeBenchmarkRequest(BenchmarkTask task, const DetectorConfig& config);

struct BenchmarkResult {
    std::string backend;  ///< The backend that ran, never "auto".
    int batchSize = 0;
    double seconds = 0;  ///< The median duration of one batch.
    StageTimes stages;   ///< The mean duration of each stage in one batch.

    double getWindowsPerSecond() const { return batchSize / seconds; }
};

BenchmarkResult runBenchmark(const BenchmarkRequest& request, const ComputeOptions& compute,
                             const JobControl& job = {});

struct BackendComparison {
    std::string backend;
    std::string detail;  ///< The device's name, or the reason why there is no result.
    /// Batch sizes may differ between backends, so compare the times per window.
    std::optional<BenchmarkResult> result;
    double speedUp = 0;  ///< The throughput divided by that of the cpu backend.
    /// Between a reconstructed cell and the cpu backend's, for the same weights and windows.
    double maxAbsoluteDifference = 0;
};

/// Runs `request` on each available backend. Returns a row for every backend, cpu first.
std::vector<BackendComparison> compareBackends(const BenchmarkRequest& request,
                                               const JobControl& job = {});

}  // namespace mscred
