#include "core/workflows/alarm_overrides.h"

#include "core/io/model/model_file.h"

namespace mscred {

Model applyAlarmOverrides(Model model, const AlarmOverrides& overrides) {
    EventRules& rules = model.eventRules;
    model.thresholdRule = overrides.thresholdRule.value_or(model.thresholdRule);
    rules.minStepCount = overrides.minStepCount.value_or(rules.minStepCount);
    rules.mergeStepCount = overrides.mergeStepCount.value_or(rules.mergeStepCount);
    return model;
}

void saveModelWithOverrides(const Model& model, const AlarmOverrides& overrides,
                            const std::filesystem::path& path) {
    saveModel(applyAlarmOverrides(model, overrides), path);
}

}  // namespace mscred
