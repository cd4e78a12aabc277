#pragma once

#include <string>
#include <vector>

#include "core/timeseries/time.h"

namespace mscred {

inline constexpr size_t kMaxDefinitionCount = 256;

/// A calculated sensor. Its expression may read inputs and earlier definitions.
struct SensorDefinition {
    std::string name;
    std::string expression;

    bool operator==(const SensorDefinition&) const = default;
};

/// A sensor of the data that an expression reads. It need not be modelled.
struct ExpressionInput {
    std::string name;
    std::string unit;       ///< That of the training data, to which later data is converted.
    int64_t holdLimit = 0;  ///< The number of time steps for which a value is forward-filled.
    bool isReadByCondition = false;  ///< Directly, or through a definition.

    bool operator==(const ExpressionInput&) const = default;
};

/// The running condition and the calculated sensors of a model. Both are empty by default.
struct OperatingRules {
    std::string runningCondition;
    std::vector<SensorDefinition> definitions;
    std::vector<ExpressionInput> inputs;
    int64_t settlingStepCount = 0;  ///< The time steps after each start that are not scored.
    /// The length of the time steps above. Zero without times, where each row is one step.
    Duration timeStep{};

    bool hasRunningCondition() const { return !runningCondition.empty(); }
    bool isEmpty() const { return !hasRunningCondition() && definitions.empty(); }
    bool operator==(const OperatingRules&) const = default;
};

}  // namespace mscred
