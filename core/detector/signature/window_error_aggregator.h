#pragma once

#include <Eigen/Core>

#include "core/detector/model.h"
#include "core/detector/preprocess/preprocessed_series.h"

namespace mscred {

/// Reduces the errors of one window's sensors to one error for each scale, as
/// ScoringConfig::SensorAggregation describes. Unobserved sensors are left out.
class WindowErrorAggregator {
public:
    WindowErrorAggregator(const Model& model, const PreprocessedSeries& series)
        : model_(model),
          series_(series),
          diagonalErrors_(series.sensorCount),
          rowErrors_(series.sensorCount) {}

    /// `sensorErrors` is [sensors, scales]. Writes `scaleErrors`, with NaN if no sensor is observed
    /// at some scale. Adds each sensor's part of the errors to `contributions` unless it is empty.
    void aggregateErrors(BufferIndex windowEnd, std::span<const SensorError> sensorErrors,
                         std::span<float> scaleErrors, std::span<float> contributions = {});

private:
    const Model& model_;
    const PreprocessedSeries& series_;
    Eigen::ArrayXf diagonalErrors_;
    Eigen::ArrayXf rowErrors_;
};

}  // namespace mscred
