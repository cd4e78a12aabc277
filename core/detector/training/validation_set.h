#pragma once

#include "core/detector/training/training_batch.h"
#include "core/detector/training/training_data.h"

namespace mscred {

/// A fixed TrainingBatch of validation windows, on which every epoch's loss is measured.
class ValidationSet {
public:
    ValidationSet(Backend& backend, const TrainingData& data);

    int getWindowCount() const { return static_cast<int>(targets_.size()); }
    /// Returns the mean squared error of the network in `scorer`, and leaves that on this set's
    /// series.
    double computeLoss(Scorer& scorer, const JobControl& job) const;
    /// Returns the mean squared error of a network whose output is zero.
    double computeZeroPredictionLoss() const;

private:
    ValidationSet(Backend& backend, const TrainingData& data, const TrainingBatch& batch);

    DeviceSeries series_;  ///< The perturbed windows, one after the other.
    std::vector<int32_t> windowEnds_;
    std::vector<std::vector<float>> targets_;
};

}  // namespace mscred
