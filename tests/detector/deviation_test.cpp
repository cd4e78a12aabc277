#include <numbers>

#include "core/detector/batch_detection.h"
#include "core/detector/events/events.h"
#include "core/detector/random_generator.h"
#include "core/detector/training/trainer.h"
#include "tests/support/suites.h"

namespace mscred::testing {

/// Expected values and deviation events, on a pump with two loads and bearings that lag the load.
class DeviationTest : public QObject {
    Q_OBJECT

    enum SensorIndex {
        kSpeed,
        kFlow,
        kPressure,
        kCurrent,
        kBearing1,
        kBearing2,
        kAmbient,
        kLevel,
        kDrift
    };
    static constexpr int kRowCount = 3000;

    struct Pump {
        std::vector<std::vector<double>> columns{kDrift + 1};

        operator SeriesView() const {
            constexpr std::array<std::string_view, kDrift + 1> kNames{
                "Speed",     "Flow",    "Pressure", "Current", "Bearing 1",
                "Bearing 2", "Ambient", "Level",    "Drift"};
            SeriesView view{.rowCount = std::ssize(columns[0])};
            for (size_t i = 0; i < kNames.size(); ++i)
                view.sensors.push_back({kNames[i], "", columns[i]});
            return view;
        }
        void addOffset(int sensor, const RowRange& rows, double offset) {
            for (int64_t row = rows.first; row <= rows.last; ++row) columns[sensor][row] += offset;
        }
        /// From 0 at `firstRow` to `finalOffset` at the last row.
        void addDrift(int sensor, int firstRow, double finalOffset) {
            for (int row = firstRow; row < kRowCount; ++row)
                columns[sensor][row] += finalOffset * (row - firstRow) / (kRowCount - firstRow);
        }
    };

    std::shared_ptr<const Model> model_;

    static Pump simulatePump(int rowCount, uint64_t seed) {
        Pump pump;
        RandomGenerator random(seed, 0);
        double heat = 1;
        double drift = 0;
        for (int row = 0; row < rowCount; ++row) {
            const double load = (row % 96 < 48 ? 1 : 0.7) + 0.01 * random.sampleNormal();
            const double ambient = 18 + 4 * std::sin(2 * std::numbers::pi * row / 700);
            heat += 0.3 * (load - heat);
            drift += 0.05 * random.sampleNormal();
            const std::pair<double, double> valuesAndNoise[]{{1480 * load, 2},
                                                             {220 * load, 1},
                                                             {1 + 6 * load * load, 0.03},
                                                             {15 + 70 * std::pow(load, 3), 0.4},
                                                             {ambient + 42 * heat, 0.15},
                                                             {ambient + 37 * heat, 0.15},
                                                             {ambient, 0.1},
                                                             {100, 0},
                                                             {drift, 0.01}};
            for (size_t sensor = 0; const auto& [value, noise] : valuesAndNoise)
                pump.columns[sensor++].push_back(value + noise * random.sampleNormal());
        }
        return pump;
    }

    Detection scorePump(const Pump& pump) const { return scoreSeries(pump, model_, {{"cpu"}}); }

    std::vector<Event> findDeviationEvents(const Pump& pump) const {
        std::vector<Event> events = findEvents(scorePump(pump), model_->getThreshold());
        std::erase_if(events,
                      [](const Event& event) { return event.kind != EventKind::Deviation; });
        return events;
    }

private slots:
    void initTestCase() {
        model_ = std::make_shared<Model>(
            fitModel(simulatePump(8000, 1), {{.epochCount = 0}, {"cpu"}}).model);
    }

    void identifiesUnpredictableSensor() {
        for (int sensor = 0; sensor <= kDrift; ++sensor)
            QCOMPARE(model_->expectedValues.isPredictable(sensor), sensor != kDrift);
    }

    void keepsNormalValuesWithinBand() {
        const Pump pump = simulatePump(kRowCount, 2);
        QCOMPARE(findDeviationEvents(pump).size(), 0);
        const Detection detection = scorePump(pump);
        int outsideCount = 0;
        for (int row = 0; row < kRowCount; ++row) {
            const double residual =
                pump.columns[kBearing1][row] - detection.getExpectedValue(row, kBearing1);
            outsideCount += std::abs(residual) > detection.getNormalBand(row, kBearing1) ? 1 : 0;
        }
        QCOMPARE_LT(outsideCount, kRowCount / 50);
        QCOMPARE_LT(detection.getNormalBand(1000, kBearing1), 1.5);
    }

