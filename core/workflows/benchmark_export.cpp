#include "core/workflows/benchmark_export.h"

#include <format>
#include <ranges>
#include <utility>

#include "core/base/strings.h"
#include "core/io/export.h"
#include "core/report/json.h"

namespace mscred {
namespace {

std::string_view getTaskName(BenchmarkTask task) {
    return kBenchmarkTaskNames[std::to_underlying(task)];
}

}  // namespace

std::string describeBenchmark(const BenchmarkRequest& request, const BenchmarkResult& result) {
    std::string text = std::format("{} on {}: {:.4f} ms for a batch of {}, {:.0f} windows/s",
                                   getTaskName(request.task), result.backend, result.seconds * 1e3,
                                   result.batchSize, result.getWindowsPerSecond());
    for (const Stage stage : kStages) {
        if (result.stages[stage] == 0) continue;
        text +=
            std::format("\n  {:<12}{:>10.4f} ms", getStageName(stage), result.stages[stage] * 1e3);
    }
    return text;
}

std::string formatBenchmarkJson(const BenchmarkRequest& request, const BenchmarkResult& result) {
    OrderedJson json{{"task", getTaskName(request.task)},
                     {"backend", result.backend},
                     {"sensors", request.shape.network.sensorCount},
                     {"width", request.shape.network.width},
                     {"batch", result.batchSize},
                     {"ms", result.seconds * 1e3},
                     {"windows_per_s", result.getWindowsPerSecond()}};
    for (const Stage stage : kStages)
        json["stages_ms"][std::string(getStageName(stage))] = result.stages[stage] * 1e3;
    return dumpJson(json);
}

std::string formatComparisonCsv(const BenchmarkRequest& request,
                                std::span<const BackendComparison> rows) {
    const ModelShape& shape = request.shape;
    std::string text =
        "backend,device,task,sensors,width,batch,windows_per_s,speed_up,largest_difference";
    for (const Stage stage : kStages) text += std::format(",{}_s_per_window", getStageName(stage));
    text += ",scales,steps,stride\n";
    for (const BackendComparison& row : rows) {
        text += std::format("{},{},{}", row.backend, formatCsvField(row.detail),
                            getTaskName(request.task));
        const auto appendValue = [&](double value) {
            text += ',';
            if (row.result) appendCsvNumber(text, value);
        };
        const BenchmarkResult result = row.result.value_or(BenchmarkResult{});
        for (const int count : {shape.network.sensorCount, shape.network.width, result.batchSize})
            appendValue(count);
        for (const double value :
             {result.getWindowsPerSecond(), row.speedUp, row.maxAbsoluteDifference})
            appendValue(value);
        for (const Stage stage : kStages) appendValue(result.stages[stage] / result.batchSize);
        text += std::format(",{},{},{}\n", formatScaleLengths(shape, "|"),
                            shape.network.sequenceLength, shape.frameStride);
    }
    return text;
}

std::string formatScaleLengths(const ModelShape& shape, std::string_view separator) {
    const std::span lengths(shape.signature.scaleLengths, shape.signature.scaleCount);
    return joinTexts(
        std::views::transform(lengths, [](int length) { return std::to_string(length); }),
        separator);
}

}  // namespace mscred
