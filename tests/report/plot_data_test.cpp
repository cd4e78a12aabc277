#include <random>

#include "core/io/time_parsing.h"
#include "core/report/colour_map.h"
#include "core/report/curve.h"
#include "core/report/text_formatting.h"
#include "tests/support/suites.h"

namespace mscred {

using namespace std::chrono_literals;

class PlotData : public QObject {
    Q_OBJECT

    static Series makeTimestampedSeries(const char* start, Duration samplingInterval,
                                        int64_t rowCount) {
        Series series{.sensors = {{"level", "", std::vector<double>(rowCount)}},
                      .timeKind = TimeKind::Local};
        for (int64_t row = 0; row < rowCount; ++row)
            series.times.push_back(parseTime(start).value() + row * samplingInterval);
        return series;
    }

    static QString joinTickLabels(const Series& series, Duration samplingInterval) {
        const Timeline timeline(series, samplingInterval);
        QStringList texts;
        for (const Tick& tick : timeline.computeTicks(timeline.getFullInterval(), 4))
            texts << QString::fromStdString(tick.text);
        return texts.join('|');
    }

private slots:
    void pyramidExtentMatchesLinearScan() {
        std::minstd_rand generator;
        for (const int rowCount : {1, 15, 16, 17, 256, 5000}) {
            std::vector<double> values(rowCount);
            for (double& value : values)
                value = generator() % 5 == 0 ? NAN : 1e9 + generator() % 100'000;
            const Curve curve(values);
            for (int trial = 0; trial < 300; ++trial) {
                const auto [first, end] =
                    std::minmax({generator() % (rowCount + 1), generator() % (rowCount + 1)});
                double low = INFINITY;
                double high = -INFINITY;
                for (size_t row = first; row < end; ++row) {
                    low = std::fmin(low, values[row]);
                    high = std::fmax(high, values[row]);
                }
                const Extent extent = curve.computeExtent(first, end);
                QVERIFY(extent.low == low && extent.high == high);
            }
        }
    }

    void tracePreservesSpikeAndBreaksAtGap() {
        Series series = makeTimestampedSeries("2024-03-01", 1min, 40'000);
        for (size_t row = 30'000; row < series.times.size(); ++row) series.times[row] += 5 * 24h;
        std::vector<double>& values = series.sensors[0].values;
        values[29'990] = values[29'992] = NAN;
        values[29'991] = -7;
        const Timeline timeline(series, 1min);
        for (const AxisInterval visibleInterval :
             {timeline.getFullInterval(), timeline.getInterval({29'900, 30'100})}) {
            const Trace trace = Curve(values).computeTrace(timeline, visibleInterval, 500);
            QVERIFY(trace.samples.size() <= 500);
            QCOMPARE(trace.extent.low, -7.0);
            QCOMPARE(
                std::ranges::count(trace.samples, false, &Trace::Sample::isConnectedToPrevious), 2);
        }
    }

    void alignsTicksToCalendarUnits() {
        QCOMPARE(joinTickLabels(makeTimestampedSeries("2024-03-05T09:50", 1min, 200), 1min),
                 "5 Mar 10:00|11:00|12:00|13:00");
        QCOMPARE(joinTickLabels(makeTimestampedSeries("2024-02-29T17:00", 1h, 20), 1h),
                 "18:00|1 Mar|06:00|12:00");
        QCOMPARE(joinTickLabels(makeTimestampedSeries("2023-11-20", 24h, 300), 24h),
                 "Jan 2024|Apr 2024|Jul 2024");
        QCOMPARE(joinTickLabels(makeTimestampedSeries("1969-12-31T23:59:50", 1s, 20), 1s),
                 "23:59:50|23:59:55|1 Jan|00:00:05");
        QCOMPARE(joinTickLabels({.sensors = {{"level", "", std::vector<double>(700)}}}, 0s),
                 "0|200|400|600");
    }

    void findsNearestRow() {
        const Series series = makeTimestampedSeries("2024-03-05T09:50", 1min, 10);
        const Timeline timeline(series, 1min);
        QCOMPARE(timeline.findNearestRow(-500), 0);
        QCOMPARE(timeline.findNearestRow(149), 2);
        QCOMPARE(timeline.findNearestRow(151), 3);
        QCOMPARE(timeline.findNearestRow(1e9), 9);
        QCOMPARE(timeline.formatRowTime(3), "2024-03-05 09:53");
        QCOMPARE(timeline.formatRangeDuration({2, 4}), "3 min");
    }

    void colourScaleClampsValuesAndMapsNan() {
        const ColourScale scale = ColourScale::makeDivergingScale(2);
        QCOMPARE(scale.getPalette()[scale.getPaletteIndex(0)], 0xF7F7F7U);
        QCOMPARE(scale.getPaletteIndex(-INFINITY), scale.getPaletteIndex(-2));
        QCOMPARE(scale.getPaletteIndex(9), kGradientColourCount - 1);
        QCOMPARE(scale.getPalette()[scale.getPaletteIndex(NAN)], kMissingColour);
    }

    void formatsNumbersAndDurations() {
        QCOMPARE(formatCount(1'234'567, "row"), "1,234,567 rows");
        QCOMPARE(formatApproximateDuration(9000), "2 h 30 min");
        QCOMPARE(formatApproximateDuration(0.0032), "3.2 ms");
        QCOMPARE(formatCompactNumber(12345.678), "12346");
        QCOMPARE(formatCompactNumber(1000.0123, 0.1), "1000.012");
        QCOMPARE(formatPercentage(0.00001), "<0.1%");
        QCOMPARE(formatStepsWithDuration(std::vector{5, 90}, 1min),
                 "5 and 90 time steps (5 min and 1 h 30 min)");
    }
};

MSCRED_REGISTER_SUITE(PlotData)

}  // namespace mscred

#include "plot_data_test.moc"
