#include "ui/plots/plot_canvas.h"

#include "ui/plots/painting.h"
#include "ui/style/theme.h"

namespace mscred::ui {
namespace {

class CallbackLayer : public QCPLayerable {
public:
    CallbackLayer(PlotCanvas& canvas, const QString& layer, PlotCanvas::PaintCallback paintCallback,
                  bool isClipped)
        : QCPLayerable(&canvas, layer),
          canvas_(canvas),
          paintCallback_(std::move(paintCallback)),
          isClipped_(isClipped) {}

protected:
    QRect clipRect() const override {
        return isClipped_ ? canvas_.axisRect()->rect() : canvas_.viewport();
    }
    void applyDefaultAntialiasingHint(QCPPainter* /*painter*/) const override {}
    void draw(QCPPainter* painter) override {
        // QCustomPlot queues one replot on construction, before any data exists.
        if (canvas_.hasPlaceholder()) return;
        painter->setFont(getPlotFont());
        paintCallback_(*painter);
    }

private:
    PlotCanvas& canvas_;
    PlotCanvas::PaintCallback paintCallback_;
    bool isClipped_;
};

/// Places ticks at powers of ten, or linearly if the range spans less than 0.8 decades.
class LogTicker : public QCPAxisTicker {
protected:
    QVector<double> createTickVector(double step, const QCPRange& range) override {
        const double decadeCount = std::log10(range.upper / range.lower);
        if (decadeCount < 0.8) return QCPAxisTicker::createTickVector(step, range);
        QVector<double> ticks;
        const int stride = 1 + static_cast<int>(decadeCount / (tickCount() + 1));
        const int minExponent =
            static_cast<int>(std::floor(std::log10(range.lower) / stride)) * stride;
        for (int exponent = minExponent; std::pow(10.0, exponent) <= range.upper;
             exponent += stride) {
            ticks.append(std::pow(10.0, exponent));
            if (decadeCount < 2.2) ticks.append(3 * ticks.back());
        }
        return ticks;
    }
};

}  // namespace

PlotCanvas::PlotCanvas(QWidget* parent) : QCustomPlot(parent) {
    setAttribute(Qt::WA_TransparentForMouseEvents);
    setFocusPolicy(Qt::NoFocus);
    layer("overlay")->setMode(QCPLayer::lmLogical);
    axisRect()->setMinimumMargins({8, 8, 10, 4});
}

void PlotCanvas::addPaintLayer(const QString& layer, PaintCallback paintCallback, bool isClipped) {
    new CallbackLayer(*this, layer, std::move(paintCallback), isClipped);
}

void PlotCanvas::setPlaceholder(const QString& text) {
    placeholder_ = text;
    scheduleReplot();
}

void PlotCanvas::scheduleReplot() {
    needsReplot_ = true;
    update();
}

void PlotCanvas::paintEvent(QPaintEvent* event) {
    if (hasPlaceholder()) {
        QPainter painter(this);
        return paintPlaceholder(painter, rect(), placeholder_);
    }
    // QCustomPlot reads the device pixel ratio once, but the widget can move to another screen.
    if (bufferDevicePixelRatio() != devicePixelRatioF()) {
        setBufferDevicePixelRatio(devicePixelRatioF());
        needsReplot_ = true;
    }
    if (std::exchange(needsReplot_, false)) {
        if (std::exchange(needsRestyle_, false)) applyThemeColours();
        if (onBeforeReplot) onBeforeReplot();
        // Otherwise replot() would schedule a second paint event.
        setAttribute(Qt::WA_UpdatesDisabled);
        replot(rpQueuedRefresh);
        setAttribute(Qt::WA_UpdatesDisabled, false);
    }
    QCustomPlot::paintEvent(event);
    if (!onPaintOverlay) return;
    QPainter painter(this);
    painter.setFont(getPlotFont());
    onPaintOverlay(painter);
}

void PlotCanvas::resizeEvent(QResizeEvent* /*event*/) {
    setViewport(rect());
    scheduleReplot();
}

void PlotCanvas::changeEvent(QEvent* event) {
    if (event->type() != QEvent::PaletteChange) return;
    needsRestyle_ = true;
    scheduleReplot();
}

void PlotCanvas::applyThemeColours() {
    setBackground(getTheme().surface);
    for (QCPAxis* axis : {xAxis, yAxis}) {
        axis->setBasePen(getTheme().border);
        axis->setTickPen(getTheme().border);
        axis->setTickLength(0, 3);
        axis->setSubTicks(false);
        axis->setTickLabelPadding(2);
        axis->setTickLabelFont(getPlotFont());
        axis->setTickLabelColor(getTheme().muted);
        axis->setLabelFont(getPlotFont());
        axis->setLabelColor(getTheme().text);
        axis->setLabelPadding(2);
        axis->setPadding(2);
        axis->grid()->setPen(getTheme().grid);
        axis->grid()->setZeroLinePen(Qt::NoPen);
    }
}

void setLogarithmicScale(QCPAxis& axis, bool isLogarithmic) {
    axis.setScaleType(isLogarithmic ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    axis.setTicker(
        QSharedPointer<QCPAxisTicker>(isLogarithmic ? new LogTicker : new QCPAxisTicker));
    axis.ticker()->setTickCount(4);
}

}  // namespace mscred::ui
