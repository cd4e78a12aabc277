#include <algorithm>

#include "tests/support/detection_helpers.h"
#include "tests/support/suites.h"

namespace mscred {

using namespace testing;

class DataEdgeCasesTest : public QObject {
    Q_OBJECT

    static constexpr int64_t kNormalRowCount = 3000;
    static constexpr int64_t kRowCount = 6000;
    using ValueTransform = std::function<double(int64_t row, double value, const Series& series)>;

    Series plant_ = generateFaultFreeSeries(6, kRowCount);
    Model model_;
    Detection fullDetection_;

    static Series sliceRows(Series series, int64_t first, int64_t end) {
        const auto sliceColumn = [&](auto& values) {
            values = {values.begin() + first, values.begin() + end};
        };
        for (Sensor& sensor : series.sensors) sliceColumn(sensor.values);
        sliceColumn(series.times);
        sliceColumn(series.labels);
        return series;
    }

    static void addBurst(Series& series, int sensor) {
        for (int64_t row = 5000; row < 5060; ++row)
            series.sensors[sensor].values[row] *= row % 2 == 0 ? 1.3 : 0.7;
    }

    static void verifyOnlyBurstDetected(const Detection& detection, int sensor) {
        const std::vector<Event> events = findEventsAtModelThreshold(detection);
        const auto burst = std::ranges::find_if(events, [](const Event& event) {
            return event.rows.first <= 5030 && event.rows.last >= 5030;
        });
        QVERIFY(burst != events.end());
        QCOMPARE(detection.model->sensorNames[burst->contributors[0].sensor],
                 generateFaultFreeSeries(sensor + 1, 1).sensors[sensor].name);
        QVERIFY2(computeAlarmFraction(detection) < 0.02,
                 qPrintable(QString::number(computeAlarmFraction(detection))));
    }

    static const std::map<std::string, ValueTransform>& getDegenerateSensors() {
        static const std::map<std::string, ValueTransform> transforms{
            {"constant", [](auto, auto, auto&) { return 4.2; }},
            {"zero", [](auto, auto, auto&) { return 0.0; }},
            {"on and off", [](auto row, auto, auto&) { return row / 370 % 2; }},
            {"switched once", [](auto row, auto, auto&) { return row > 2800 ? 1 : 0; }},
            {"duplicate", [](auto row, auto, auto& s) { return s.sensors[1].values[row]; }},
            {"rare one-count transforms",
             [](auto row, auto, auto&) { return row % 701 < 3 ? 21 : 20; }},
            {"starts in the held-out rows",
             [](auto row, auto value, auto&) { return row < 2400 ? NAN : value; }},
            {"counter", [](auto row, auto, auto&) { return row; }},
            {"huge unit", [](auto, auto value, auto&) { return value * 1e200; }},
            {"tiny unit", [](auto, auto value, auto&) { return value * 1e-200; }},
            {"large offset", [](auto, auto value, auto&) { return value + 1e9; }},
            {"outliers",
             [](auto row, auto value, auto&) {
                 return row < kNormalRowCount && row % 900 == 800 ? -9999 : value;
             }},
            {"missing later", [](auto row, auto value, auto&) { return row > 4000 ? NAN : value; }},
            {"starts late", [](auto row, auto value, auto&) { return row < 1000 ? NAN : value; }},
        };
        return transforms;
    }

private slots:
    void initTestCase() {
        model_ = trainModel(plant_, makeShortTrainingRequest(kNormalRowCount)).model;
        fullDetection_ = detectOnCpu(model_, plant_);
    }

    void toleratesDegenerateSensor_data() {
        QTest::addColumn<QString>("name");
        for (const auto& [name, transform] : getDegenerateSensors())
            QTest::newRow(name.c_str()) << name.c_str();
    }

