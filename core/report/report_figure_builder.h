#pragma once

#include "core/detector/inspection/window_inspector.h"
#include "core/report/figure.h"
#include "core/report/report_data.h"

namespace mscred {

/// Builds the figures of one report. The constructor's arguments must outlive it.
class ReportFigureBuilder {
public:
    ReportFigureBuilder(const ReportData& reportData, const Timeline& timeline);

    const ScorePlotData& getScorePlotData() const { return scorePlotData_; }

    Figure makeScoreFigure() const;
    /// Here and below, `sensorIndices` are indices into Model::sensorNames.
    Figure makeContributionFigure(std::span<const int> sensorIndices) const;
    /// Plots each sensor on its own track, with its normal range as a band and its expected value
    /// as a line.
    Figure makeTrendFigure(std::span<const int> sensorIndices, AxisInterval visibleInterval);
    /// Shows the observed, reconstructed and residual matrices restricted to the event's top
    /// contributors, and a bar chart of their relative contributions.
    Figure makeMatrixFigure(const Event& event, const Reconstruction& reconstruction,
                            int scale) const;

private:
    /// The trace is empty for a sensor that cannot be predicted.
    Trace computeExpectedTrace(int sensor, AxisInterval visibleInterval);

    const ReportData& reportData_;
    const Model& model_;
    const Timeline& timeline_;
    ScorePlotData scorePlotData_;
    std::vector<RowRange> eventRanges_;
    std::vector<RowRange> dismissedRanges_;
    std::vector<std::optional<Curve>> curves_;
    std::vector<std::optional<Curve>> expectedCurves_;
};

}  // namespace mscred
