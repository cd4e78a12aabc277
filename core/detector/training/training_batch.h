#pragma once

#include "core/detector/detector_config.h"
#include "core/detector/random_generator.h"
#include "core/network/network_optimiser.h"

namespace mscred {

/// The windows of one optimiser iteration.
///
/// An autoencoder whose input contains its target converges to the identity, and then reconstructs
/// faults too. Under the denoising objective `faults` therefore perturbs each input window, and the
/// target is the unperturbed last frame. The residual then estimates a fault's effect on the frame.
struct TrainingBatch {
    std::vector<int32_t> windowEnds;
    FaultBatch faults;  ///< Empty under the reconstruction objective.
};

/// Samples `windowCount` of `candidateWindowEnds`, with replacement.
TrainingBatch sampleTrainingBatch(const DetectorConfig& config,
                                  std::span<const int32_t> candidateWindowEnds, int windowCount,
                                  RandomGenerator& random);

}  // namespace mscred
