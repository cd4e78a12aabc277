#pragma once

#include <cstdint>
#include <span>

namespace mscred {

/// A colour packed as 0xRRGGBB.
using Rgb = uint32_t;

enum class ColourMap {
    Sequential,  ///< Viridis: lightness rises evenly with the value.
    Diverging,   ///< Blue through a light neutral to red, for signed values.
};

inline constexpr int kGradientColourCount = 255;
inline constexpr Rgb kMissingColour = 0x9AA0A6;

/// Maps values in [low, high] linearly to colours. Values outside that interval are clamped.
struct ColourScale {
    ColourMap colourMap = ColourMap::Sequential;
    float low = 0.0F;
    float high = 1.0F;

    static ColourScale makeDivergingScale(float limit) {
        return {ColourMap::Diverging, -limit, limit};
    }

    /// Returns the index of `value` in getPalette(). NaN maps to the last entry, kMissingColour.
    uint8_t getPaletteIndex(float value) const;
    /// Returns kGradientColourCount colours from `low` to `high`, followed by kMissingColour.
    std::span<const Rgb> getPalette() const;
};

}  // namespace mscred
