#pragma once

#include <optional>
#include <string_view>

namespace mscred {

/// The affine map between two units of one quantity: converted = factor * value + offset.
struct UnitConversion {
    double factor = 1;
    double offset = 0;

    double convertValue(double value) const { return factor * value + offset; }
    UnitConversion getInverse() const { return {1 / factor, -offset / factor}; }
    bool isIdentity() const { return factor == 1 && offset == 0; }
};

/// Returns the identity for two spellings of one unit and where either unit is empty. Returns
/// nothing where the units differ and are not known to measure the same quantity.
std::optional<UnitConversion> findUnitConversion(std::string_view sourceUnit,
                                                 std::string_view targetUnit);

}  // namespace mscred
