#pragma once

#include <functional>
#include <optional>

#include "core/detector/model.h"
#include "core/network/network_optimiser.h"

namespace mscred {

/// The state of training at the end of an epoch.
struct Checkpoint {
    uint64_t jobHash = 0;  ///< Of the data, the configuration and the initial parameters.
    Model bestModel;       ///< With the losses of every epoch so far.
    OptimiserState optimiser;
};

/// Where training keeps its Checkpoint. With empty functions it keeps none.
struct CheckpointStore {
    /// Returns nothing where there is none, and throws InputError for a damaged one.
    std::function<std::optional<Checkpoint>()> load;
    /// Throws std::runtime_error on failure.
    std::function<void(const Checkpoint&)> save;
};

}  // namespace mscred
