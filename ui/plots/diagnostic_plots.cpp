#include "ui/plots/diagnostic_plots.h"

#include "ui/plots/painting.h"
#include "ui/plots/plot_canvas.h"
#include "ui/style/theme.h"
#include "ui/style/widgets.h"

namespace mscred::ui {
namespace {

void addGraphsWithLegend(PlotCanvas& canvas, int graphCount,
                         std::function<std::vector<LegendKey>()> keys) {
    for (int graph = 0; graph < graphCount; ++graph) canvas.addGraph();
    canvas.axisRect()->setMinimumMargins({8, QFontMetrics(getPlotFont()).height() + 9, 12, 4});
    canvas.addPaintLayer(
        "axes",
        [&canvas, keys = std::move(keys)](QPainter& painter) {
            paintLegend(painter, QRect(6, 2, canvas.width() - 8, canvas.axisRect()->top()), keys());
        },
        false);
}

void configureScatterGraph(QCPGraph& graph, const QColor& colour, double markerSize) {
    graph.data()->clear();
    graph.setLineStyle(QCPGraph::lsNone);
    graph.setAdaptiveSampling(false);
    graph.setPen(Qt::NoPen);
    graph.setScatterStyle(
        QCPScatterStyle(QCPScatterStyle::ssCircle, Qt::NoPen, QBrush(colour), markerSize));
}

}  // namespace

LossPlot::LossPlot(ApplicationContext& context) : Plot(context, "loss", "Loss") {
    addGraphsWithLegend(getCanvas(), 3, [] {
        return std::vector<LegendKey>{{"Training loss", getTheme().accent, true},
                                      {"Validation", getTheme().seriesColours[1], true},
                                      {"Best epoch", getTheme().training}};
    });
    setLogarithmicScale(*getCanvas().yAxis, true);
    auto epochTicker = QSharedPointer<QCPAxisTickerFixed>::create();
    epochTicker->setScaleStrategy(QCPAxisTickerFixed::ssMultiples);
    getCanvas().xAxis->setTicker(epochTicker);
    replotOnSignals(context.computeController, &ComputeController::progressChanged);
}

QString LossPlot::getPlaceholderText() const {
    if (!context_.computeController.getTrainingProgress().epochLosses.empty()) return {};
    return context_.computeController.isTraining() ? "Waiting for the first epoch…"
                                                   : "Press Train to plot the loss of each epoch.";
}

void LossPlot::prepareReplot() {
    const TrainingProgress& progress = context_.computeController.getTrainingProgress();
    for (const int index : {0, 1}) {
        getCanvas().graph(index)->data()->clear();
        getCanvas().graph(index)->setPen(
            QPen(index == 0 ? getTheme().accent : getTheme().seriesColours[1], 1.6));
    }
    configureScatterGraph(*getCanvas().graph(2), getTheme().training, 8);
    Extent lossExtent;
    int epoch = 0;
    for (const EpochLoss& loss : progress.epochLosses) {
        getCanvas().graph(0)->addData(++epoch, loss.training);
        getCanvas().graph(1)->addData(epoch, loss.validation);
        if (epoch == progress.bestEpoch) getCanvas().graph(2)->addData(epoch, loss.validation);
        lossExtent.expandToInclude(loss.training);
        lossExtent.expandToInclude(loss.validation);
    }
    getCanvas().xAxis->setRange(0.5, std::max(epoch, progress.epochCount) + 0.5);
    getCanvas().yAxis->setRange(lossExtent.low / 1.15, lossExtent.high * 1.15);
}

HistogramPlot::HistogramPlot(ApplicationContext& context)
    : Plot(context, "histogram", "Score histogram") {
    addGraphsWithLegend(getCanvas(), 2, [] {
        return std::vector<LegendKey>{{"Rows trained on", getTheme().training},
                                      {"Other rows", getTheme().accent}};
    });
    setLogarithmicScale(*getCanvas().yAxis, true);
    getCanvas().yAxis->ticker()->setTickCount(2);
    getCanvas().addPaintLayer("main", [this](QPainter& painter) {
        const double x = getCanvas().xAxis->coordToPixel(document_.getThreshold());
        painter.setPen(QPen(getTheme().alarm, 1, Qt::DashLine));
        painter.drawLine(QLineF(x, 0, x, height()));
    });
    replotOnSignals(document_, &Document::thresholdChanged);
    replotOnSignals(viewState_, &ViewState::displayOptionsChanged);
}

QString HistogramPlot::getPlaceholderText() const {
    return document_.getScores() ? QString()
                                 : "Train or load a model, then set the alarm threshold here.";
}

void HistogramPlot::prepareReplot() {
    // Below a count of one, because a logarithmic axis cannot start at zero.
    constexpr double kAxisMinimum = 0.5;
    const Scores& scores = *document_.getScores();
    const bool isLogarithmic = viewState_.getDisplayOptions().isLogarithmic;
    const Histogram& histogram = isLogarithmic ? scores.logHistogram : scores.linearHistogram;
    double maxBinCount = 10;
    for (const int index : {0, 1}) {
        const std::vector<double>& counts =
            index == 0 ? histogram.otherRowCounts : histogram.trainingRowCounts;
        const QColor colour = index == 0 ? getTheme().accent : getTheme().training;
        QCPGraph& graph = *getCanvas().graph(index);
        graph.data()->clear();
        graph.setLineStyle(QCPGraph::lsStepCenter);
        graph.setPen(colour);
        graph.setBrush(applyAlpha(colour, 70));
        for (size_t bin = 0; bin < counts.size(); ++bin)
            graph.addData(histogram.binCentres[bin], std::max(counts[bin], kAxisMinimum / 2));
        maxBinCount = std::max(maxBinCount, std::ranges::max(counts));
    }
    const AxisInterval range =
        scores.plotData.computeAxisRange(document_.getThreshold(), isLogarithmic);
    setLogarithmicScale(*getCanvas().xAxis, isLogarithmic);
    getCanvas().xAxis->setRange(range.from, range.to);
    getCanvas().yAxis->setRange(kAxisMinimum, maxBinCount * 1.5);
}

PairPlot::PairPlot(ApplicationContext& context) : Plot(context, "pair", "Sensor pair") {
    addGraphsWithLegend(getCanvas(), 2, [this] {
        return std::vector<LegendKey>{
            {document_.getNormalRows().empty() ? "All rows" : "Normal rows",
             applyAlpha(getTheme().training, 130)},
            {"Up to the cursor", getTheme().alarm}};
    });
    getCanvas().xAxis->ticker()->setTickCount(3);
    replotOnSignals(viewState_, &ViewState::pairChanged, &ViewState::frameChanged);
    replotOnSignals(document_, &Document::trainingInputsChanged);
}

QString PairPlot::getPlaceholderText() const {
    return viewState_.getSelectedPair()
               ? QString()
               : "Click a cell of a signature matrix to plot its two sensors.";
}

void PairPlot::prepareReplot() {
    constexpr int64_t kMaxPointCount = 800;
    const Series& series = document_.getDataset()->series;
    const auto [first, second] = viewState_.getSelectedPair().value_or(std::pair(0, 0));
    const Sensor& ySensor = series.sensors[first];
    const Sensor& xSensor = series.sensors[second];
    Extent xExtent;
    Extent yExtent;
    const auto setScatterData = [&](QCPGraph& graph, const std::vector<RowRange>& ranges) {
        const int64_t rowStride = countRowsInRanges(ranges) / kMaxPointCount + 1;
        QVector<QCPGraphData> points;
        for (const RowRange& range : ranges) {
            for (int64_t row = range.first; row <= range.last; row += rowStride) {
                if (std::isnan(xSensor.values[row]) || std::isnan(ySensor.values[row])) continue;
                points.append({xSensor.values[row], ySensor.values[row]});
                xExtent.expandToInclude(xSensor.values[row]);
                yExtent.expandToInclude(ySensor.values[row]);
            }
        }
        graph.data()->set(points);
    };

    std::vector<RowRange> backgroundRanges = document_.getNormalRows();
    if (backgroundRanges.empty()) backgroundRanges = {{0, series.getRowCount() - 1}};
    configureScatterGraph(*getCanvas().graph(0), applyAlpha(getTheme().training, 90), 4);
    configureScatterGraph(*getCanvas().graph(1), getTheme().alarm, 4.5);
    setScatterData(*getCanvas().graph(0), backgroundRanges);
    if (const auto& frame = viewState_.getCursorFrame())
        setScatterData(*getCanvas().graph(1), {{frame->firstRow, frame->row}});
    getCanvas().xAxis->setRange(xExtent.computeAxisRange().from, xExtent.computeAxisRange().to);
    getCanvas().yAxis->setRange(yExtent.computeAxisRange().from, yExtent.computeAxisRange().to);
    getCanvas().xAxis->setLabel(toQString(xSensor.name));
    getCanvas().yAxis->setLabel(toQString(ySensor.name));
}

}  // namespace mscred::ui
