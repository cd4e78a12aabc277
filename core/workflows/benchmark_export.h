#pragma once

#include "core/workflows/benchmark.h"

namespace mscred {

/// Returns a summary line, followed by one line for each stage that took time.
std::string describeBenchmark(const BenchmarkRequest& request, const BenchmarkResult& result);

/// Returns one line of JSON.
std::string formatBenchmarkJson(const BenchmarkRequest& request, const BenchmarkResult& result);

/// Returns a CSV table with one line for each of `rows`.
std::string formatComparisonCsv(const BenchmarkRequest& request,
                                std::span<const BackendComparison> rows);

/// Returns the scale lengths of `shape`, joined by `separator`.
std::string formatScaleLengths(const ModelShape& shape, std::string_view separator);

}  // namespace mscred
