#pragma once

#include <QImage>

#include "core/report/score_plot_data.h"

namespace mscred::ui {

/// Returns an RGB image with one pixel per raster cell.
inline QImage convertToImage(const Raster& raster) {
    const std::span<const Rgb> palette = raster.colourScale.getPalette();
    QImage image(raster.width, raster.height, QImage::Format_RGB32);
    auto* pixel = reinterpret_cast<QRgb*>(image.bits());
    for (const uint8_t paletteIndex : raster.paletteIndices)
        *pixel++ = 0xFF000000 | palette[paletteIndex];
    return image;
}

}  // namespace mscred::ui
