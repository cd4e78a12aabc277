#pragma once

#include <string>

#include "core/network/backends.h"

namespace mscred {

/// Where the work runs. Results depend on it only through rounding.
struct ComputeOptions {
    std::string backend{kAutoBackend};
    int threadCount = 0;  ///< 0 uses every core.
};

}  // namespace mscred
