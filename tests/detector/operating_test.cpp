#include <locale>

#include "core/detector/batch_detection.h"
#include "core/detector/events/events.h"
#include "core/detector/operating/operating_fit.h"
#include "core/detector/random_generator.h"
#include "core/detector/training/trainer.h"
#include "tests/support/assertions.h"
#include "tests/support/series_buffer.h"
#include "tests/support/suites.h"

namespace mscred::testing {

using namespace std::chrono_literals;

class ExpressionTest : public QObject {
    Q_OBJECT

    static double evaluateText(const std::string& text, std::vector<double> operandValues) {
        Expression expression(text);
        operandValues.resize(expression.getOperands().size());
        return expression.evaluate(operandValues);
    }

private slots:
    void evaluatesOperatorsAndFunctions() {
        QCOMPARE(evaluateText("A - B * -2 + A", {5, 3}), 16.0);
        QCOMPARE(evaluateText("max(A, 1.5e1) + SQRT (B)", {5, 9}), 18.0);
        QCOMPARE(evaluateText("A > 1 AND B <> 2 or not(A < 3)", {2, 2}), 0.0);
        QCOMPARE(evaluateText("A > 1 && B <= 2 ? 7 : 8", {2, 2}), 7.0);
        QCOMPARE(evaluateText("Mode = 1", {2}), 0.0);
        QVERIFY(std::isnan(evaluateText("A > 1", {NAN})));
        QVERIFY(std::isnan(evaluateText("1 / A", {0})));
    }

    void readsQuotedAndBareNames() {
        const Expression expression(
            R"x('Flow [m³/h]' + "T (in)" + `FT-101` + 'it''s' + FIC1.PV + Öl + max)x");
        QStringList names;
        for (const auto& operand : expression.getOperands()) names << operand.name.c_str();
        QCOMPARE(names.join('|'), "Flow [m³/h]|T (in)|FT-101|it's|FIC1.PV|Öl|max");
    }

    void reportsErrorPosition_data() {
        QTest::addColumn<int>("position");
        QTest::addColumn<QString>("cause");
        QTest::newRow("Speed >") << 8 << "is missing";
        QTest::newRow("Speed > * 3") << 9 << "unexpected";
        QTest::newRow("Öl druck > 3") << 4 << "operator is missing";
        QTest::newRow("A > 3 bar") << 7 << "operator is missing";
        QTest::newRow("A > 3 4") << 7 << "operator is missing";
        QTest::newRow("(A > 3") << 7 << "parenthesis";
        QTest::newRow("A > 3)") << 6 << "unexpected";
        QTest::newRow("A > 1,5") << 6 << "comma";
        QTest::newRow("1 < A < 5") << 7 << "chained";
        QTest::newRow("A + 'B") << 5 << "not closed";
        QTest::newRow("A [rpm] > 1") << 3 << "quotes";
        QTest::newRow("2 * Speed (rpm)") << 5 << "not a function";
        QTest::newRow(" ") << 1 << "empty";
    }
    void reportsErrorPosition() {
        QFETCH(const int, position);
        QFETCH(const QString, cause);
        Diagnostic error = captureDiagnostic([] { const Expression bad(QTest::currentDataTag()); });
        VERIFY_CONTAINS(error.message, cause.toStdString());
        QCOMPARE(error.fields["position"], std::to_string(position));
    }

    void ignoresLocale() {
        struct DecimalComma : std::numpunct<char> {
            char do_decimal_point() const override { return ','; }
        };
        const std::locale previous = std::locale::global({std::locale(), new DecimalComma});
        const auto restoreLocale = qScopeGuard([&] { std::locale::global(previous); });
        QCOMPARE(evaluateText("max(1,2) + 0.25", {}), 2.25);
    }

    void parsesDefinitions() {
        QVERIFY(parseSensorDefinition(" 'd T' = A==B") == SensorDefinition("d T", "A==B"));
        VERIFY_CONTAINS(captureInputError([] { parseSensorDefinition("A-B"); }), "NAME=EXPRESSION");
        VERIFY_CONTAINS(captureInputError([] { parseSensorDefinition("x=A-"); }), "position 3");
    }
};

class OperatingTest : public QObject {
    Q_OBJECT

    static constexpr int kCycleLength = 400;
    static constexpr int kRunLength = 300;

