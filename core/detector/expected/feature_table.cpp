#include "core/detector/expected/feature_table.h"

#include <algorithm>

namespace mscred {

int64_t FeatureTable::appendSteps(const StepBatch& batch, const ExpectedValueModel& model,
                                  std::span<const OutlierBounds> outlierBounds, ThreadPool& pool) {
    const int64_t keptCount = std::min<int64_t>(values.cols(), kMaxLagLength);
    const int64_t discardedCount = values.cols() - keptCount;
    segmentFirstColumns.erase(segmentFirstColumns.begin(), segmentFirstColumns.end() - keptCount);
    for (int64_t& column : segmentFirstColumns)
        column = std::max<int64_t>(column - discardedCount, 0);

    std::vector<int64_t> batchOffsets;
    for (const auto [first, end] : batch.segments) {
        const int64_t firstColumn = first < batch.steps.first ? segmentFirstColumns.back()
                                                              : std::ssize(segmentFirstColumns);
        for (StepIndex step = std::max(first, batch.steps.first); step < end; ++step) {
            segmentFirstColumns.push_back(firstColumn);
            batchOffsets.push_back(step - batch.steps.first);
        }
    }
    Eigen::MatrixXf extended(model.getSensorCount(), std::ssize(segmentFirstColumns));
    if (keptCount > 0) extended.leftCols(keptCount) = values.rightCols(keptCount);
    values = std::move(extended);

    constexpr int64_t kStepsPerTask = 256;
    constexpr double kMaxMagnitude = 1e6;  // Far above any alarm; its square is far from overflow.
    pool.runTasks(
        (std::ssize(batchOffsets) + kStepsPerTask - 1) / kStepsPerTask, [&](int64_t task, int) {
            const int64_t end = std::min((task + 1) * kStepsPerTask, std::ssize(batchOffsets));
            for (int sensor = 0; sensor < model.getSensorCount(); ++sensor) {
                const OutlierBounds bounds =
                    outlierBounds.empty() ? OutlierBounds() : outlierBounds[sensor];
                for (int64_t i = task * kStepsPerTask; i < end; ++i) {
                    const double value = bounds.maskOutlier(batch.columns[sensor][batchOffsets[i]]);
                    values(sensor, keptCount + i) =
                        std::clamp((value - model.offset[sensor]) / model.scale[sensor],
                                   -kMaxMagnitude, kMaxMagnitude);
                }
            }
        });
    return keptCount;
}

void FeatureTable::computeFeatures(int64_t column, int lagLength, Eigen::VectorXf& features) const {
    const Eigen::Index sensorCount = values.rows();
    features.resize(lagLength > 0 ? 2 * sensorCount : sensorCount);
    features.head(sensorCount) = values.col(column);
    if (lagLength == 0) return;
    const int64_t firstColumn = std::max(column - lagLength, segmentFirstColumns[column]);
    for (Eigen::Index sensor = 0; sensor < sensorCount; ++sensor) {
        float sum = 0;
        float count = 0;
        for (int64_t earlier = firstColumn; earlier < column; ++earlier) {
            if (std::isnan(values(sensor, earlier))) continue;
            sum += values(sensor, earlier);
            count += 1;
        }
        features[sensorCount + sensor] = count > 0 ? sum / count : features[sensor];
    }
}

}  // namespace mscred
