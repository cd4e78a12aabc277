#pragma once

#include "core/detector/operating/operating_stage.h"
#include "core/detector/training_settings.h"

namespace mscred {

/// Parses NAME=EXPRESSION. Throws InputError for another form and for invalid syntax.
SensorDefinition parseSensorDefinition(std::string_view text);

struct FittedOperatingRules {
    OperatingRules rules;
    OperatingBatch batch;  ///< The result of the rules for the whole series.
    std::vector<Diagnostic> notices;
};

/// Resolves the expressions of `settings` against `series`, and chooses the hold limits and the
/// settling time from the sorted `normalRows`. Throws InputError for an invalid expression or name,
/// and where no normal row is running.
FittedOperatingRules fitOperatingRules(const SeriesView& series, const TrainingSettings& settings,
                                       std::span<const RowRange> normalRows);

}  // namespace mscred
