#pragma once

#include <span>

#include "core/detector/model.h"

namespace mscred {

/// Turns the errors [steps, scales] of consecutive windows into those of their last steps, in
/// place, and writes each step's score.
///
/// At each scale a step takes the smallest error of the frames that contain it, so that an alarm
/// ends with its cause. That is smoothed and multiplied by Model::scaleFactors. NaN stays NaN, and
/// does not affect its neighbours.
void scoreConsecutiveSteps(const Model& model, std::span<float> scaleErrors,
                           std::span<float> scores);

}  // namespace mscred
