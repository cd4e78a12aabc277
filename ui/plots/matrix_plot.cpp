#include "ui/plots/matrix_plot.h"

#include <QMouseEvent>
#include <ranges>

#include "core/report/text_formatting.h"
#include "ui/plots/painting.h"
#include "ui/plots/plot.h"
#include "ui/style/theme.h"
#include "ui/style/widgets.h"

namespace mscred::ui {

MatrixPlot::MatrixPlot(ApplicationContext& context) : context_(context) {
    registerPlot(*this, "matrices", "Signature matrices");
    setMinimumSize(320, 110);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    setMouseTracking(true);
    connect(&context.viewState, &ViewState::frameChanged, this,
            [this] { updateHover(mousePosition_); });
}

void MatrixPlot::setScale(int scale) {
    scale_ = scale;
    update();
}

void MatrixPlot::setTopContributorsOnly(bool isEnabled) {
    showsTopContributorsOnly_ = isEnabled;
    update();
}

std::vector<int> MatrixPlot::listDisplayedSensors() const {
    const CursorFrame& frame = *context_.viewState.getCursorFrame();
    auto sensors = std::views::iota(0, static_cast<int>(frame.sensorNames.size())) |
                   std::ranges::to<std::vector>();
    if (const std::optional<Event>& event = context_.viewState.getSelectedEvent();
        event && showsTopContributorsOnly_ && frame.hasReconstruction) {
        sensors.resize(std::min<size_t>(sensors.size(), kDisplayedContributorCount));
        for (int& sensor : sensors) sensor = event->contributors[sensor].sensor;
    }
    return sensors;
}

std::vector<std::string> MatrixPlot::listDisplayedNames() const {
    std::vector<std::string> names;
    for (const int sensor : listDisplayedSensors())
        names.push_back(context_.viewState.getCursorFrame()->sensorNames[sensor]);
    return names;
}

std::vector<MatrixPlot::Panel> MatrixPlot::listPanels() const {
    const CursorFrame* frame = context_.viewState.getCursorFrame().get();
    if (frame == nullptr || !frame->matrices) return {};
    const Reconstruction& reconstruction = *frame->matrices;
    const ColourScale colourScale = getSignatureColourScale(frame->spec.kind);
    if (frame->hasReconstruction && scale_ != kAllScales && scale_ < frame->spec.scaleCount) {
        return {{"Observed", &reconstruction.observed, scale_, colourScale},
                {"Reconstructed", &reconstruction.reconstructed, scale_, colourScale},
                {"Residual", &reconstruction.residual, scale_,
                 getResidualColourScale(frame->spec.kind)}};
    }
    std::vector<Panel> scalePanels(frame->spec.scaleCount);
    for (int scale = 0; scale < frame->spec.scaleCount; ++scale)
        scalePanels[scale] = {toQString(formatStepsWithDuration(
                                  {&frame->spec.scaleLengths[scale], 1}, frame->samplingInterval)),
                              &reconstruction.observed, scale, colourScale};
    return scalePanels;
}

std::vector<QRect> MatrixPlot::computeMatrixRects() const {
    constexpr int kMatrixGap = 14;
    const int panelCount = static_cast<int>(listPanels().size());
    if (panelCount == 0) return {};
    const QFontMetrics metrics(getPlotFont());
    int labelWidth = 0;
    for (const std::string& name : listDisplayedNames())
        labelWidth =
            std::clamp(metrics.horizontalAdvance(toQString(name)) + 10, labelWidth, width() / 4);
    const int top = metrics.height() + 2;
    const int sideLength = std::max(std::min((width() - labelWidth) / panelCount - kMatrixGap,
                                             height() - top - metrics.height() - 9),
                                    8);
    const int left =
        labelWidth +
        (width() - labelWidth - panelCount * (sideLength + kMatrixGap) + kMatrixGap) / 2;
    std::vector<QRect> matrixRects(panelCount);
    for (int index = 0; index < panelCount; ++index)
        matrixRects[index] = {left + index * (sideLength + kMatrixGap), top, sideLength,
                              sideLength};
    return matrixRects;
}

QString MatrixPlot::getPlaceholderText() const {
    if (context_.viewState.getCursorFrame())
        return "Too few time steps precede the cursor to compute the signature matrices. Click a "
               "later "
               "time in the trends.";
    const QString& errorText = context_.document.getSignaturePreview().errorText;
    return errorText.isEmpty() ? "Computing the signature matrices…" : errorText;
}

void MatrixPlot::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    const std::vector<Panel> matrixPanels = listPanels();
    paintPlaceholder(painter, rect(), matrixPanels.empty() ? getPlaceholderText() : QString());
    if (matrixPanels.empty()) return;
    painter.setFont(getPlotFont());
    const std::vector<QRect> matrixRects = computeMatrixRects();
    const std::vector<std::string> names = listDisplayedNames();
    const std::vector<int> displayedSensors = listDisplayedSensors();
    const int sensorCount = static_cast<int>(displayedSensors.size());
    paintRowNames(
        painter, QRect(0, matrixRects[0].top(), matrixRects[0].left() - 5, matrixRects[0].height()),
        names);

