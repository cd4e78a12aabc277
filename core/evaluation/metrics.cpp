#include "core/evaluation/metrics.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "core/base/thread_pool.h"
#include "core/compute/host_device.h"

namespace mscred {
namespace {

double computeRatio(double numerator, double denominator) {
    return denominator > 0 ? numerator / denominator : NAN;
}

DetectionMetrics::PrecisionRecall computePrecisionRecall(double truePositives,
                                                         double falsePositives,
                                                         double falseNegatives) {
    return {computeRatio(truePositives, truePositives + falsePositives),
            computeRatio(truePositives, truePositives + falseNegatives),
            computeRatio(2 * truePositives, 2 * truePositives + falsePositives + falseNegatives)};
}

/// Returns the offset from rows.first of the first non-zero element of `mask` within `rows`.
std::optional<int64_t> findFirstSetOffset(std::span<const uint8_t> mask, const RowRange& rows) {
    for (int64_t row = rows.first; row <= rows.last; ++row)
        if (mask[row] != 0) return row - rows.first;
    return std::nullopt;
}

}  // namespace

DetectionMetrics computeDetectionMetrics(std::span<const uint8_t> labels,
                                         std::span<const RowRange> alarms,
                                         std::span<const RowRange> trainedRows,
                                         std::span<const Time> times) {
    std::vector<uint8_t> faultMask(labels.begin(), labels.end());
    std::vector<uint8_t> alarmMask = makeRowMask(alarms, std::ssize(labels));
    DetectionMetrics metrics{.rowCount = std::ssize(labels)};
    for (const RowRange& rows : trainedRows) {
        std::fill_n(faultMask.begin() + rows.first, rows.getRowCount(), 0);
        std::fill_n(alarmMask.begin() + rows.first, rows.getRowCount(), 0);
        metrics.rowCount -= rows.getRowCount();
    }

    int64_t truePositives = 0;
    int64_t faultRowCount = 0;
    int64_t alarmRowCount = 0;
    for (size_t row = 0; row < labels.size(); ++row) {
        truePositives += faultMask[row] & alarmMask[row];
        faultRowCount += faultMask[row];
        alarmRowCount += alarmMask[row];
    }
    const int64_t falsePositives = alarmRowCount - truePositives;
    metrics.byRow =
        computePrecisionRecall(truePositives, falsePositives, faultRowCount - truePositives);
    metrics.falseAlarmRate = computeRatio(falsePositives, metrics.rowCount - faultRowCount);

    int64_t totalDelayRows = 0;
    double totalDelaySeconds = 0;
    for (const RowRange& fault : findMaskedRanges(faultMask)) {
        ++metrics.faultCount;
        const std::optional<int64_t> delayRows = findFirstSetOffset(alarmMask, fault);
        if (!delayRows) continue;
        ++metrics.detectedFaultCount;
        totalDelayRows += *delayRows;
        if (!times.empty())
            totalDelaySeconds += toSeconds(times[fault.first + *delayRows] - times[fault.first]);
    }
    for (const RowRange& alarm : findMaskedRanges(alarmMask))
        metrics.falseEventCount += findFirstSetOffset(faultMask, alarm) ? 0 : 1;
    metrics.byEvent = computePrecisionRecall(metrics.detectedFaultCount, metrics.falseEventCount,
                                             metrics.faultCount - metrics.detectedFaultCount);
    metrics.meanDelayRows = computeRatio(totalDelayRows, metrics.detectedFaultCount);
    if (!times.empty())
        metrics.meanDelaySeconds = computeRatio(totalDelaySeconds, metrics.detectedFaultCount);
    return metrics;
}

double computeAveragePrecision(std::span<const uint8_t> labels, std::span<const float> scores,
                               std::span<const RowRange> trainedRows) {
    const std::vector<uint8_t> trainedMask = makeRowMask(trainedRows, std::ssize(labels));
    const auto getScore = [&](size_t row) {
        return std::isnan(scores[row]) ? -INFINITY : scores[row];
    };
    // Recall changes only at the scores of anomalous rows, which are few, so only those are sorted.
    std::vector<float> thresholds;
    for (size_t row = 0; row < labels.size(); ++row)
        if (trainedMask[row] == 0 && labels[row] != 0) thresholds.push_back(getScore(row));
    std::ranges::sort(thresholds, std::greater());

    // A row's bin is the index of the first threshold that its score reaches.
    constexpr size_t kRowsPerTask = 1 << 16;
    const size_t taskCount = ceilDiv(labels.size(), kRowsPerTask);
    const auto bins = std::make_unique_for_overwrite<uint32_t[]>(labels.size());
    const int threadCount = taskCount > 4 ? 0 : 1;  // 0 selects every core.
    ThreadPool(threadCount).runTasks(taskCount, [&](int64_t task, int) {
        const size_t endRow = std::min((task + 1) * kRowsPerTask, labels.size());
        for (size_t row = task * kRowsPerTask; row < endRow; ++row)
            bins[row] = std::ranges::lower_bound(thresholds, getScore(row), std::greater()) -
                        thresholds.begin();
    });
    std::vector<int64_t> normalRowHistogram(thresholds.size() + 1);
    for (size_t row = 0; row < labels.size(); ++row)
        normalRowHistogram[bins[row]] += trainedMask[row] == 0 && labels[row] == 0 ? 1 : 0;

    double precisionSum = 0;
    double truePositives = 0;
    double falsePositives = 0;
    double tiedRowCount = 0;
    for (size_t i = 0; i < thresholds.size(); ++i) {
        tiedRowCount += 1;
        falsePositives += normalRowHistogram[i];
        if (i + 1 < thresholds.size() && thresholds[i + 1] == thresholds[i]) continue;
        truePositives += tiedRowCount;
        precisionSum +=
            std::exchange(tiedRowCount, 0) * truePositives / (truePositives + falsePositives);
    }
    return computeRatio(precisionSum, truePositives);
}

}  // namespace mscred
