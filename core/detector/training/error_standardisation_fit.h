#pragma once

#include "core/detector/training/training_data.h"

namespace mscred {

/// Estimates each cell's mean and variance from the frames of data.fitWindowEnds. It needs no
/// network, and leaves ErrorStandardisation::residualInverseVariance at 0.
ErrorStandardisation fitErrorStandardisation(const TrainingData& data, const JobControl& job);

/// Estimates ErrorStandardisation::residualInverseVariance from the residuals of the network in
/// `scorer` on validation windows.
std::vector<float> fitResidualInverseVariances(Scorer& scorer, const TrainingData& data,
                                               std::span<const int32_t> windowEnds,
                                               const JobControl& job);

}  // namespace mscred
