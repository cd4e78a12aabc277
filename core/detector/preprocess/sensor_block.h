#pragma once

#include <Eigen/Core>
#include <array>

#include "core/detector/preprocess/preprocessing_parameters.h"
#include "core/timeseries/step_batch.h"

namespace mscred {

/// Steps are preprocessed in blocks of this length. A shorter block is padded, so that a step goes
/// through the same floating-point operations wherever it lies.
inline constexpr int kBlockLength = 128;

struct StepBlock {
    Interval<StepIndex> steps;
    StepIndex segmentFirstStep;  ///< The filter reads no earlier step.
};

/// Splits the parts of `segments` from `firstStep` on into blocks.
std::vector<StepBlock> splitIntoBlocks(std::span<const Segment> segments, StepIndex firstStep = {});

/// An innovation that reads a forward-filled value, or spans a skipped sample, is replaced by one
/// from a multiple of this many steps earlier. The stride exceeds the default fill limit plus
/// kFilterOrder.
inline constexpr int kSubstitutionStride = 16;
inline constexpr int kMaxSubstitutionLag = 3 * kSubstitutionStride;
inline constexpr int kSensorHistoryLength = kMaxSubstitutionLag + kFilterOrder;

/// One sensor's steps before a batch, oldest first.
struct SensorHistory {
    std::array<double, kSensorHistoryLength> values{};
    std::array<uint8_t, kSensorHistoryLength> fillFlags{};
    std::vector<StepIndex> stepsAfterSkips;

    void appendBatch(const StepBatch& batch, int sensor);
};

/// The part of preprocessing that treats each sensor separately. The matrices are [kBlockLength,
/// sensors], with NaN where a value that they depend on is missing.
struct SensorBlock {
    Eigen::MatrixXf standardisedValues;
    Eigen::MatrixXf innovations;
    /// Half the standardised StepBatch::roundingSteps. Empty where the block has none.
    Eigen::MatrixXf roundingErrors;

    /// `outlierBounds` may be empty. `history` is read only where the block's segment began before
    /// the batch.
    void computeValues(const StepBatch& batch, const StepBlock& block,
                       const PreprocessingParameters& parameters,
                       std::span<const OutlierBounds> outlierBounds = {},
                       std::span<const SensorHistory> history = {});
};

inline Eigen::Map<const Eigen::MatrixXf> mapSquareMatrix(const std::vector<float>& cells,
                                                         int size) {
    return {cells.data(), size, size};
}

}  // namespace mscred
