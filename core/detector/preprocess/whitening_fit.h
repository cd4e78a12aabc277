#pragma once

#include "core/detector/preprocess/preprocessing_fit.h"

namespace mscred {

/// Adds the whitening matrices and control limits to parameters whose sensors have each been
/// fitted separately. The other arguments are those of fitPreprocessing().
void fitWhitening(FittedPreprocessing& fitted, const StepBatch& batch,
                  std::span<const Segment> fitSegments, ThreadPool& pool, const JobControl& job);

}  // namespace mscred
