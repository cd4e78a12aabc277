#include "core/detector/model.h"

#include <algorithm>
#include <format>

#include "core/detector/hash.h"

namespace mscred {

std::optional<int> Model::findDefinition(int sensor) const {
    const std::vector<SensorDefinition>& definitions = operatingRules.definitions;
    const auto match = std::ranges::find(definitions, sensorNames[sensor], &SensorDefinition::name);
    if (match == definitions.end()) return std::nullopt;
    return match - definitions.begin();
}

std::vector<std::string> Model::listSourceNames() const {
    std::vector<std::string> names;
    for (int sensor = 0; sensor < std::ssize(sensorNames); ++sensor)
        if (!findDefinition(sensor)) names.push_back(sensorNames[sensor]);
    for (const ExpressionInput& input : operatingRules.inputs)
        if (!std::ranges::contains(names, input.name)) names.push_back(input.name);
    return names;
}

std::string Model::computeIdentity() const {
    uint64_t hash = computeHash(parameters, computeHash(calibration.quantiles));
    for (const std::string& name : sensorNames) hash = computeHash(name, hash);
    return std::format("{:016x}", computeHash(preprocessing.offset, hash));
}

}  // namespace mscred