    /// Sensor a is a speed that is 0 in the last quarter of each cycle; b follows it with a lag of
    /// `timeConstant` rows; c and d are correlated temperatures.
    static SeriesBuffer makeCyclicSeries(int rowCount, double timeConstant = 1, uint64_t seed = 1) {
        SeriesBuffer series{.columns = {{}, {}, {}, {}}};
        RandomGenerator random(seed, 0);
        double lagged = 1;
        for (int row = 0; row < rowCount; ++row) {
            const double load = row % kCycleLength < kRunLength ? 1 : 0;
            lagged += (load - lagged) / timeConstant;
            const double common = random.sampleNormal();
            series.times.emplace_back(row * 60s);
            series.columns[0].push_back(load * (1000 + random.sampleNormal()));
            series.columns[1].push_back(50 * lagged + 0.1 * random.sampleNormal());
            series.columns[2].push_back(30 * load + common + 0.3 * random.sampleNormal());
            series.columns[3].push_back(20 * load + common + 0.3 * random.sampleNormal());
        }
        return series;
    }

    static FittedOperatingRules fitRules(const SeriesView& series,
                                         const TrainingSettings& settings) {
        return fitOperatingRules(series, settings, std::vector<RowRange>{{0, series.rowCount - 1}});
    }

    static std::shared_ptr<const Model> trainSmallModel(const SeriesView& series,
                                                        TrainingSettings settings) {
        settings.scaleLengths = {5, 15};
        settings.epochCount = 0;
        return std::make_shared<Model>(fitModel(series, {settings, {"cpu"}}).model);
    }

    static Detection detectOnCpu(const SeriesView& series, std::shared_ptr<const Model> model,
                                 int64_t batchValueCount = kBatchValueCount) {
        return scoreSeries(series, std::move(model), {{"cpu"}}, {}, batchValueCount);
    }

private slots:
    void excludesOffAndSettlingRows() {
        const auto model = trainSmallModel(makeCyclicSeries(4000),
                                           {.runningCondition = "A > 100", .settlingTime = 40min});
        QCOMPARE_GT(model->normalRanges[0].low, 990);
        const Detection detection = detectOnCpu(makeCyclicSeries(1200, 1, 2), model);
        for (int row = kRunLength; row < 1200; ++row) {
            const int phase = row % kCycleLength;
            if (phase >= kRunLength)
                QCOMPARE(detection.getRowState(row), RowState::Off);
            else if (phase < 40)
                QCOMPARE(detection.getRowState(row), RowState::Unscored);
            else if (phase >= 40 + model->config.getHistoryLength())
                QCOMPARE(detection.getRowState(row), RowState::Scored);
        }
        QVERIFY(findEvents(detection, model->getThreshold()).empty());
        QCOMPARE(detection.notices.size(), 1);
        VERIFY_CONTAINS(detection.notices[0].message, "Excluded 300 rows");

        const SeriesBuffer series = makeCyclicSeries(kCycleLength);
        const Detection stopped = detectOnCpu(SeriesView(series).sliceRows(kRunLength, 50), model);
        QCOMPARE(stopped.getRowState(49), RowState::Off);
    }

    void estimatesSettlingTimeFromStarts() {
        const TrainingSettings settings{.runningCondition = "a > 100"};
        QCOMPARE(fitRules(makeCyclicSeries(4000), settings).rules.settlingStepCount, 10);
        // The transient of 50 decays to the noise band of 0.3 after ln(50 / 0.3) = 5.1 time
        // constants.
        const int64_t stepCount =
            fitRules(makeCyclicSeries(4000, 15), settings).rules.settlingStepCount;
        QCOMPARE_GE(stepCount, 4 * 15);
        QCOMPARE_LE(stepCount, 6 * 15);
    }

    void doesNotFillAcrossStop() {
        SeriesBuffer series = makeCyclicSeries(100);
        series.columns[0][50] = 0;
        series.columns[2][51] = series.columns[2][50] = NAN;
        const auto model = trainSmallModel(
            makeCyclicSeries(2000),
            {.runningCondition = "a > 100", .settlingTime = 0, .definitions = {{"dT", "c - d"}}});
        ThreadPool pool(1);
        const InputBatch batch =
            InputStage(*model, series, MissingSensors::Reject).finish(series, pool, {});
        QCOMPARE(batch.steps.getStep(50), kNoStep);
        QVERIFY(std::isnan(batch.steps.columns[2][50]));
        QVERIFY(std::isnan(batch.steps.columns[4][50]));
        QCOMPARE(batch.steps.columns[4][51], series.columns[2][52] - series.columns[3][52]);
    }

