#pragma once

#include <QWidget>

#include "ui/document/application_context.h"

namespace mscred::ui {

/// Shows the signature matrices at the cursor row side by side. Clicking a cell selects its sensor
/// pair.
class MatrixPlot : public QWidget {
public:
    static constexpr int kAllScales = -1;

    explicit MatrixPlot(ApplicationContext& context);

    /// A scale index shows that scale's observed, reconstructed and residual matrices. kAllScales
    /// shows the observed matrix of every scale.
    void setScale(int scale);
    /// While an event is selected, restricts the matrices to its first kDisplayedContributorCount
    /// contributors, in rank order.
    void setTopContributorsOnly(bool isEnabled);
    /// Returns the rectangle of each matrix, in widget coordinates.
    std::vector<QRect> computeMatrixRects() const;

    /// Called with a description of the cell under the mouse, or an empty string if there is none.
    std::function<void(const QString&)> onHover;

protected:
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    struct Panel {
        QString title;
        const SignatureFrame* matrices;
        int scale;
        ColourScale colourScale;
    };
    struct Cell {
        int panelIndex, row, column;
    };

    /// Returns one index into CursorFrame::sensorNames for each displayed matrix row.
    std::vector<int> listDisplayedSensors() const;
    std::vector<std::string> listDisplayedNames() const;
    std::vector<Panel> listPanels() const;
    QString getPlaceholderText() const;
    std::optional<Cell> findHoveredCell() const;
    void updateHover(std::optional<QPoint> point);

    ApplicationContext& context_;
    int scale_ = kAllScales;
    bool showsTopContributorsOnly_ = false;
    std::optional<QPoint> mousePosition_;
};

}  // namespace mscred::ui
