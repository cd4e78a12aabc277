#pragma once

#include <QPainter>

#include "core/report/score_plot_data.h"

namespace mscred::ui {

/// Fills `area` with the surface colour and centres `text` in it.
void paintPlaceholder(QPainter& painter, const QRect& area, const QString& text);

/// Paints one line of text, elided in the middle because sensor tags usually differ at their ends.
void paintText(QPainter& painter, const QRectF& area, const QString& text, const QColor& colour,
               Qt::Alignment alignment = Qt::AlignLeft);

/// Paints `text` on a rounded rectangle, which is moved to lie within `bounds` and returned.
QRectF paintBadge(QPainter& painter, QPointF centre, const QString& text, const QColor& colour,
                  const QRect& bounds);

struct LegendKey {
    QString name;
    QBrush brush;
    bool isLine = false;
};

/// Paints as many `keys` as fit, from the top left of `area`. Returns the height used, in pixels.
int paintLegend(QPainter& painter, const QRect& area, const std::vector<LegendKey>& keys,
                Qt::Orientation orientation = Qt::Horizontal);

/// If the cells outnumber the pixels, each pixel shows the cell furthest from the neutral colour,
/// so that downsampling hides no peak.
void paintRaster(QPainter& painter, const QRect& area, const Raster& raster);
/// Labels the rows of a raster, or every n-th row if the labels would overlap.
void paintRowNames(QPainter& painter, const QRect& area, const std::vector<std::string>& names);

/// Paints the gradient of `scale`, with its limits to the right of a vertical bar or below a
/// horizontal one.
void paintColourBar(QPainter& painter, const QRect& bar, const ColourScale& scale);

/// `mapToX` converts an axis position to a pixel coordinate, and `mapToY` converts a value.
void paintTrace(QPainter& painter, const Trace& trace, const QColor& colour,
                const std::function<double(double)>& mapToX,
                const std::function<double(double)>& mapToY);

}  // namespace mscred::ui