    void keepsEventAcrossStop() {
        const auto model = trainSmallModel(makeCyclicSeries(4000), {.runningCondition = "a > 100"});
        SeriesBuffer series = makeCyclicSeries(800, 1, 2);
        RandomGenerator random(3, 0);
        for (int row = 270; row < 500; ++row) series.columns[2][row] += 10 * random.sampleNormal();
        const std::vector<Event> events =
            findEvents(detectOnCpu(series, model), model->getThreshold());
        QCOMPARE(events.size(), 1);
        QCOMPARE_LT(events[0].rows.first, kRunLength);
        QCOMPARE_GT(events[0].rows.last, 480);
    }

    void holdsSlowlyLoggedInput() {
        SeriesBuffer series = makeCyclicSeries(2000);
        for (int row = 0; row < 2000; ++row)
            if (row % kCycleLength != 0 && row % kCycleLength != kRunLength)
                series.columns[0][row] = NAN;
        const TrainingSettings settings{.runningCondition = "a > 100"};
        QVERIFY(fitRules(series, settings).batch.modes ==
                fitRules(makeCyclicSeries(2000), settings).batch.modes);
    }

    void excludesRowsAfterInputFails() {
        SeriesBuffer series = makeCyclicSeries(2000);
        std::fill_n(&series.columns[0][100], 50, NAN);
        const FittedOperatingRules fitted = fitRules(series, {.runningCondition = "a > 100"});
        QCOMPARE(fitted.batch.modes[109], OperatingMode::Running);
        QCOMPARE(fitted.batch.modes[110], OperatingMode::Unknown);
        QCOMPARE(fitted.batch.modes[150], OperatingMode::Running);
        VERIFY_CONTAINS(fitted.notices.back().message, "Excluded 40 rows");
    }

    void convertsUnmodelledInputsToTrainingUnits() {
        SeriesBuffer buffer = makeCyclicSeries(2000);
        SeriesView series = buffer;
        series.sensors[2].unit = "°C";
        const auto model = trainSmallModel(
            series,
            {.sensorNames = {"b"}, .runningCondition = "dT > 5", .definitions = {{"dT", "c - d"}}});
        QCOMPARE(model->sensorNames, (std::vector<std::string>{"b", "dT"}));
        const Detection expected = detectOnCpu(series, model);
        QCOMPARE(expected.trainedRows.size(), 1);

        for (double& value : buffer.columns[2]) value += 273.15;
        series.sensors[2] = {"C", "K", buffer.columns[2]};
        const Detection actual = detectOnCpu(series, model);
        QVERIFY(actual.operating.modes == expected.operating.modes);
        QCOMPARE(actual.operating.calculatedColumns[0][9],
                 expected.operating.calculatedColumns[0][9]);

        series.sensors.pop_back();
        QCOMPARE(
            captureDiagnostic([&] { bindSensors(series, *model, MissingSensors::Exclude); }).code,
            "condition-input-missing");
    }

    void givesSameResultsForAnyBatchSize() {
        const auto model = trainSmallModel(
            makeCyclicSeries(2000),
            {.runningCondition = "a > 100", .definitions = {{"dT", "c - d"}, {"r", "dT / b"}}});
        SeriesBuffer series = makeCyclicSeries(900, 1, 2);
        std::fill_n(&series.columns[0][100], 30, NAN);
        std::fill_n(&series.columns[3][390], 25, NAN);
        const Detection expected = detectOnCpu(series, model);
        QCOMPARE_GT(expected.countScoredRows(), 400);
        for (const int batchRowCount : {1, 7, 300}) {
            const Detection actual = detectOnCpu(series, model, batchRowCount * 6);
            QVERIFY(std::ranges::equal(std::as_bytes(std::span(actual.scores)),
                                       std::as_bytes(std::span(expected.scores))));
            QVERIFY(actual.operating.modes == expected.operating.modes);
            QVERIFY(actual.notices == expected.notices);
        }
    }

    void rejectsInvalidRules() {
        const SeriesBuffer series = makeCyclicSeries(1000);
        const auto captureError = [&](const TrainingSettings& settings) {
            return captureInputError([&] { fitRules(series, settings); });
        };
        VERIFY_CONTAINS(captureError({.runningCondition = "a > rpm"}),
                        "position 5: the data has no sensor \"rpm\"");
        VERIFY_CONTAINS(captureError({.runningCondition = "a < 0"}), "never holds");
        VERIFY_CONTAINS(captureError({.definitions = {{"x", "x + 1"}}}), "no sensor \"x\"");
        VERIFY_CONTAINS(captureError({.definitions = {{"B", "a"}}}), "has the name of sensor");
        VERIFY_CONTAINS(captureError({.settlingTime = 5}), "needs a running condition");
    }
};

MSCRED_REGISTER_SUITE(ExpressionTest)
MSCRED_REGISTER_SUITE(OperatingTest)

}  // namespace mscred::testing

#include "operating_test.moc"
