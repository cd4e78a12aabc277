#pragma once

#include <cstdint>

namespace mscred {

/// What the running condition says about a row. Only a Running row gets a time step.
enum class OperatingMode : uint8_t {
    Running,
    Off,
    Settling,  ///< The condition holds, but the settling time since the last start has not passed.
    Unknown,   ///< An input of the condition has no value.
};

}  // namespace mscred
