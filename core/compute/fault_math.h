#pragma once

#include "core/compute/signature_math.h"

namespace mscred {

/// The rows [firstRow, endRow) that an injected fault perturbs, relative to the first row of its
/// window.
struct FaultInterval {
    int32_t firstRow = 0;
    int32_t endRow = 0;
};

/// The effect of an injected fault on one sensor: perturbed value = gain * value + shift.
struct AffinePerturbation {
    float gain = 1;
    float shift = 0;
};

/// A view of windows of a series with one fault injected into each. Perturbed values are clamped to
/// [-kMaxSeriesMagnitude, kMaxSeriesMagnitude].
struct FaultInjectionView {
    const float* series;                      ///< [rows, sensors]
    const int32_t* windowEndRows;             ///< [windows]
    const FaultInterval* faultIntervals;      ///< [windows]
    const AffinePerturbation* perturbations;  ///< [windows, sensors]
    int windowCount;
    int windowRowCount;  ///< The number of rows that one window covers.
    int sensorCount;

    MSCRED_HOST_DEVICE float getPerturbedValue(int window, int row, int sensor) const {
        const float value =
            series[int64_t{windowEndRows[window] + 1 - windowRowCount + row} * sensorCount +
                   sensor];
        if (row < faultIntervals[window].firstRow || row >= faultIntervals[window].endRow)
            return value;
        const AffinePerturbation perturbation = perturbations[window * sensorCount + sensor];
        const float perturbedValue = value * perturbation.gain + perturbation.shift;
        return perturbedValue < -kMaxSeriesMagnitude  ? -kMaxSeriesMagnitude
               : perturbedValue > kMaxSeriesMagnitude ? kMaxSeriesMagnitude
                                                      : perturbedValue;
    }

    /// Writes the perturbed values of `window` to its slice of `perturbedRows` [windows,
    /// windowRowCount, sensors]. It runs on the host only.
    void writeWindow(int window, float* perturbedRows) const {
        perturbedRows += int64_t{window} * windowRowCount * sensorCount;
        for (int row = 0; row < windowRowCount; ++row)
            for (int sensor = 0; sensor < sensorCount; ++sensor)
                *perturbedRows++ = getPerturbedValue(window, row, sensor);
    }
};

}  // namespace mscred
