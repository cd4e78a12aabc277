#include "core/detector/detection.h"

namespace mscred {

std::optional<StepIndex> Detection::findDeviationStep(int64_t row) const {
    const std::optional<StepIndex> step = getStepAxis().findOwnStep(row);
    return step && step->getValue() < std::ssize(deviations.maxRatios) ? step : std::nullopt;
}

double Detection::getExpectedValue(int64_t row, int sensor) const {
    const std::optional<StepIndex> step = findDeviationStep(row);
    if (!step) return NAN;
    return standardisedToDataUnits[sensor].convertValue(
        deviations.expected[deviations.getCellIndex(*step, sensor)]);
}

double Detection::getNormalBand(int64_t row, int sensor) const {
    const std::optional<StepIndex> step = findDeviationStep(row);
    if (!step) return NAN;
    return standardisedToDataUnits[sensor].factor *
           deviations.bands[deviations.getCellIndex(*step, sensor)];
}

float Detection::getDeviationScore(int64_t row, int sensor) const {
    const std::optional<StepIndex> step = findDeviationStep(row);
    return step ? convertRatioToScore(deviations.getRatio(*step, sensor)) : 0;
}

}  // namespace mscred