    const std::optional<Cell> cell = findHoveredCell();
    for (size_t index = 0; index < matrixPanels.size(); ++index) {
        const Panel& panel = matrixPanels[index];
        const QRect& matrixRect = matrixRects[index];
        Raster raster{sensorCount, sensorCount, panel.colourScale};
        for (const int row : displayedSensors) {
            for (const int column : displayedSensors)
                raster.paletteIndices.push_back(panel.colourScale.getPaletteIndex(
                    panel.matrices->getCell(panel.scale, row, column)));
        }
        paintRaster(painter, matrixRect, raster);
        paintText(painter,
                  QRect(matrixRect.left(), 0, matrixRect.width() + 10, matrixRect.top() - 1),
                  panel.title, getTheme().text);
        paintColourBar(painter,
                       QRect(matrixRect.left(), matrixRect.bottom() + 5, matrixRect.width(), 5),
                       panel.colourScale);
        painter.setPen(getTheme().border);
        painter.drawRect(matrixRect.adjusted(-1, -1, 0, 0));
        if (!cell) continue;
        const double cellSize = static_cast<double>(matrixRect.width()) / sensorCount;
        painter.setPen(Qt::black);
        painter.drawRect(QRectF(matrixRect.left() + cell->column * cellSize,
                                matrixRect.top() + cell->row * cellSize, cellSize, cellSize));
    }
}

std::optional<MatrixPlot::Cell> MatrixPlot::findHoveredCell() const {
    if (!mousePosition_) return {};
    for (int panelIndex = 0; const QRect& matrixRect : computeMatrixRects()) {
        const int sensorCount = static_cast<int>(listDisplayedSensors().size());
        const QPoint localPosition = *mousePosition_ - matrixRect.topLeft();
        if (matrixRect.contains(*mousePosition_))
            return Cell{panelIndex, localPosition.y() * sensorCount / matrixRect.height(),
                        localPosition.x() * sensorCount / matrixRect.width()};
        ++panelIndex;
    }
    return {};
}

void MatrixPlot::updateHover(std::optional<QPoint> point) {
    mousePosition_ = point;
    update();
    const std::optional<Cell> cell = findHoveredCell();
    setCursor(cell ? Qt::PointingHandCursor : Qt::ArrowCursor);
    if (!cell) return onHover({});
    const Panel panel = listPanels()[cell->panelIndex];
    const std::vector<std::string> names = listDisplayedNames();
    const std::vector<int> displayedSensors = listDisplayedSensors();
    onHover(
        toQString(names[cell->row] + " × " + names[cell->column] + ": " +
                  formatCompactNumber(panel.matrices->getCell(
                      panel.scale, displayedSensors[cell->row], displayedSensors[cell->column]))));
}

void MatrixPlot::mouseMoveEvent(QMouseEvent* event) {
    updateHover(event->pos());
}

void MatrixPlot::leaveEvent(QEvent* /*event*/) {
    updateHover({});
}

void MatrixPlot::mousePressEvent(QMouseEvent* event) {
    updateHover(event->pos());
    const std::optional<Cell> cell = findHoveredCell();
    if (!cell || event->button() != Qt::LeftButton) return;
    const std::vector<std::string> names = listDisplayedNames();
    context_.viewState.selectPair(names[cell->row], names[cell->column]);
}

}  // namespace mscred::ui
