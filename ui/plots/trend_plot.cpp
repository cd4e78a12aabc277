#include "ui/plots/trend_plot.h"

#include "core/report/text_formatting.h"
#include "ui/plots/painting.h"
#include "ui/plots/plot_canvas.h"
#include "ui/style/theme.h"
#include "ui/style/widgets.h"

namespace mscred::ui {

double TrendPlot::Track::mapToY(double value) const {
    const AxisInterval range = displayedExtent.computeAxisRange();
    const double fraction = std::clamp((value - range.from) / range.getLength(), 0.0, 1.0);
    return area.bottom() - (area.height() - 2) * fraction;
}

TrendPlot::TrendPlot(ApplicationContext& context)
    : TimePlot(context, "trends", "Trends"), scrollBar_(new QScrollBar(Qt::Vertical, this)) {
    getCanvas().yAxis->setVisible(false);
    getCanvas().yAxis->grid()->setVisible(false);
    replotOnSignals(document_, &Document::trainingInputsChanged, &Document::alarmsChanged);
    replotOnSignals(*scrollBar_, &QScrollBar::valueChanged);
    connect(&viewState_, &ViewState::trackSensorsChanged, this, [this] {
        tracks_.clear();
        updateScrollBar();
        scrollBar_->setValue(0);
        refreshPlot();
    });
    connect(&document_, &Document::datasetOpened, this, &TrendPlot::updateScrollBar);
    connect(&viewState_, &ViewState::scrollToSensorRequested, this, [this](int sensor) {
        scrollBar_->setValue(
            static_cast<int>(std::ranges::find(viewState_.getTrackSensors(), sensor) -
                             viewState_.getTrackSensors().begin()));
    });
}

QString TrendPlot::getPlaceholderText() const {
    return viewState_.getTrackSensors().empty() ? "No sensor matches the search." : QString();
}

int TrendPlot::countVisibleTracks() const {
    const int trackCapacity =
        getPlotArea().height() / (3 * QFontMetrics(getPlotFont()).height() + 2);
    return std::min<int>(std::max(trackCapacity, 1), std::ssize(viewState_.getTrackSensors()));
}

void TrendPlot::updateScrollBar() {
    scrollBar_->setGeometry(width() - 10, getPlotArea().top(), 10, getPlotArea().height());
    scrollBar_->setPageStep(countVisibleTracks());
    scrollBar_->setMaximum(static_cast<int>(viewState_.getTrackSensors().size()) -
                           countVisibleTracks());
    scrollBar_->setVisible(scrollBar_->maximum() > 0);
}

std::optional<NormalRange> TrendPlot::findNormalRange(int sensor) const {
    const auto& scores = document_.getScores();
    if (!scores || !viewState_.getSelectedEvent()) return {};
    const auto column = std::ranges::find(scores->seriesSensorIndices, sensor);
    if (column == scores->seriesSensorIndices.end()) return {};
    return scores->detection.normalRanges[column - scores->seriesSensorIndices.begin()];
}

void TrendPlot::paintContent(QPainter& painter) {
    const Dataset& dataset = *document_.getDataset();
    const ProjectState& state = document_.getState();
    // While an event is selected, green shows each sensor's normal value range instead of the
    // training rows.
    if (!viewState_.getSelectedEvent() && !state.trainingRanges.normal.empty())
        shadeRanges(painter, selectTrainingRows(state, dataset.series.getRowCount()),
                    getNormalBrush());
    shadeRanges(painter, state.trainingRanges.excluded, getHatchBrush());
    shadeRanges(painter, document_.getAlarms().eventRanges,
                viewState_.getSelectedEvent() ? applyAlpha(getTheme().alarm, 30) : getEventBrush());

    tracks_.clear();
    const QRect plotArea = getPlotArea();
    const int trackCount = countVisibleTracks();
    for (int index = 0; index < trackCount; ++index) {
        const int sensor = viewState_.getTrackSensors()[scrollBar_->value() + index];
        const int top = plotArea.top() + plotArea.height() * index / trackCount;
        const int bottom = plotArea.top() + plotArea.height() * (index + 1) / trackCount;
        const Trace trace = document_.getSensorCurve(sensor).computeTrace(
            dataset.timeline, viewState_.getVisibleInterval(), plotArea.width());
        Track track{sensor, QRect(plotArea.left(), top, plotArea.width(), bottom - top),
                    trace.extent};
        if (const auto normal = findNormalRange(sensor)) {
            track.displayedExtent.expandToInclude({normal->low, normal->high});
            painter.fillRect(QRectF(QPointF(plotArea.left(), track.mapToY(normal->high)),
                                    QPointF(plotArea.right() + 1, track.mapToY(normal->low) + 1)),
                             getNormalBrush());
        }
        const bool isModelled =
            !state.excludedSensors.contains(std::string(document_.getSensor(sensor).name));
        paintTrace(
            painter, trace, isModelled ? getTheme().accent : getTheme().muted,
            [this](double axisPosition) { return mapToX(axisPosition); },
            [&](double value) { return track.mapToY(value); });
        tracks_.push_back(track);
    }
    shadeLabelledRanges(painter);
}

void TrendPlot::paintMargins(QPainter& painter) {
    const int lineHeight = painter.fontMetrics().height();
    for (const Track& track : tracks_) {
        const QRect& trackRect = track.area;
        painter.fillRect(4, trackRect.bottom() + 1, width() - 16, 1, getTheme().border);
        paintText(painter,
                  QRect(6, trackRect.center().y() - lineHeight, trackRect.left() - 10, lineHeight),
                  toQString(document_.getSensor(track.sensor).name), getTheme().text);
        if (track.displayedExtent.isEmpty()) continue;
        const double valueRange = track.displayedExtent.high - track.displayedExtent.low;
        const QRect labelRect(trackRect.right() + 5, trackRect.top() + 2,
                              width() - trackRect.right() - 14, lineHeight);
        paintText(painter, labelRect,
                  toQString(formatCompactNumber(track.displayedExtent.high, valueRange)),
                  getTheme().muted);
        paintText(painter, labelRect.translated(0, trackRect.height() - lineHeight - 3),
                  toQString(formatCompactNumber(track.displayedExtent.low, valueRange)),
                  getTheme().muted);
    }
}

void TrendPlot::paintAtCursor(QPainter& painter) {
    const int lineHeight = painter.fontMetrics().height();
    const double x = mapToX(getTimeline().getAxisPosition(viewState_.getCursorRow()));
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setBrush(getTheme().text);
    for (const Track& track : tracks_) {
        const SensorView sensor = document_.getSensor(track.sensor);
        const double value = sensor.values[viewState_.getCursorRow()];
        paintText(painter,
                  QRect(6, track.area.center().y() + 1, track.area.left() - 10, lineHeight),
                  toQString(formatCompactNumber(
                                value, track.displayedExtent.high - track.displayedExtent.low) +
                            " " + std::string(sensor.unit)),
                  getTheme().accent);
        painter.setPen(Qt::NoPen);
        if (!std::isnan(value) && x >= track.area.left() && x <= track.area.right())
            painter.drawEllipse(QPointF(x + 0.5, track.mapToY(value)), 2.5, 2.5);
    }
    painter.setRenderHint(QPainter::Antialiasing, false);
}

QString TrendPlot::getToolTipAt(QPoint point) const {
    for (const Track& track : tracks_) {
        if (point.y() < track.area.top() || point.y() > track.area.bottom()) continue;
        const SensorView sensor = document_.getSensor(track.sensor);
        if (!track.area.contains(point)) return toQString(sensor.name);
        const int64_t row = findRowAtX(point.x());
        return toQString(std::string(sensor.name) + "\n" + getTimeline().formatRowTime(row) + ": " +
                         formatCompactNumber(sensor.values[row], track.displayedExtent.high -
                                                                     track.displayedExtent.low) +
                         " " + std::string(sensor.unit));
    }
    return {};
}

void TrendPlot::resizeEvent(QResizeEvent* event) {
    TimePlot::resizeEvent(event);
    updateScrollBar();
}

void TrendPlot::wheelEvent(QWheelEvent* event) {
    if (getPlotArea().contains(event->position().toPoint())) return TimePlot::wheelEvent(event);
    scrollBar_->event(event);
}

}  // namespace mscred::ui
