#include "core/report/report_figure_builder.h"

#include <algorithm>
#include <ranges>

#include "core/report/event_explanation.h"
#include "core/report/text_formatting.h"

namespace mscred {
namespace {

using TextAnchor = Figure::TextAnchor;
using Rect = Figure::Rect;

constexpr double kLeftMargin = 176;
constexpr double kPlotWidth = 664;
constexpr int kPlotColumnCount = 664;

/// Truncates `name` at a UTF-8 character boundary so that it fits the left margin.
std::string elideLabel(std::string_view name) {
    constexpr int kMaxCharacterCount = 25;
    int characterCount = 0;
    for (size_t index = 0; index < name.size(); ++index) {
        if ((name[index] & 0xC0) != 0x80 && ++characterCount > kMaxCharacterCount)
            return std::string(name.substr(0, index)) + "…";
    }
    return std::string(name);
}

void addLeftLabel(Figure& figure, double centreY, std::string_view text,
                  Rgb colour = report_colours::kText) {
    figure.shapes.emplace_back(
        Figure::Text{{kLeftMargin - 8, centreY + 4}, elideLabel(text), TextAnchor::End, colour});
}

void addColourBar(Figure& figure, const Rect& area, const ColourScale& scale) {
    Raster bar{kGradientColourCount, 1, scale};
    bar.paletteIndices.assign_range(std::views::iota(0, kGradientColourCount));
    figure.shapes.emplace_back(Figure::Image{area, std::move(bar)});
    const double baseline = area.y + area.height + 12;
    figure.shapes.emplace_back(Figure::Text{{area.x, baseline}, formatCompactNumber(scale.low)});
    figure.shapes.emplace_back(Figure::Text{
        {area.x + area.width, baseline}, formatCompactNumber(scale.high), TextAnchor::End});
}

/// A horizontal band of a figure, with time on the x axis and values on the y axis.
struct Track {
    Figure& figure;
    const Timeline& timeline;
    AxisInterval visibleInterval;
    double top;
    double height;
    AxisInterval valueRange = {};
    bool isLogarithmic = false;

    double mapToX(double axisPosition) const {
        return kLeftMargin + kPlotWidth * std::clamp((axisPosition - visibleInterval.from) /
                                                         visibleInterval.getLength(),
                                                     0.0, 1.0);
    }
    double mapToY(double value) const {
        const double clampedValue = std::max(value, valueRange.from);
        const double fraction = isLogarithmic
                                    ? std::log(clampedValue / valueRange.from) /
                                          std::log(valueRange.to / valueRange.from)
                                    : (clampedValue - valueRange.from) / valueRange.getLength();
        return top + height * (1 - std::min(fraction, 1.0));
    }

    /// Ranges that overlap in figure coordinates are merged, which bounds the shape count.
    void shadeRanges(std::span<const RowRange> ranges, Rgb colour, double opacity) const {
        std::vector<Rect> areas;
        for (const RowRange& rows : ranges) {
            const AxisInterval rangeInterval = timeline.getInterval(rows);
            if (rangeInterval.to < visibleInterval.from || rangeInterval.from > visibleInterval.to)
                continue;
            const double left = mapToX(rangeInterval.from);
            const double right = std::max(mapToX(rangeInterval.to), left + 1.5);
            if (areas.empty() || left > areas.back().x + areas.back().width)
                areas.push_back({left, top, 0, height});
            areas.back().width = right - areas.back().x;
        }
        for (const Rect& area : areas)
            figure.shapes.emplace_back(Figure::FilledRect{area, colour, opacity});
    }

    void drawTrace(const Trace& trace, Rgb colour = report_colours::kAccent) const {
        for (const Trace::Sample& sample : trace.samples) {
            if (!sample.isConnectedToPrevious)
                figure.shapes.emplace_back(Figure::Polyline{{}, colour});
            auto& points = std::get<Figure::Polyline>(figure.shapes.back()).points;
            points.push_back({mapToX(sample.axisPosition), mapToY(sample.values.low)});
            if (trace.isDecimated || !sample.isConnectedToPrevious)
                points.push_back({mapToX(sample.axisPosition) + 0.1, mapToY(sample.values.high)});
        }
    }

