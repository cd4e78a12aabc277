#pragma once

#include "ui/plots/time_plot.h"

namespace mscred::ui {

/// Plots the anomaly score and each scale's reconstruction error, with a draggable threshold line.
class ScorePlot : public TimePlot {
public:
    explicit ScorePlot(ApplicationContext& context);

    double getThresholdY() const;

protected:
    QString getPlaceholderText() const override;
    void prepareReplot() override;
    void paintContent(QPainter& painter) override;
    void paintMargins(QPainter& painter) override;
    QString getToolTipAt(QPoint point) const override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    bool isNearThreshold(QPointF point) const;

    bool isDraggingThreshold_ = false;
};

/// Plots PCA's T-squared and Q statistics, each divided by its control limit.
class PcaPlot : public TimePlot {
public:
    explicit PcaPlot(ApplicationContext& context);

protected:
    QString getPlaceholderText() const override;
    void prepareReplot() override;
    void paintContent(QPainter& painter) override;
    void paintMargins(QPainter& painter) override;
};

/// A heat map of each sensor's contribution to the score over time.
class ContributionMapPlot : public TimePlot {
public:
    explicit ContributionMapPlot(ApplicationContext& context);

protected:
    QString getPlaceholderText() const override;
    void paintContent(QPainter& painter) override;
    void paintMargins(QPainter& painter) override;
    QString getToolTipAt(QPoint point) const override;

private:
    ColourScale colourScale_;
};

}  // namespace mscred::ui