    void toleratesDegenerateSensor() {
        QFETCH(QString, name);
        Series series = plant_;
        std::vector<double>& values = series.sensors[0].values;
        for (int64_t row = 0; row < kRowCount; ++row)
            values[row] = getDegenerateSensors().at(name.toStdString())(row, values[row], series);
        addBurst(series, 3);
        const Detection detection = detectOnCpu(
            trainModel(series, makeShortTrainingRequest(kNormalRowCount)).model, series);
        QVERIFY(std::all_of(detection.scores.begin() + 100, detection.scores.end(),
                            [](float score) { return std::isfinite(score); }));
        verifyOnlyBurstDetected(detection, 3);
    }

    void reportsChangedSetPointAsOneEventBesideLaterFault() {
        Series series = plant_;
        for (int64_t row = 0; row < kRowCount; ++row)
            series.sensors[0].values[row] = row < 4000 ? 50 : 55;
        addBurst(series, 3);
        const std::vector<Event> events = findEventsAtModelThreshold(detectOnCpu(
            trainModel(series, makeShortTrainingRequest(kNormalRowCount)).model, series));
        QCOMPARE(events.size(), 2);
        QVERIFY(events[0].kind == EventKind::Deviation && events[0].isOngoing);
        QCOMPARE(events[0].contributors[0].sensor, 0);
        QCOMPARE(events[0].deviation, 5.0);
        QCOMPARE(events[1].contributors[0].sensor, 3);
    }

    void detectsOffsetDespiteMissingValues_data() {
        QTest::addColumn<int>("sensor");
        QTest::addColumn<RowRange>("missingRows");
        QTest::newRow("same sensor, in the normal rows") << 1 << RowRange{0, 200};
        QTest::newRow("other sensor, throughout the fault") << 2 << RowRange{4000, kRowCount - 1};
    }

    void detectsOffsetDespiteMissingValues() {
        QFETCH(int, sensor);
        QFETCH(RowRange, missingRows);
        Series series = plant_;
        std::fill_n(series.sensors[sensor].values.begin() + missingRows.first,
                    missingRows.getRowCount(), NAN);
        for (int64_t row = 5000; row < 5300; ++row) series.sensors[1].values[row] += 25;
        const std::vector<Event> events = findEventsAtModelThreshold(detectOnCpu(
            trainModel(series, makeShortTrainingRequest(kNormalRowCount)).model, series));
        QVERIFY(std::ranges::any_of(events, [](const Event& event) {
            return event.rows.first < 5050 && event.rows.last > 5250 &&
                   event.contributors[0].sensor == 1;
        }));
    }

    void scoresSensorSoonAfterMissingValues() {
        Series series = plant_;
        std::fill_n(series.sensors[5].values.begin() + 4970, 20, NAN);
        for (int64_t row = 5010; row < 5045; ++row) series.sensors[5].values[row] += row % 2 * 3;
        verifyOnlyBurstDetected(detectOnCpu(model_, series), 5);
    }

    void ranksZeroedSensorFirst() {
        Series series = plant_;
        std::fill_n(series.sensors[1].values.begin() + 5000, 300, 0.0);
        const std::vector<Event> events = findEventsAtModelThreshold(detectOnCpu(model_, series));
        const Contributor first = std::ranges::max(events, {}, &Event::peakScore).contributors[0];
        QCOMPARE(first.sensor, 1);
        QVERIFY2(first.relativeContribution > 0.6F,
                 qPrintable(QString::number(first.relativeContribution)));
    }

    void trainsWithAnySensorCount() {
        for (const int sensorCount : {1, 2, 7}) {
            Series series = generateFaultFreeSeries(sensorCount, kRowCount);
            addBurst(series, sensorCount - 1);
            verifyOnlyBurstDetected(
                detectOnCpu(trainModel(series, makeShortTrainingRequest(kNormalRowCount)).model,
                            series),
                sensorCount - 1);
        }
    }

