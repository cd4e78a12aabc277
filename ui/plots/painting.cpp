#include "ui/plots/painting.h"

#include "ui/style/raster_image.h"
#include "ui/style/theme.h"
#include "ui/style/widgets.h"

namespace mscred::ui {
namespace {

/// Fills one rectangle per pixel column, which is much faster than a polyline through every minimum
/// and maximum.
void paintDecimatedTrace(QPainter& painter, const Trace& trace, const QColor& colour,
                         const std::function<double(double)>& mapToX,
                         const std::function<double(double)>& mapToY) {
    QRectF previousColumn;
    for (const Trace::Sample& sample : trace.samples) {
        const double left = std::floor(mapToX(sample.axisPosition));
        const QRectF column(QPointF(left, mapToY(sample.values.high)),
                            QPointF(left + 1, mapToY(sample.values.low)));
        QRectF filledRect = column;
        if (sample.isConnectedToPrevious && left > previousColumn.right()) {
            painter.drawLine(previousColumn.center(), column.center());
        } else if (sample.isConnectedToPrevious) {
            filledRect.setTop(std::min(column.top(), previousColumn.bottom()));
            filledRect.setBottom(std::max(column.bottom(), previousColumn.top()));
        }
        painter.fillRect(filledRect.adjusted(0, -0.5, 0, 0.5), colour);
        previousColumn = column;
    }
}

void paintPolyline(QPainter& painter, const QPolygonF& polyline, const QColor& colour) {
    if (polyline.size() == 1)
        painter.fillRect(QRectF(polyline[0] - QPointF(1, 1), QSizeF(2, 2)), colour);
    if (polyline.size() < 2) return;
    // Qt has a fast path only for pens one device pixel wide, so a high-DPI screen gets a second,
    // offset line instead of a wider pen.
    painter.drawPolyline(polyline);
    if (painter.device()->devicePixelRatioF() > 1.4)
        painter.drawPolyline(polyline.translated(0.4, 0.4));
}

}  // namespace

void paintPlaceholder(QPainter& painter, const QRect& area, const QString& text) {
    painter.fillRect(area, getTheme().surface);
    painter.setPen(getTheme().muted);
    painter.drawText(area.adjusted(20, 0, -20, 0), Qt::AlignCenter | Qt::TextWordWrap, text);
}

void paintText(QPainter& painter, const QRectF& area, const QString& text, const QColor& colour,
               Qt::Alignment alignment) {
    painter.setPen(colour);
    const int flags =
        static_cast<int>(alignment | Qt::AlignVCenter) | Qt::TextSingleLine | Qt::TextDontClip;
    painter.drawText(
        area, flags,
        painter.fontMetrics().elidedText(text, Qt::ElideMiddle, static_cast<int>(area.width())));
}

QRectF paintBadge(QPainter& painter, QPointF centre, const QString& text, const QColor& colour,
                  const QRect& bounds) {
    QRectF badgeRect(0, 0, painter.fontMetrics().horizontalAdvance(text) + 10,
                     painter.fontMetrics().height() + 2);
    badgeRect.moveCenter(centre);
    badgeRect.moveLeft(std::max<double>(
        bounds.left(), std::min(badgeRect.left(), bounds.right() - badgeRect.width())));
    badgeRect.moveTop(std::max<double>(
        bounds.top(), std::min(badgeRect.top(), bounds.bottom() - badgeRect.height())));
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(colour);
    painter.drawRoundedRect(badgeRect, 3, 3);
    paintText(painter, badgeRect, text, getTheme().surface, Qt::AlignHCenter);
    painter.restore();
    return badgeRect;
}

int paintLegend(QPainter& painter, const QRect& area, const std::vector<LegendKey>& keys,
                Qt::Orientation orientation) {
    const int height = painter.fontMetrics().height() + 2;
    QPoint topLeft = area.topLeft();
    for (const LegendKey& key : keys) {
        const int width =
            std::min(painter.fontMetrics().horizontalAdvance(key.name) + 16, area.width());
        if (topLeft.x() + width > area.right() + 1) topLeft = {area.left(), topLeft.y() + height};
        if (topLeft.y() + height > area.bottom() + 1) break;
        const int thickness = key.isLine ? 2 : 10;
        painter.fillRect(topLeft.x(), topLeft.y() + (height - thickness) / 2, 10, thickness,
                         key.brush);
        paintText(painter, QRect(topLeft.x() + 14, topLeft.y(), width - 14, height), key.name,
                  getTheme().muted);
        topLeft.rx() += orientation == Qt::Horizontal ? width + 10 : area.width();
    }
    return topLeft.y() + height - area.top();
}

void paintRaster(QPainter& painter, const QRect& area, const Raster& raster) {
    if (area.isEmpty()) return;
    const int neutralIndex =
        raster.colourScale.colourMap == ColourMap::Diverging ? kGradientColourCount / 2 : 0;
    Raster downsampled{std::min(raster.width, area.width()), std::min(raster.height, area.height()),
                       raster.colourScale};
    downsampled.paletteIndices.assign(size_t{1} * downsampled.width * downsampled.height,
                                      neutralIndex);
    const uint8_t* paletteIndex = raster.paletteIndices.data();
    for (int row = 0; row < raster.height; ++row) {
        uint8_t* scanLine = &downsampled.paletteIndices[size_t{1} * row * downsampled.height /
                                                        raster.height * downsampled.width];
        for (int column = 0; column < raster.width; ++column, ++paletteIndex) {
            uint8_t& pixel = scanLine[column * downsampled.width / raster.width];
            if (std::abs(*paletteIndex - neutralIndex) > std::abs(pixel - neutralIndex))
                pixel = *paletteIndex;
        }
    }
    painter.drawImage(area, convertToImage(downsampled));
}

void paintRowNames(QPainter& painter, const QRect& area, const std::vector<std::string>& names) {
    const double rowHeight = static_cast<double>(area.height()) / names.size();
    const int minFontSize = painter.fontInfo().pixelSize() * 4 / 5;
    painter.save();
    QFont font = painter.font();
    font.setPixelSize(
        std::clamp(static_cast<int>(rowHeight) - 1, minFontSize, painter.fontInfo().pixelSize()));
    painter.setFont(font);
    const auto labelStride = static_cast<size_t>(std::ceil((font.pixelSize() + 1) / rowHeight));
    for (size_t row = 0; row < names.size(); row += labelStride) {
        paintText(painter,
                  QRectF(area.left(), area.top() + row * rowHeight, area.width(), rowHeight),
                  toQString(names[row]), getTheme().text, Qt::AlignRight);
    }
    painter.restore();
}

void paintColourBar(QPainter& painter, const QRect& bar, const ColourScale& scale) {
    const bool isVertical = bar.height() > bar.width();
    Raster gradient{isVertical ? 1 : kGradientColourCount, isVertical ? kGradientColourCount : 1,
                    scale};
    for (int paletteIndex = 0; paletteIndex < kGradientColourCount; ++paletteIndex)
        gradient.paletteIndices.push_back(paletteIndex);
    painter.drawImage(bar, convertToImage(gradient).mirrored());
    const int height = painter.fontMetrics().height();
    const QString low = QString::number(scale.low, 'g', 3);
    const QString high = QString::number(scale.high, 'g', 3);
    if (isVertical) {
        paintText(painter, QRect(bar.right() + 4, bar.top(), 50, height), high, getTheme().muted);
        paintText(painter, QRect(bar.right() + 4, bar.bottom() - height, 50, height), low,
                  getTheme().muted);
    } else {
        const QRect labelRect(bar.left(), bar.bottom() + 1, bar.width(), height);
        paintText(painter, labelRect, low, getTheme().muted);
        paintText(painter, labelRect, high, getTheme().muted, Qt::AlignRight);
    }
}

void paintTrace(QPainter& painter, const Trace& trace, const QColor& colour,
                const std::function<double(double)>& mapToX,
                const std::function<double(double)>& mapToY) {
    painter.setPen(QPen(colour, 0));
    if (trace.isDecimated) return paintDecimatedTrace(painter, trace, colour, mapToX, mapToY);
    painter.setRenderHint(QPainter::Antialiasing);
    QPolygonF polyline;
    for (const Trace::Sample& sample : trace.samples) {
        if (!sample.isConnectedToPrevious)
            paintPolyline(painter, std::exchange(polyline, {}), colour);
        polyline.append({mapToX(sample.axisPosition), mapToY(sample.values.low)});
    }
    paintPolyline(painter, polyline, colour);
    painter.setRenderHint(QPainter::Antialiasing, false);
}

}  // namespace mscred::ui
