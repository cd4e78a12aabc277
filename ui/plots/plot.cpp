#include "ui/plots/plot.h"

#include "ui/plots/plot_canvas.h"

namespace mscred::ui {

void registerPlot(QWidget& widget, const char* name, const QString& title) {
    widget.setObjectName(name);
    widget.setAccessibleName(title);
    widget.setProperty("plotTitle", title);
}

QString getPlotTitle(const QWidget& widget) {
    return widget.property("plotTitle").toString();
}

Plot::Plot(ApplicationContext& context, const char* name, const QString& title)
    : context_(context),
      document_(context.document),
      viewState_(context.viewState),
      canvas_(new PlotCanvas(this)) {
    registerPlot(*this, name, title);
    setMinimumSize(120, 56);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    canvas_->setPlaceholder(title);
    canvas_->onBeforeReplot = [this] { prepareReplot(); };
    replotOnSignals(document_, &Document::datasetOpened);
}

void Plot::refreshPlot() {
    canvas_->setPlaceholder(document_.getDataset() ? getPlaceholderText() : "Open data to begin.");
}

void Plot::resizeEvent(QResizeEvent* /*event*/) {
    canvas_->resize(size());
}

void Plot::showEvent(QShowEvent* /*event*/) {
    refreshPlot();
}

}  // namespace mscred::ui
