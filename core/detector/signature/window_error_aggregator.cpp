#include "core/detector/signature/window_error_aggregator.h"

#include <algorithm>

namespace mscred {

void WindowErrorAggregator::aggregateErrors(BufferIndex windowEnd,
                                            std::span<const SensorError> sensorErrors,
                                            std::span<float> scaleErrors,
                                            std::span<float> contributions) {
    const ScoringConfig& scoring = model_.config.scoring;
    const int sensorCount = series_.sensorCount;
    const int scaleCount = std::ssize(scaleErrors);
    const bool isSum = scoring.sensorAggregation == ScoringConfig::SensorAggregation::Sum;
    const float rowWeight = isSum ? 1.0F : 1.0F / sensorCount;
    const float diagonalWeight = isSum ? 0.0F : 1.0F;
    const int scoredScaleCount =
        scoring.scaleAggregation == ScoringConfig::ScaleAggregation::Shortest ? 1 : scaleCount;

    for (int scale = 0; scale < scaleCount; ++scale) {
        int observedCount = 0;
        for (int sensor = 0; sensor < sensorCount; ++sensor) {
            const bool isObserved = series_.isSensorObserved(windowEnd, sensor, scale);
            observedCount += isObserved ? 1 : 0;
            const SensorError error =
                isObserved ? sensorErrors[sensor * scaleCount + scale] : SensorError{};
            diagonalErrors_[sensor] = diagonalWeight * error.diagonal;
            rowErrors_[sensor] = rowWeight * error.rowSum;
        }
        if (observedCount == 0) {
            std::ranges::fill(scaleErrors, NAN);
            return;
        }
        // A mean would dilute one faulty sensor among many more than a root mean square does.
        scaleErrors[scale] =
            isSum ? rowErrors_.sum()
                  : std::sqrt((diagonalErrors_ + rowErrors_).square().sum() / observedCount);
        if (contributions.empty() || scale >= scoredScaleCount) continue;
        // An off-diagonal cell belongs to two sensors, so each is attributed half.
        Eigen::Map<Eigen::ArrayXf>(contributions.data(), sensorCount) +=
            model_.scaleFactors[scale] * (diagonalErrors_ + rowErrors_ / 2);
    }
}

}  // namespace mscred