    void drawHorizontalLine(double yPosition, Rgb colour, bool isDashed = false) const {
        figure.shapes.emplace_back(Figure::Polyline{
            {{kLeftMargin, yPosition}, {kLeftMargin + kPlotWidth, yPosition}}, colour, isDashed});
    }

    void addRightLabel(double yPosition, std::string text,
                       Rgb colour = report_colours::kMutedText) const {
        figure.shapes.emplace_back(Figure::Text{{kLeftMargin + kPlotWidth + 5, yPosition + 4},
                                                std::move(text),
                                                TextAnchor::Start,
                                                colour});
    }

    /// Adds a time axis below this track, and sets the figure's height to end there.
    void addTimeAxis() const {
        const double bottom = top + height;
        for (Tick& tick : timeline.computeTicks(visibleInterval, 8)) {
            const double tickX = mapToX(tick.axisPosition);
            figure.shapes.emplace_back(Figure::Polyline{{{tickX, bottom}, {tickX, bottom + 4}},
                                                        report_colours::kMutedText});
            figure.shapes.emplace_back(
                Figure::Text{{tickX, bottom + 16}, std::move(tick.text), TextAnchor::Middle});
        }
        figure.height = bottom + 22;
    }
};

/// A row that also belongs to an active event is not dismissed.
std::vector<RowRange> listDismissedRanges(const ReportData& reportData,
                                          std::span<const RowRange> activeRanges) {
    const Detection& detection = reportData.detection;
    std::vector<uint8_t> mask = makeRowMask(
        listAlarmRanges(detection, reportData.selectDismissedEvents()), detection.getRowCount());
    for (const RowRange& rows : activeRanges)
        std::fill_n(mask.begin() + rows.first, rows.getRowCount(), 0);
    return findMaskedRanges(mask);
}

}  // namespace

ReportFigureBuilder::ReportFigureBuilder(const ReportData& reportData, const Timeline& timeline)
    : reportData_(reportData),
      model_(*reportData.detection.model),
      timeline_(timeline),
      scorePlotData_(reportData.detection),
      eventRanges_(listAlarmRanges(reportData.detection, reportData.selectActiveEvents())),
      dismissedRanges_(listDismissedRanges(reportData, eventRanges_)),
      curves_(model_.sensorNames.size()),
      expectedCurves_(curves_.size()) {}

Figure ReportFigureBuilder::makeScoreFigure() const {
    Figure figure{"The anomaly score over time"};
    const AxisInterval range = scorePlotData_.computeAxisRange(reportData_.threshold, true);
    const Track track{figure, timeline_, timeline_.getFullInterval(), 10, 170, range, true};
    double legendY = track.top + 8;
    const auto shadeWithLegend = [&](const char* name, const Track& targetTrack,
                                     std::span<const RowRange> ranges, Rgb colour, double opacity) {
        if (ranges.empty()) return;
        targetTrack.shadeRanges(ranges, colour, opacity);
        figure.shapes.emplace_back(Figure::FilledRect{{0, legendY - 5, 10, 10}, colour, opacity});
        figure.shapes.emplace_back(Figure::Text{{15, legendY + 4}, name});
        legendY += 18;
    };
    shadeWithLegend("Event", track, eventRanges_, report_colours::kAlarm, 0.22);
    shadeWithLegend("Dismissed event", track, dismissedRanges_, report_colours::kAccent, 0.15);
    shadeWithLegend("Trained on", track, reportData_.detection.trainedRows,
                    report_colours::kTraining, 0.13);
    shadeWithLegend(
        model_.operatingRules.hasRunningCondition() ? "Off or not scored" : "Not scored", track,
        scorePlotData_.getUnscoredRanges(), report_colours::kMutedText, 0.25);
    shadeWithLegend("Labelled fault", {figure, timeline_, track.visibleInterval, 3, 5},
                    findMaskedRanges(reportData_.series.labels), report_colours::kLabel, 1);

    const double decadeCount = std::log10(range.to / range.from);
    const int minExponent = static_cast<int>(std::ceil(std::log10(range.from)));
    for (int exponent = minExponent; std::pow(10.0, exponent) <= range.to;
         exponent += 1 + static_cast<int>(decadeCount / 6)) {
        const double value = std::pow(10.0, exponent);
        track.drawHorizontalLine(track.mapToY(value), report_colours::kGridLine);
        addLeftLabel(figure, track.mapToY(value), formatCompactNumber(value),
                     report_colours::kMutedText);
    }
    track.drawHorizontalLine(track.top + track.height, report_colours::kMutedText);
    track.drawTrace(scorePlotData_.getScoreCurve().computeTrace(timeline_, track.visibleInterval,
                                                                kPlotColumnCount));
    track.drawHorizontalLine(track.mapToY(reportData_.threshold), report_colours::kAlarm, true);
    track.addRightLabel(track.mapToY(reportData_.threshold),
                        formatCompactNumber(reportData_.threshold), report_colours::kAlarm);
    track.addTimeAxis();
    return figure;
}

Figure ReportFigureBuilder::makeContributionFigure(std::span<const int> sensorIndices) const {
    constexpr double kLineHeight = 14;
    Figure figure{"Each sensor's contribution over time"};
    const Track track{figure, timeline_, timeline_.getFullInterval(), 2,
                      kLineHeight * sensorIndices.size()};
    Raster heatMap = scorePlotData_.computeContributionMap(timeline_, track.visibleInterval,
                                                           kPlotColumnCount, sensorIndices);
    for (size_t lineIndex = 0; lineIndex < sensorIndices.size(); ++lineIndex)
        addLeftLabel(figure, track.top + (lineIndex + 0.5) * kLineHeight,
                     model_.sensorNames[sensorIndices[lineIndex]]);
    track.addTimeAxis();
    addColourBar(figure, {kLeftMargin, figure.height + 2, 160, 7}, heatMap.colourScale);
    figure.height += 26;
    figure.shapes.emplace_back(
        Figure::Image{{kLeftMargin, track.top, kPlotWidth, track.height}, std::move(heatMap)});
    return figure;
}

Trace ReportFigureBuilder::computeExpectedTrace(int sensor, AxisInterval visibleInterval) {
    if (!model_.expectedValues.isPredictable(sensor)) return {};
    std::optional<Curve>& curve = expectedCurves_[sensor];
    if (!curve) {
        std::vector<double> values(reportData_.detection.getRowCount());
        for (int64_t row = 0; row < std::ssize(values); ++row)
            values[row] = reportData_.detection.getExpectedValue(row, sensor);
        curve.emplace(std::move(values));
    }
    return curve->computeTrace(timeline_, visibleInterval, kPlotColumnCount);
}

Figure ReportFigureBuilder::makeTrendFigure(std::span<const int> sensorIndices,
                                            AxisInterval visibleInterval) {
    Figure figure{"Trends against their normal range"};
    Track track{figure, timeline_, visibleInterval, 2, 50};
    for (const int sensor : sensorIndices) {
        const SensorView& seriesSensor = reportData_.sensors[sensor];
        if (seriesSensor.values.empty()) continue;
        std::optional<Curve>& curve = curves_[sensor];
        if (!curve) curve.emplace(seriesSensor.values);
        const Trace trace = curve->computeTrace(timeline_, visibleInterval, kPlotColumnCount);
        const NormalRange normalRange = reportData_.detection.normalRanges[sensor];
        const Trace expectedTrace = computeExpectedTrace(sensor, visibleInterval);
        Extent displayedExtent = trace.extent;
        displayedExtent.expandToInclude(expectedTrace.extent);
        displayedExtent.expandToInclude({normalRange.low, normalRange.high});
        track.valueRange = displayedExtent.computeAxisRange();

        const double bandTop = track.mapToY(normalRange.high);
        const Rect band{kLeftMargin, bandTop, kPlotWidth,
                        std::max(track.mapToY(normalRange.low) - bandTop, 1.0)};
        figure.shapes.emplace_back(Figure::FilledRect{band, report_colours::kTraining, 0.13});
        track.shadeRanges(eventRanges_, report_colours::kAlarm, 0.12);
        track.shadeRanges(dismissedRanges_, report_colours::kAccent, 0.1);
        track.drawTrace(expectedTrace, report_colours::kExpected);
        track.drawTrace(trace);
        track.drawHorizontalLine(track.top + track.height, report_colours::kGridLine);
        addLeftLabel(figure, track.top + 20, seriesSensor.name);
        addLeftLabel(figure, track.top + 34, seriesSensor.unit, report_colours::kMutedText);
        if (!displayedExtent.isEmpty()) {
            track.addRightLabel(track.top + 8,
                                formatCompactNumber(displayedExtent.high,
                                                    displayedExtent.high - displayedExtent.low));
            track.addRightLabel(track.top + track.height - 8,
                                formatCompactNumber(displayedExtent.low,
                                                    displayedExtent.high - displayedExtent.low));
        }
        track.top += track.height;
    }
    track.top -= track.height;
    track.addTimeAxis();
    return figure;
}

Figure ReportFigureBuilder::makeMatrixFigure(const Event& event,
                                             const Reconstruction& reconstruction,
                                             int scale) const {
    constexpr double kTop = 20;
    constexpr double kMatrixSpacing = 180;
    constexpr double kMatrixSize = 164;
    const int contributorCount =
        std::min<int>(std::ssize(event.contributors), kDisplayedContributorCount);
    const auto topContributors = std::span(event.contributors).first(contributorCount);
    const SignatureKind kind = model_.config.shape.signature.kind;
    Figure figure{"Signature matrices and contributors", kTop + kMatrixSize + 30};

    double left = kLeftMargin;
    const auto addMatrix = [&](const char* title, const SignatureFrame& frame,
                               ColourScale colourScale) {
        Raster raster{contributorCount, contributorCount, colourScale};
        for (const Contributor& row : topContributors) {
            for (const Contributor& column : topContributors)
                raster.paletteIndices.push_back(
                    colourScale.getPaletteIndex(frame.getCell(scale, row.sensor, column.sensor)));
        }
        figure.shapes.emplace_back(Figure::Text{{left, kTop - 7}, title});
        figure.shapes.emplace_back(
            Figure::Image{{left, kTop, kMatrixSize, kMatrixSize}, std::move(raster)});
        addColourBar(figure, {left, kTop + kMatrixSize + 6, kMatrixSize, 6}, colourScale);
        left += kMatrixSpacing;
    };
    addMatrix("Observed", reconstruction.observed, getSignatureColourScale(kind));
    addMatrix("Reconstructed", reconstruction.reconstructed, getSignatureColourScale(kind));
    addMatrix("Residual", reconstruction.residual, getResidualColourScale(kind));

    figure.shapes.emplace_back(Figure::Text{{left, kTop - 7}, "Relative contribution"});
    for (int rank = 0; rank < contributorCount; ++rank) {
        const double centreY = kTop + (rank + 0.5) * kMatrixSize / contributorCount;
        const double barLength = 130.0 * topContributors[rank].relativeContribution;
        addLeftLabel(figure, centreY, model_.sensorNames[topContributors[rank].sensor]);
        figure.shapes.emplace_back(
            Figure::FilledRect{{left, centreY - 4.5, barLength, 9}, report_colours::kAccent});
        figure.shapes.emplace_back(
            Figure::Text{{left + barLength + 5, centreY + 4},
                         formatPercentage(topContributors[rank].relativeContribution)});
    }
    return figure;
}

}  // namespace mscred
