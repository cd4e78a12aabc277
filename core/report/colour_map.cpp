#include "core/report/colour_map.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace mscred {
namespace {

using AnchorColours = std::array<Rgb, 11>;
using Palette = std::array<Rgb, kGradientColourCount + 1>;

// Evenly spaced samples of viridis (van der Walt and Smith) and ColorBrewer's RdBu (Brewer).
constexpr AnchorColours kViridis{0x440154, 0x482475, 0x414487, 0x355F8D, 0x2A788E, 0x21918C,
                                 0x22A884, 0x44BF70, 0x7AD151, 0xBDDF26, 0xFDE725};
constexpr AnchorColours kBlueToRed{0x053061, 0x2166AC, 0x4393C3, 0x92C5DE, 0xD1E5F0, 0xF7F7F7,
                                   0xFDDBC7, 0xF4A582, 0xD6604D, 0xB2182B, 0x67001F};

Palette interpolatePalette(const AnchorColours& anchors) {
    Palette palette{};
    for (int paletteIndex = 0; paletteIndex < kGradientColourCount; ++paletteIndex) {
        const double anchorPosition =
            paletteIndex * (anchors.size() - 1.0) / (kGradientColourCount - 1);
        const size_t lowerAnchorIndex =
            std::min(static_cast<size_t>(anchorPosition), anchors.size() - 2);
        for (const int shift : {0, 8, 16}) {
            const double lowerChannel = (anchors[lowerAnchorIndex] >> shift) & 0xFF;
            const double upperChannel = (anchors[lowerAnchorIndex + 1] >> shift) & 0xFF;
            palette[paletteIndex] |= std::lround(std::lerp(lowerChannel, upperChannel,
                                                           anchorPosition - lowerAnchorIndex))
                                     << shift;
        }
    }
    palette.back() = kMissingColour;
    return palette;
}

}  // namespace

uint8_t ColourScale::getPaletteIndex(float value) const {
    const float fraction = (value - low) / (high > low ? high - low : 1.0F);
    if (std::isnan(fraction)) return kGradientColourCount;
    return std::lround(std::clamp(fraction, 0.0F, 1.0F) * (kGradientColourCount - 1));
}

std::span<const Rgb> ColourScale::getPalette() const {
    static const Palette sequential = interpolatePalette(kViridis);
    static const Palette diverging = interpolatePalette(kBlueToRed);
    return colourMap == ColourMap::Sequential ? sequential : diverging;
}

}  // namespace mscred