    void scoresSliceLikeFullSeries() {
        const Detection sliced = detectOnCpu(model_, sliceRows(plant_, 1237, 1900));
        QVERIFY(sliced.trainedRows.empty());
        QVERIFY(sliced.isScored(100));
        for (int64_t row = 0; row < sliced.getRowCount() - model_.config.getLookAhead(); ++row)
            QVERIFY(!sliced.isScored(row) ||
                    sliced.scores[row] == fullDetection_.scores[1237 + row]);
    }

    void matchesSensorsByName() {
        Series series = plant_;
        std::ranges::reverse(series.sensors);
        series.sensors.push_back({"Another", "", series.sensors[0].values});
        const Detection detection = detectOnCpu(model_, series);
        QVERIFY(std::equal(detection.scores.begin() + 100, detection.scores.end(),
                           fullDetection_.scores.begin() + 100));
        QCOMPARE(detection.trainedRows, std::vector<RowRange>({{0, kNormalRowCount - 1}}));
    }

    void rejectsOrExcludesMissingSensor() {
        Series series = plant_;
        addBurst(series, 3);
        series.sensors.erase(series.sensors.begin() + 1);
        VERIFY_CONTAINS(captureInputError([&] { detectOnCpu(model_, series); }), "P101 Flow");
        verifyOnlyBurstDetected(detectOnCpu(model_, series, MissingSensors::Exclude), 3);
    }

    void restartsScoringAfterGap() {
        Series series = plant_;
        for (int64_t row = 4000; row < kRowCount; ++row) series.times[row] += std::chrono::days(1);
        for (Sensor& sensor : series.sensors)
            std::fill(sensor.values.begin() + 5000, sensor.values.begin() + 5050, NAN);
        const Detection detection = detectOnCpu(model_, series);
        QCOMPARE(detection.getRowCount(), kRowCount);
        QVERIFY(!detection.isScored(5020));
        for (const int64_t row : {4000, 4004, 5054})
            QVERIFY(std::isnan(detection.signatureScores[row]));
        for (const int64_t row : {4005, 5055}) QVERIFY(!std::isnan(detection.signatureScores[row]));
        QVERIFY(detection.scores[4050] >= fullDetection_.scores[4050] / 2 &&
                computeAlarmFraction(detection) < 0.005);
        for (const int64_t row : {3900, 4200, 5500})
            QCOMPARE(detection.scores[row], fullDetection_.scores[row]);
    }

    void ignoresRowsOutsideNormalRanges() {
        TrainingRequest request = makeShortTrainingRequest(kNormalRowCount);
        request.settings.normalRows = {{2000, 3499}, {0, 999}};
        Series corrupted = plant_;
        std::fill_n(corrupted.sensors[2].values.begin() + 1000, 1000, 0.0);
        QCOMPARE(trainModel(corrupted, request).model.computeIdentity(),
                 trainModel(plant_, request).model.computeIdentity());
    }

    void choosesSamplingIntervalFromNormalRows() {
        using namespace std::chrono_literals;
        Series series = plant_;
        for (int64_t row = 1000; row < kRowCount; ++row) series.times[row] += (row - 1000) * 4min;
        QVERIFY(
            trainModel(series, makeShortTrainingRequest(1000)).model.resampling.samplingInterval ==
            1min);
    }

    void rejectsTooFewRowsAndNamesMinimum() {
        const int64_t minRowCount = resolveDetectorConfig({}, 6, 50).getMinTrainingLength();
        VERIFY_CONTAINS(captureInputError(
                            [&] { trainModel(plant_, makeShortTrainingRequest(minRowCount - 1)); }),
                        "at least " + std::to_string(minRowCount));
        QVERIFY(trainModel(plant_, makeShortTrainingRequest(minRowCount)).model.getThreshold() > 0);
        VERIFY_CONTAINS(captureInputError([&] { detectOnCpu(model_, sliceRows(plant_, 0, 20)); }),
                        "at least");
    }
};

MSCRED_REGISTER_SUITE(DataEdgeCasesTest)

}  // namespace mscred

#include "data_edge_cases_test.moc"
