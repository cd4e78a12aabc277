#include <algorithm>
#include <random>
#include <ranges>

#include "core/evaluation/metrics.h"
#include "tests/support/detection_helpers.h"
#include "tests/support/suites.h"

namespace mscred {

using namespace testing;
using namespace std::chrono_literals;

/// Detection on data whose rows, sampling rate or units differ from the training data's.
class SamplingChangesTest : public QObject {
    Q_OBJECT

    static constexpr int64_t kRowCount = 5000;
    static constexpr RowRange kFault{3500, 4099};

    Series normal_ = generateFaultFreeSeries(6, kRowCount);
    Series faulty_;
    Model model_;
    std::vector<Event> expectedEvents_;

    /// Row i of the result has the values of row sourceRows[i], and its time.
    static Series selectRows(const Series& source, const std::vector<int64_t>& sourceRows) {
        Series series = source;
        const auto gatherRows = [&](auto& values) {
            values = sourceRows | std::views::transform([&](int64_t row) { return values[row]; }) |
                     std::ranges::to<std::vector>();
        };
        for (Sensor& sensor : series.sensors) gatherRows(sensor.values);
        gatherRows(series.times);
        gatherRows(series.labels);
        return series;
    }

    /// Precedes each row by `factor` - 1 copies of it, at equal intervals.
    static Series oversampleSeries(const Series& source, int factor) {
        std::vector<int64_t> sourceRows(source.getRowCount() * factor);
        for (size_t row = 0; row < sourceRows.size(); ++row) sourceRows[row] = row / factor;
        Series series = selectRows(source, sourceRows);
        for (size_t row = 0; row < sourceRows.size(); ++row)
            series.times[row] -= (factor - 1 - row % factor) * Duration(1min) / factor;
        return series;
    }

    static std::vector<RowRange> findFaultEvents(const Detection& detection, int factor = 1) {
        std::vector<RowRange> events = getEventRanges(findEventsAtModelThreshold(detection));
        std::erase_if(events, [&](const RowRange& rows) {
            return rows.last < kFault.first * factor || rows.first > kFault.last * factor;
        });
        return events;
    }

private slots:
    void initTestCase() {
        normal_.sensors[1].unit = "bar";
        faulty_ = normal_;
        for (int64_t row = kFault.first; row <= kFault.last; ++row) {
            faulty_.sensors[1].values[row] *= row % 2 == 0 ? 1.3 : 0.7;
            faulty_.labels[row - 40] = 1;
        }
        model_ = trainModel(normal_, makeShortTrainingRequest(3000)).model;
        expectedEvents_ = findEventsAtModelThreshold(detectOnCpu(model_, faulty_));
        QCOMPARE(expectedEvents_.size(), 1);
    }

    void keepsEventWholeAcrossEmptyRows_data() {
        QTest::addColumn<int>("emptyRowCount");
        for (const int count : {1, 5, 40}) QTest::addRow("%d", count) << count;
    }

    void keepsEventWholeAcrossEmptyRows() {
        QFETCH(int, emptyRowCount);
        Series series = faulty_;
        for (Sensor& sensor : series.sensors)
            std::fill_n(sensor.values.begin() + 3800, emptyRowCount, NAN);
        QCOMPARE(findFaultEvents(detectOnCpu(model_, series)), getEventRanges(expectedEvents_));
    }

    void keepsEventWholeBetweenRowsOfUnmodelledSensor() {
        Series series = oversampleSeries(faulty_, 2);
        series.sensors.push_back({"Ambient", "", series.sensors[0].values});
        for (int64_t row = 0; row < series.getRowCount(); row += 2)
            for (int sensor = 0; sensor < 6; ++sensor) series.sensors[sensor].values[row] = NAN;
        const RowRange expected = expectedEvents_[0].rows;
        QCOMPARE(findFaultEvents(detectOnCpu(model_, series), 2),
                 std::vector<RowRange>({{2 * expected.first + 1, 2 * expected.last + 1}}));
    }

