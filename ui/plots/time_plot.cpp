#include "ui/plots/time_plot.h"

#include <ranges>

#include "ui/plots/painting.h"
#include "ui/plots/plot_canvas.h"
#include "ui/style/theme.h"
#include "ui/style/widgets.h"

namespace mscred::ui {
namespace {

/// All time plots use these margins, so that their time axes are aligned.
QMargins computeTimePlotMargins(const Series& series) {
    constexpr int kMaxMeasuredNameCount = 500;
    const QFontMetrics metrics(getPlotFont());
    const int lineHeight = metrics.height();
    int labelWidth = metrics.horizontalAdvance("Labelled fault") * 3 / 2 + 2 * lineHeight + 4;
    for (const Sensor& sensor : series.sensors | std::views::take(kMaxMeasuredNameCount))
        labelWidth = std::max(
            labelWidth,
            std::min(metrics.horizontalAdvance(toQString(sensor.name)) + 14, 14 * lineHeight));
    return {labelWidth, 6, 5 * lineHeight, lineHeight + 8};
}

}  // namespace

QBrush getNormalBrush() {
    return applyAlpha(getTheme().training, 30);
}

QBrush getEventBrush() {
    return applyAlpha(getTheme().alarm, 56);
}

QBrush getHatchBrush() {
    return {applyAlpha(getTheme().muted, 150), Qt::BDiagPattern};
}

TimePlot::TimePlot(ApplicationContext& context, const char* name, const QString& title)
    : Plot(context, name, title) {
    setMinimumWidth(360);
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    getCanvas().axisRect()->setAutoMargins(QCP::msNone);
    connect(&document_, &Document::datasetReplaced, this, [this] {
        margins_ = computeTimePlotMargins(document_.getDataset()->series);
        getCanvas().axisRect()->setMargins(margins_);
    });
    getCanvas().xAxis->setTicker(QSharedPointer<QCPAxisTickerText>::create());
    getCanvas().xAxis->setTickLabels(false);
    getCanvas().addPaintLayer("main", [this](QPainter& painter) { paintContent(painter); });
    getCanvas().addPaintLayer("axes", [this](QPainter& painter) { paintMargins(painter); }, false);
    getCanvas().onPaintOverlay = [this](QPainter& painter) { paintOverlay(painter); };
    replotOnSignals(viewState_, &ViewState::visibleIntervalChanged,
                    &ViewState::selectedEventChanged);
    replotOnSignals(document_, &Document::scoresChanged);
    connect(&viewState_, &ViewState::cursorMoved, this, [this] { getCanvas().update(); });
}

QRect TimePlot::getPlotArea() const {
    return rect().marginsRemoved(margins_);
}

double TimePlot::mapToX(double axisPosition) const {
    const QRect plotArea = getPlotArea();
    return plotArea.left() + plotArea.width() *
                                 (axisPosition - viewState_.getVisibleInterval().from) /
                                 viewState_.getVisibleInterval().getLength();
}

double TimePlot::mapToAxisPosition(double x) const {
    return std::lerp(viewState_.getVisibleInterval().from, viewState_.getVisibleInterval().to,
                     (x - getPlotArea().left()) / getPlotArea().width());
}

void TimePlot::prepareReplot() {
    const AxisInterval visibleInterval = viewState_.getVisibleInterval();
    getCanvas().xAxis->setRange(visibleInterval.from, visibleInterval.to);
    auto& ticker = static_cast<QCPAxisTickerText&>(*getCanvas().xAxis->ticker());
    ticker.clear();
    const int tickLabelWidth = QFontMetrics(getPlotFont()).horizontalAdvance("00 Mar 00:00");
    for (const Tick& tick :
         getTimeline().computeTicks(visibleInterval, getPlotArea().width() / tickLabelWidth))
        ticker.addTick(tick.axisPosition, toQString(tick.text));
}

void TimePlot::shadeStrip(QPainter& painter, std::span<const RowRange> ranges, const QBrush& brush,
                          int height) const {
    constexpr int kMinPatternWidth = 6;
    if (ranges.empty()) return;
    const QRect plotArea = getPlotArea();
    const auto mapToColumn = [&](double axisPosition) {
        return static_cast<int>(
            std::clamp<double>(mapToX(axisPosition) - plotArea.left(), -2, plotArea.width()));
    };
    // The ranges are drawn as one scaled scan line, because Qt dispatches each tall translucent
    // fill to a thread pool, which is slow for many ranges.
    QImage scanLine(plotArea.width(), 1, QImage::Format_ARGB32_Premultiplied);
    scanLine.fill(Qt::transparent);
    auto* pixels = reinterpret_cast<QRgb*>(scanLine.bits());
    const auto firstRange =
        std::ranges::lower_bound(ranges, findRowAtX(plotArea.left()), {}, &RowRange::last);
    for (const RowRange& rows : std::span(firstRange, ranges.end())) {
        const AxisInterval rangeInterval = getTimeline().getInterval(rows);
        const int left = std::max(mapToColumn(rangeInterval.from), 0);
        const int right =
            std::min(std::max(mapToColumn(rangeInterval.to), mapToColumn(rangeInterval.from) + 2),
                     plotArea.width());
        if (left == plotArea.width()) break;
        if (brush.style() != Qt::SolidPattern && right - left >= kMinPatternWidth) {
            painter.fillRect(plotArea.left() + left, plotArea.top(), right - left, height, brush);
        } else {
            std::fill(pixels + left, pixels + right, qPremultiply(brush.color().rgba()));
        }
    }
    painter.drawImage(QRect(plotArea.left(), plotArea.top(), plotArea.width(), height), scanLine);
}

void TimePlot::shadeRanges(QPainter& painter, std::span<const RowRange> ranges,
                           const QBrush& brush) const {
    shadeStrip(painter, ranges, brush, getPlotArea().height());
}

void TimePlot::shadeLabelledRanges(QPainter& painter) const {
    shadeStrip(painter, document_.getDataset()->labelledRanges, getTheme().label, 4);
}

void TimePlot::paintCurve(QPainter& painter, const Curve& curve, const QColor& colour) const {
    const QCPAxis& axis = *getCanvas().yAxis;
    paintTrace(
        painter,
        curve.computeTrace(getTimeline(), viewState_.getVisibleInterval(), getPlotArea().width()),
        colour, [this](double axisPosition) { return mapToX(axisPosition); },
        [&](double value) {
            return axis.coordToPixel(std::clamp(value, axis.range().lower, axis.range().upper)) - 1;
        });
}

void TimePlot::paintOverlay(QPainter& painter) {
    const QRect plotArea = getPlotArea();
    const double labelCentreY = (height() + plotArea.bottom()) / 2.0;
    const double cursorX = mapToX(getTimeline().getAxisPosition(viewState_.getCursorRow()));
    QRectF badgeRect;
    if (dragMode_ == DragMode::MarkRange) {
        const QColor colour = viewState_.getDisplayOptions().tool == ViewState::Tool::Exclude
                                  ? getTheme().muted
                                  : getTheme().training;
        const RowRange rows = getDraggedRows();
        shadeRanges(painter, {&rows, 1}, applyAlpha(colour, 80));
        badgeRect = paintBadge(painter, {dragX_, labelCentreY},
                               toQString(getTimeline().formatRowTime(findRowAtX(dragX_)) + "  ·  " +
                                         getTimeline().formatRangeDuration(rows)),
                               colour, rect());
    } else if (cursorX >= plotArea.left() && cursorX <= plotArea.right() + 1) {
        painter.fillRect(QRectF(cursorX - 1, plotArea.top(), 3, plotArea.height()),
                         applyAlpha(getTheme().surface, 130));
        painter.fillRect(QRectF(cursorX, plotArea.top(), 1, plotArea.height() + 3),
                         getTheme().text);
        badgeRect = paintBadge(painter, {cursorX, labelCentreY},
                               toQString(getTimeline().formatRowTime(viewState_.getCursorRow())),
                               getTheme().text, rect());
    }
    paintAtCursor(painter);

    // The overlay paints the tick labels, so that it can omit those that overlap the badge.
    const auto& ticks = static_cast<QCPAxisTickerText&>(*getCanvas().xAxis->ticker()).ticks();
    for (const auto& [axisPosition, text] : ticks.asKeyValueRange()) {
        QRectF labelRect(0, 0, painter.fontMetrics().horizontalAdvance(text) + 6, 1);
        labelRect.moveCenter({mapToX(axisPosition), labelCentreY});
        if (!labelRect.intersects(badgeRect))
            paintText(painter, labelRect, text, getTheme().muted, Qt::AlignHCenter);
    }
}

bool TimePlot::isNearCursor(double x) const {
    return std::abs(x - mapToX(getTimeline().getAxisPosition(viewState_.getCursorRow()))) < 5;
}

RowRange TimePlot::getDraggedRows() const {
    return {findRowAtX(std::min(pressX_, dragX_)), findRowAtX(std::max(pressX_, dragX_))};
}

bool TimePlot::event(QEvent* event) {
    const bool isInput = event->isPointerEvent() || event->type() == QEvent::KeyPress;
    if (isInput && getCanvas().hasPlaceholder()) return false;
    if (event->type() != QEvent::ToolTip || getCanvas().hasPlaceholder()) return Plot::event(event);
    const auto& helpEvent = static_cast<QHelpEvent&>(*event);
    const QString toolTipText = getToolTipAt(helpEvent.pos());
    QToolTip::showText(helpEvent.globalPos(),
                       toolTipText.isEmpty() ? toolTipText : escapeToolTip(toolTipText), this);
    return true;
}

void TimePlot::mousePressEvent(QMouseEvent* event) {
    if (event->button() != Qt::LeftButton) return;
    pressX_ = dragX_ = event->position().x();
    visibleIntervalAtPress_ = viewState_.getVisibleInterval();
    dragMode_ = DragMode::Click;
}

void TimePlot::mouseMoveEvent(QMouseEvent* event) {
    const bool isMarking = viewState_.getDisplayOptions().tool != ViewState::Tool::Pan;
    dragX_ = event->position().x();
    if (dragMode_ == DragMode::None)
        setCursor(isMarking              ? Qt::CrossCursor
                  : isNearCursor(dragX_) ? Qt::SplitHCursor
                                         : Qt::ArrowCursor);
    if (dragMode_ == DragMode::Click && std::abs(dragX_ - pressX_) > 3) {
        const bool isOnCursor =
            isNearCursor(pressX_) || event->modifiers().testFlag(Qt::ShiftModifier);
        dragMode_ = isMarking ? DragMode::MarkRange : isOnCursor ? DragMode::Cursor : DragMode::Pan;
    }
    if (dragMode_ == DragMode::Cursor)
        viewState_.setCursorRow(
            findRowAtX(std::clamp<double>(dragX_, getPlotArea().left(), getPlotArea().right())));
    if (dragMode_ == DragMode::MarkRange) getCanvas().update();
    if (dragMode_ == DragMode::Pan) {
        const double shift =
            (pressX_ - dragX_) / getPlotArea().width() * visibleIntervalAtPress_.getLength();
        viewState_.setVisibleInterval(
            {visibleIntervalAtPress_.from + shift, visibleIntervalAtPress_.to + shift});
    }
}

void TimePlot::mouseReleaseEvent(QMouseEvent* /*event*/) {
    const DragMode finishedDragMode = std::exchange(dragMode_, DragMode::None);
    if (finishedDragMode == DragMode::Click && pressX_ >= getPlotArea().left() &&
        pressX_ <= getPlotArea().right())
        viewState_.setCursorRow(findRowAtX(pressX_));
    if (finishedDragMode != DragMode::MarkRange) return;
    document_.updateState([&](ProjectState& state) {
        state.trainingRanges.addRange(
            getDraggedRows(), viewState_.getDisplayOptions().tool == ViewState::Tool::Exclude);
    });
}

void TimePlot::mouseDoubleClickEvent(QMouseEvent* /*event*/) {
    viewState_.setVisibleInterval(getTimeline().getFullInterval());
}

void TimePlot::wheelEvent(QWheelEvent* event) {
    const QPointF wheelSteps = QPointF(event->angleDelta()) / QWheelEvent::DefaultDeltasPerStep;
    const AxisInterval visibleInterval = viewState_.getVisibleInterval();
    const double shift = -0.1 * wheelSteps.x() * visibleInterval.getLength();
    viewState_.setVisibleInterval({visibleInterval.from + shift, visibleInterval.to + shift});
    viewState_.zoomView(std::pow(0.75, wheelSteps.y()), mapToAxisPosition(event->position().x()));
}

void TimePlot::keyPressEvent(QKeyEvent* event) {
    const int64_t rowStep = event->modifiers().testFlag(Qt::ShiftModifier) ? 10 : 1;
    switch (event->key()) {
        case Qt::Key_Left: return viewState_.moveCursorBy(-rowStep);
        case Qt::Key_Right: return viewState_.moveCursorBy(rowStep);
        case Qt::Key_Home: return viewState_.moveCursorBy(-getTimeline().getRowCount());
        case Qt::Key_End: return viewState_.moveCursorBy(getTimeline().getRowCount());
        default: Plot::keyPressEvent(event);
    }
}

}  // namespace mscred::ui
