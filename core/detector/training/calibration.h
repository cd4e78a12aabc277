#pragma once

#include "core/detector/training/training_data.h"

namespace mscred {

enum class ScoringMode { WithNetwork, WithoutNetwork };

/// Sets the residual inverse variances, scale factors and calibration of `model` from validation
/// windows. `scorer` has the model's parameters and reads data.series. Cancellation leaves the
/// model unchanged.
///
/// The sliding minimum acts only on consecutive windows, so a scattered sample gives a threshold
/// that is too high rather than too low.
void calibrateModel(Model& model, Scorer& scorer, const TrainingData& data,
                    std::span<const int32_t> windowEnds, ScoringMode scoringMode,
                    const JobControl& job);

}  // namespace mscred
