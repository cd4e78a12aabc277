#pragma once

#include <qcustomplot.h>

#include <functional>

namespace mscred::ui {

/// A QCustomPlot that tracks the theme and the screen's device pixel ratio, and that can show a
/// placeholder text instead of the plot.
class PlotCanvas : public QCustomPlot {
public:
    using PaintCallback = std::function<void(QPainter&)>;

    explicit PlotCanvas(QWidget* parent);

    /// Calls `paintCallback` at every replot, clipped to the axis rectangle if `isClipped`. `layer`
    /// is "grid" (below the curves), "main" or "axes".
    void addPaintLayer(const QString& layer, PaintCallback paintCallback, bool isClipped = true);
    /// A non-empty `text` is shown instead of the plot.
    void setPlaceholder(const QString& text);
    bool hasPlaceholder() const { return !placeholder_.isEmpty(); }
    /// Defers the replot to the next paint event, which coalesces changes and skips hidden plots.
    void scheduleReplot();

    /// Called before each replot, to set the axis ranges and apply the theme's colours.
    std::function<void()> onBeforeReplot;
    /// Paints over the buffered plot, so changing the overlay requires update() but no replot.
    PaintCallback onPaintOverlay;

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    void applyThemeColours();

    QString placeholder_;
    bool needsReplot_ = true;
    bool needsRestyle_ = true;
};

/// Gives `axis` a logarithmic or linear scale with ticks to match.
void setLogarithmicScale(QCPAxis& axis, bool isLogarithmic);

}  // namespace mscred::ui