    void keepsEarlierScoresWhenRowsAreAppended() {
        Series series = normal_;
        std::mt19937 random(1);
        for (Time& time : series.times) time += (static_cast<int>(random() % 5) - 2) * 1s;
        const Detection before = detectOnCpu(model_, series);
        for (int row = 0; row < 3 * kRowCount; ++row) {
            for (Sensor& sensor : series.sensors) sensor.values.push_back(sensor.values.back());
            series.times.push_back(series.times.back() + 5s);
        }
        const Detection after = detectOnCpu(model_, series);
        QVERIFY(std::equal(before.scores.begin() + 100,
                           before.scores.end() - model_.config.getLookAhead(),
                           after.scores.begin() + 100));
    }

    void raisesNoAlarmAtLowerRate_data() {
        QTest::addColumn<int>("interval");
        for (const int interval : {2, 3, 5, 8}) QTest::addRow("%d", interval) << interval;
    }

    void raisesNoAlarmAtLowerRate() {
        QFETCH(int, interval);
        const auto isKept = [&](int64_t row) {
            return row < 3000 || row > 4200 || row % interval == 0;
        };
        const auto keptRows = std::views::iota(int64_t{0}, kRowCount) | std::views::filter(isKept) |
                              std::ranges::to<std::vector>();
        const Detection allSensors = detectOnCpu(model_, selectRows(normal_, keptRows));
        // The first long interval cannot be told from a run of missing rows, and is forward-filled.
        const auto countLaterEvents = [](const Detection& detection, int64_t row) {
            return std::ranges::count_if(findEventsAtModelThreshold(detection),
                                         [&](const Event& event) { return event.rows.last > row; });
        };
        QCOMPARE(interval < 8 ? findEventsAtModelThreshold(allSensors).size()
                              : countLaterEvents(allSensors, 3001),
                 0);
        QVERIFY(!allSensors.isScored(3050) && allSensors.isScored(allSensors.getRowCount() - 500));

        Series series = normal_;
        for (int64_t row = 0; row < kRowCount; ++row)
            if (!isKept(row)) series.sensors[1].values[row] = NAN;
        const Detection oneSensor = detectOnCpu(model_, series);
        QCOMPARE(findEventsAtModelThreshold(oneSensor).size(), 0);
        QVERIFY(oneSensor.isScored(3500) && oneSensor.getContributions(3500)[1] == 0);
    }

    void rejectsDataThatIsUndersampledThroughout() {
        Series series = normal_;
        for (int64_t row = 0; row < kRowCount; ++row) series.times[row] += row * 30s;
        VERIFY_CONTAINS(captureInputError([&] { detectOnCpu(model_, series); }),
                        "a row every 90 s");
    }

    void findsSameEventsAndDelayAtHigherRate() {
        constexpr int kFactor = 6;
        const Series series = oversampleSeries(faulty_, kFactor);
        const Detection detection = detectOnCpu(model_, series);
        const Event& expected = expectedEvents_[0];
        const int stepCount = expected.rows.getRowCount();
        const float threshold = model_.getThreshold();
        QCOMPARE(findEvents(detection, threshold, {stepCount + 1, 20}).size(), 0);
        const std::vector<Event> events = findEvents(detection, threshold, {stepCount, 20});
        QCOMPARE(events.size(), 1);
        QCOMPARE(events[0].rows,
                 RowRange(expected.rows.first * kFactor, (expected.rows.last + 1) * kFactor - 1));
        QCOMPARE(events[0].contributors[0].relativeContribution,
                 expected.contributors[0].relativeContribution);
        QCOMPARE(computeDetectionMetrics(series.labels, getEventRanges(events), {}, series.times)
                     .meanDelaySeconds,
                 60.0 * (expected.rows.first - (kFault.first - 40)));
    }

    void convertsOrRejectsOtherUnit() {
        constexpr double kPsiPerBar = 1e5 / 6894.757293168;
        Series series = faulty_;
        series.sensors[1].unit = "psi";
        for (double& value : series.sensors[1].values) value *= kPsiPerBar;
        const Detection detection = detectOnCpu(model_, series);
        QCOMPARE(getEventRanges(findEventsAtModelThreshold(detection)),
                 getEventRanges(expectedEvents_));
        QCOMPARE(detection.normalRanges[1].high, model_.normalRanges[1].high * kPsiPerBar);

        series.sensors[1].unit = "mA";
        VERIFY_CONTAINS(captureInputError([&] { detectOnCpu(model_, series); }),
                        R"("mA" in the data but in "bar")");
    }
};

MSCRED_REGISTER_SUITE(SamplingChangesTest)

}  // namespace mscred

#include "sampling_test.moc"
