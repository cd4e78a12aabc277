#pragma once

#include <filesystem>
#include <optional>

#include "core/detector/model.h"

namespace mscred {

/// The user's changes to how scores become events. An empty field keeps the model's value.
struct AlarmOverrides {
    std::optional<ThresholdRule> thresholdRule;
    std::optional<int> minStepCount;    ///< See EventRules.
    std::optional<int> mergeStepCount;  ///< See EventRules.
};

[[nodiscard]] Model applyAlarmOverrides(Model model, const AlarmOverrides& overrides);

/// Saves a copy of `model` that stores `overrides`, so that it finds the same events when loaded.
void saveModelWithOverrides(const Model& model, const AlarmOverrides& overrides,
                            const std::filesystem::path& path);

}  // namespace mscred
