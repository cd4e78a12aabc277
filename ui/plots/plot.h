#pragma once

#include <QWidget>

#include "ui/document/application_context.h"

namespace mscred::ui {

class PlotCanvas;

/// Marks `widget` as a plot, which the Export menu offers to save as an image under `title`.
void registerPlot(QWidget& widget, const char* name, const QString& title);
/// Returns the title passed to registerPlot(), or an empty string for any other widget.
QString getPlotTitle(const QWidget& widget);

/// A widget filled by a PlotCanvas. Mouse events go to this widget, not to the canvas.
class Plot : public QWidget {
public:
    Plot(ApplicationContext& context, const char* name, const QString& title);

protected:
    PlotCanvas& getCanvas() const { return *canvas_; }
    /// Calls refreshPlot() whenever `sender` emits any of `changeSignals`.
    template <typename Sender, typename... Signals>
    void replotOnSignals(Sender& sender, Signals... changeSignals) {
        connectSignals(this, [this] { refreshPlot(); }, sender, changeSignals...);
    }
    void refreshPlot();

    /// Returns the text to show instead of the plot, or an empty string if there is data to draw.
    virtual QString getPlaceholderText() const = 0;
    /// Called before each replot, to set the axis ranges and the graph data.
    virtual void prepareReplot() = 0;
    void resizeEvent(QResizeEvent* event) override;
    void showEvent(QShowEvent* event) override;

    ApplicationContext& context_;
    Document& document_;
    ViewState& viewState_;

private:
    PlotCanvas* canvas_;
};

}  // namespace mscred::ui
