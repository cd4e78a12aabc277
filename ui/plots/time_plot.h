#pragma once

#include "ui/plots/plot.h"

namespace mscred::ui {

/// A plot of ViewState's visible time interval, with the shared cursor. A click moves the cursor,
/// the wheel zooms, and a drag pans, moves the cursor or marks a row range.
class TimePlot : public Plot {
public:
    TimePlot(ApplicationContext& context, const char* name, const QString& title);

    /// Returns the widget's rectangle without the margins that hold the names and the values.
    QRect getPlotArea() const;
    double mapToX(double axisPosition) const;

protected:
    const Timeline& getTimeline() const { return document_.getDataset()->timeline; }
    double mapToAxisPosition(double x) const;
    int64_t findRowAtX(double x) const {
        return getTimeline().findNearestRow(mapToAxisPosition(x));
    }

    /// Paints the data, clipped to getPlotArea().
    virtual void paintContent(QPainter& painter) = 0;
    virtual void paintMargins(QPainter& painter) = 0;
    /// Paints the elements that depend on the cursor row. They are an overlay and need no replot.
    virtual void paintAtCursor(QPainter& /*painter*/) {}
    virtual QString getToolTipAt(QPoint /*point*/) const { return {}; }
    void prepareReplot() override;

    void shadeRanges(QPainter& painter, std::span<const RowRange> ranges,
                     const QBrush& brush) const;

    /// Paints a strip along the top edge over the rows that the data file labels as anomalous.
    void shadeLabelledRanges(QPainter& painter) const;
    /// Paints `curve` in the coordinates of the y axis.
    void paintCurve(QPainter& painter, const Curve& curve, const QColor& colour) const;

    bool event(QEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    enum class DragMode { None, Click, Pan, Cursor, MarkRange };

    void shadeStrip(QPainter& painter, std::span<const RowRange> ranges, const QBrush& brush,
                    int height) const;
    void paintOverlay(QPainter& painter);
    bool isNearCursor(double x) const;
    RowRange getDraggedRows() const;

    QMargins margins_;
    DragMode dragMode_ = DragMode::None;
    double pressX_ = 0;
    double dragX_ = 0;
    AxisInterval visibleIntervalAtPress_;
};

QBrush getNormalBrush();
QBrush getEventBrush();
/// Returns the brush for rows that are excluded or unscored.
QBrush getHatchBrush();

}  // namespace mscred::ui
