#pragma once

#include "ui/plots/time_plot.h"

class QScrollBar;

namespace mscred::ui {

/// Plots each sensor on its own track, in engineering units. Only the visible tracks are drawn.
class TrendPlot : public TimePlot {
public:
    explicit TrendPlot(ApplicationContext& context);

protected:
    QString getPlaceholderText() const override;
    void paintContent(QPainter& painter) override;
    void paintMargins(QPainter& painter) override;
    void paintAtCursor(QPainter& painter) override;
    QString getToolTipAt(QPoint point) const override;
    void resizeEvent(QResizeEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;

private:
    struct Track {
        int sensor;
        QRect area;
        Extent displayedExtent;

        double mapToY(double value) const;
    };

    int countVisibleTracks() const;
    void updateScrollBar();
    std::optional<NormalRange> findNormalRange(int sensor) const;

    QScrollBar* scrollBar_;
    std::vector<Track> tracks_;  ///< The layout of the last paintContent().
};

}  // namespace mscred::ui
