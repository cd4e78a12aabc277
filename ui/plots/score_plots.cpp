#include "ui/plots/score_plots.h"

#include <ranges>

#include "core/report/text_formatting.h"
#include "ui/plots/painting.h"
#include "ui/plots/plot_canvas.h"
#include "ui/style/theme.h"
#include "ui/style/widgets.h"

namespace mscred::ui {
namespace {

QString getScorePlaceholderText(ApplicationContext& context) {
    const ProjectState& state = context.document.getState();
    if (context.document.getScores()) return {};
    if (context.computeController.getJobRunner().isBusy())
        return "Computing. The scores will appear here.";
    if (state.model) return "The model has not scored this data yet. Choose Model ▸ Score.";
    if (state.trainingRanges.normal.empty())
        return "Choose Mark normal and drag over normal operation, or press Train to train on all "
               "rows.";
    return state.trainingRanges.isSuggested
               ? "The green range is the suggested training range. Press Train, or first choose "
                 "Mark normal and drag over normal operation."
               : "Press Train to train on the green ranges.";
}

void paintThresholdLine(QPainter& painter, const QRect& area, double y) {
    painter.setPen(QPen(getTheme().alarm, 1, Qt::DashLine));
    painter.drawLine(QLineF(area.left(), y, area.right(), y));
}

/// Returns the part of the left margin that lies left of the y axis's tick labels.
QRect getLegendArea(const QRect& area) {
    return {6, area.top() - 2, area.left() * 2 / 3, area.height() + 20};
}

QColor getScaleColour(int scale) {
    constexpr std::array kColourIndices{1, 4, 3, 5, 7, 8, 2, 9};
    return getTheme().seriesColours[kColourIndices[scale]];
}

}  // namespace

ScorePlot::ScorePlot(ApplicationContext& context) : TimePlot(context, "score", "Score") {
    replotOnSignals(document_, &Document::thresholdChanged, &Document::alarmsChanged,
                    &Document::trainingInputsChanged);
    replotOnSignals(viewState_, &ViewState::displayOptionsChanged);
    replotOnSignals(context.computeController.getJobRunner(), &JobRunner::busyChanged);
}

QString ScorePlot::getPlaceholderText() const {
    return getScorePlaceholderText(context_);
}

void ScorePlot::prepareReplot() {
    TimePlot::prepareReplot();
    // The axis range stays fixed while the threshold is dragged.
    if (isDraggingThreshold_) return;
    const bool isLogarithmic = viewState_.getDisplayOptions().isLogarithmic;
    const AxisInterval range =
        document_.getScores()->plotData.computeAxisRange(document_.getThreshold(), isLogarithmic);
    setLogarithmicScale(*getCanvas().yAxis, isLogarithmic);
    getCanvas().yAxis->setRange(range.from, range.to);
}

double ScorePlot::getThresholdY() const {
    const QCPAxis& axis = *getCanvas().yAxis;
    return axis.coordToPixel(std::max<double>(document_.getThreshold(), axis.range().lower));
}

void ScorePlot::paintContent(QPainter& painter) {
    const Scores& scores = *document_.getScores();
    shadeRanges(painter, scores.detection.trainedRows, getNormalBrush());
    shadeRanges(painter, scores.plotData.getUnscoredRanges(), getHatchBrush());
    shadeRanges(painter, document_.getAlarms().eventRanges, getEventBrush());
    for (int scale = 0; viewState_.getDisplayOptions().showsScaleErrors &&
                        scale < scores.detection.getScaleCount();
         ++scale)
        paintCurve(painter, scores.scaleErrorCurves[scale], getScaleColour(scale));
    paintCurve(painter, scores.plotData.getScoreCurve(), getTheme().accent);
    shadeLabelledRanges(painter);
    paintThresholdLine(painter, getPlotArea(), getThresholdY());
}

void ScorePlot::paintMargins(QPainter& painter) {
    const Scores& scores = *document_.getScores();
    std::vector<LegendKey> keys{{"Score", getTheme().accent, true}};
    const SignatureSpec& spec = scores.detection.model->config.shape.signature;
    for (int scale = 0; viewState_.getDisplayOptions().showsScaleErrors && scale < spec.scaleCount;
         ++scale)
        keys.push_back({QString("Error, %1 steps").arg(spec.scaleLengths[scale]),
                        getScaleColour(scale), true});
    keys.push_back({"Event", applyAlpha(getTheme().alarm, 110)});
    if (!scores.detection.trainedRows.empty())
        keys.push_back({"Trained on", applyAlpha(getTheme().training, 80)});
    if (!scores.plotData.getUnscoredRanges().empty())
        keys.push_back({"Not scored", QBrush(getTheme().muted, Qt::BDiagPattern)});
    if (!document_.getDataset()->labelledRanges.empty())
        keys.push_back({"Labelled fault", getTheme().label, true});
    paintLegend(painter, getLegendArea(getPlotArea()), keys, Qt::Vertical);
    paintBadge(painter, {(getPlotArea().right() + width()) / 2.0, getThresholdY()},
               toQString(formatCompactNumber(document_.getThreshold())), getTheme().alarm, rect());
}

QString ScorePlot::getToolTipAt(QPoint point) const {
    if (isNearThreshold(point)) return "Drag to change the threshold";
    if (!getPlotArea().contains(point)) return {};
    const int64_t row = findRowAtX(point.x());
    const double score = document_.getScores()->plotData.getScoreCurve().getValue(row);
    return toQString(getTimeline().formatRowTime(row) + ": " +
                     (std::isnan(score) ? "not scored" : formatCompactNumber(score)));
}

bool ScorePlot::isNearThreshold(QPointF point) const {
    const double tolerancePixels = point.x() > getPlotArea().right() ? 10 : 5;
    return point.x() >= getPlotArea().left() &&
           std::abs(point.y() - getThresholdY()) <= tolerancePixels;
}

void ScorePlot::mousePressEvent(QMouseEvent* event) {
    isDraggingThreshold_ = event->button() == Qt::LeftButton && isNearThreshold(event->position());
    if (!isDraggingThreshold_) TimePlot::mousePressEvent(event);
}

void ScorePlot::mouseMoveEvent(QMouseEvent* event) {
    if (isDraggingThreshold_) {
        const double y = std::clamp<double>(event->position().y(), getPlotArea().top(),
                                            getPlotArea().bottom() - 1);
        const double rounded = roundToSignificantDigits(getCanvas().yAxis->pixelToCoord(y), 3);
        return document_.updateState([&](ProjectState& state) {
            state.thresholdRule = {ThresholdRule::Kind::Manual, rounded};
        });
    }
    TimePlot::mouseMoveEvent(event);
    if (isNearThreshold(event->position())) setCursor(Qt::SplitVCursor);
}

void ScorePlot::mouseReleaseEvent(QMouseEvent* event) {
    if (std::exchange(isDraggingThreshold_, false)) refreshPlot();
    TimePlot::mouseReleaseEvent(event);
}

PcaPlot::PcaPlot(ApplicationContext& context) : TimePlot(context, "pca", "PCA") {
    replotOnSignals(document_, &Document::pcaChanged);
    setLogarithmicScale(*getCanvas().yAxis, true);
    getCanvas().yAxis->ticker()->setTickCount(2);
}

QString PcaPlot::getPlaceholderText() const {
    if (document_.getPcaScores().value) return {};
    if (!document_.getScores()) return "The PCA comparison requires scores. Train or load a model.";
    return document_.getPcaScores().errorText.isEmpty() ? "Fitting PCA…"
                                                        : document_.getPcaScores().errorText;
}

void PcaPlot::prepareReplot() {
    TimePlot::prepareReplot();
    Extent extent{2, 2};
    for (const Curve& curve : document_.getPcaScores().value->curves)
        extent.expandToInclude(curve.computeExtent());
    getCanvas().yAxis->setRange(0.05, extent.high * 1.5);
}

void PcaPlot::paintContent(QPainter& painter) {
    const PcaScores& pca = *document_.getPcaScores().value;
    shadeRanges(painter, pca.alarmRanges, getEventBrush());
    for (const int index : {1, 0}) paintCurve(painter, pca.curves[index], getScaleColour(index));
    shadeLabelledRanges(painter);
    paintThresholdLine(painter, getPlotArea(), getCanvas().yAxis->coordToPixel(1));
}

void PcaPlot::paintMargins(QPainter& painter) {
    paintLegend(
        painter, getLegendArea(getPlotArea()),
        {{"PCA T² / limit", getScaleColour(0), true},
         {"PCA Q / limit", getScaleColour(1), true},
         {toQString(formatCount(document_.getPcaScores().value->componentCount, "component")),
          Qt::NoBrush}},
        Qt::Vertical);
}

ContributionMapPlot::ContributionMapPlot(ApplicationContext& context)
    : TimePlot(context, "contributionMap", "Contribution map") {
    getCanvas().yAxis->setVisible(false);
}

QString ContributionMapPlot::getPlaceholderText() const {
    return document_.getScores()
               ? QString()
               : "Train or load a model to see each sensor's contribution to the score.";
}

void ContributionMapPlot::paintContent(QPainter& painter) {
    const Scores& scores = *document_.getScores();
    const auto sensors =
        std::views::iota(0, scores.detection.getSensorCount()) | std::ranges::to<std::vector>();
    const Raster heatMap = scores.plotData.computeContributionMap(
        getTimeline(), viewState_.getVisibleInterval(), getPlotArea().width(), sensors);
    colourScale_ = heatMap.colourScale;
    paintRaster(painter, getPlotArea(), heatMap);
}

void ContributionMapPlot::paintMargins(QPainter& painter) {
    const QRect plotArea = getPlotArea();
    paintRowNames(painter, QRect(6, plotArea.top(), plotArea.left() - 11, plotArea.height()),
                  document_.getScores()->detection.model->sensorNames);
    paintColourBar(painter, QRect(plotArea.right() + 8, plotArea.top(), 8, plotArea.height()),
                   colourScale_);
}

QString ContributionMapPlot::getToolTipAt(QPoint point) const {
    if (!getPlotArea().contains(point)) return {};
    const Detection& detection = document_.getScores()->detection;
    const int sensor =
        (point.y() - getPlotArea().top()) * detection.getSensorCount() / getPlotArea().height();
    const int64_t row = findRowAtX(point.x());
    return toQString(
        detection.model->sensorNames[sensor] + "\n" + getTimeline().formatRowTime(row) + ": " +
        (detection.isScored(row) ? formatCompactNumber(detection.getContributions(row)[sensor])
                                 : "not scored"));
}

}  // namespace mscred::ui