    void measuresOffsetWithinNormalRange() {
        Pump pump = simulatePump(kRowCount, 3);
        pump.addOffset(kPressure, {1000, 1399}, -0.4);
        const std::vector<Event> events = findDeviationEvents(pump);
        QCOMPARE(events.size(), 1);
        QCOMPARE(events[0].contributors[0].sensor, kPressure);
        QCOMPARE_LT(std::abs(events[0].rows.first - 1000) + std::abs(events[0].rows.last - 1399),
                    15);
        QCOMPARE_LT(std::abs(events[0].deviation + 0.4), 0.03);
        QCOMPARE(events[0].observed - events[0].expected, events[0].deviation);
        QVERIFY(!events[0].isOngoing);
    }

    void isolatesDriftAndScoresItsSize() {
        Pump pump = simulatePump(kRowCount, 4);
        pump.addDrift(kBearing1, 1000, 12);
        const Detection detection = scorePump(pump);
        const auto computeMeanResidual = [&](int sensor) {
            double sum = 0;
            for (int row = 2600; row < 2733; ++row)
                sum += pump.columns[sensor][row] - detection.getExpectedValue(row, sensor);
            return sum / 133;
        };
        QCOMPARE_LT(std::abs(computeMeanResidual(kBearing1) - 10), 0.5);
        QCOMPARE_LT(std::abs(computeMeanResidual(kBearing2)), 0.3);
        QCOMPARE_GT(detection.deviationScores[2900], 2.5F * detection.deviationScores[1600]);
        const std::vector<Event> events = findDeviationEvents(pump);
        QCOMPARE(events.size(), 1);
        QVERIFY(events[0].isOngoing && events[0].severity == Severity::High);
    }

    void separatesFaultThatStartsDuringAnother() {
        Pump pump = simulatePump(kRowCount, 5);
        pump.addDrift(kBearing1, 500, 12);
        pump.addOffset(kFlow, {2200, 2349}, -15);
        const std::vector<Event> events = findDeviationEvents(pump);
        QCOMPARE(events.size(), 2);
        QCOMPARE(events[0].contributors[0].sensor, kBearing1);
        QCOMPARE(events[0].rows.last, kRowCount - 1);
        QCOMPARE(events[1].contributors[0].sensor, kFlow);
        QCOMPARE_GT(events[0].magnitude, events[1].magnitude);
        QCOMPARE(getEventRanges(events).size(), 1);
    }

    void ordersSensorsByOnset() {
        Pump pump = simulatePump(kRowCount, 6);
        pump.addOffset(kFlow, {1000, 1499}, 10);
        pump.addOffset(kBearing2, {1045, 1499}, 20);
        const std::vector<Event> events = findDeviationEvents(pump);
        QCOMPARE(events.size(), 1);
        QCOMPARE(events[0].contributors[0].sensor, kFlow);
        QCOMPARE(events[0].contributors[1].sensor, kBearing2);
    }

    void monitorsConstantSensor() {
        Pump pump = simulatePump(kRowCount, 7);
        pump.addOffset(kLevel, {2000, kRowCount - 1}, -20);
        const std::vector<Event> events = findDeviationEvents(pump);
        QCOMPARE(events.size(), 1);
        QCOMPARE(events[0].contributors[0].sensor, kLevel);
        QCOMPARE_LT(std::abs(events[0].expected - 100), 1e-3);
        QVERIFY(events[0].isOngoing);
    }

    void toleratesCoarserRoundingAndMissingSensor() {
        Pump pump = simulatePump(kRowCount, 8);
        for (double& value : pump.columns[kPressure]) value = std::round(value);
        const std::vector<double> flows =
            std::exchange(pump.columns[kFlow], std::vector<double>(kRowCount, NAN));
        QCOMPARE(findDeviationEvents(pump).size(), 0);
        QCOMPARE_LT(std::abs(scorePump(pump).getExpectedValue(1500, kFlow) - flows[1500]), 4);
    }
};

MSCRED_REGISTER_SUITE(DeviationTest)

}  // namespace mscred::testing

#include "deviation_test.moc"
