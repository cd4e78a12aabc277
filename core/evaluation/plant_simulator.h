#pragma once

#include "core/base/job_control.h"
#include "core/io/series.h"
#include "core/timeseries/row_range.h"

namespace mscred {

enum class FaultKind {
    Spike,           ///< An offset of three rows.
    Offset,          ///< Adds a constant.
    Drift,           ///< Adds a linear ramp.
    Stuck,           ///< Repeats the fault's first value.
    NoiseBurst,      ///< Adds Gaussian noise.
    BrokenRelation,  ///< The values stay in range, but follow another pump's load.
    Sustained,       ///< A small offset up to the last row, within the range that the load causes.
};

std::string_view getFaultName(FaultKind kind);

struct InjectedFault {
    FaultKind kind = FaultKind::Spike;
    int sensor = 0;
    RowRange rows;
};

/// The defaults generate datasets/demo.csv.
struct SimulationOptions {
    int sensorCount = 12;
    int64_t rowCount = 10'080;
    uint64_t seed = 0;
    bool hasFaults = true;     ///< One fault of each kind that fits, in the second half.
    bool isSwitching = false;  ///< Each pump starts and stops every few hours.
};

struct SimulatedPlant {
    Series series;  ///< Labelled, with a sampling interval of one minute.
    std::vector<InjectedFault> faults;
};

/// Simulates cooling-water pumps that follow a shared demand, with six sensors on each pump.
SimulatedPlant simulatePlant(const SimulationOptions& options = {}, const JobControl& job = {});

}  // namespace mscred
