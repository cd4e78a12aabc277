#include <QRegularExpression>

#include "core/detector/batch_detection.h"
#include "core/detector/random_generator.h"
#include "core/detector/training/trainer.h"
#include "tests/support/series_buffer.h"
#include "tests/support/suites.h"

namespace mscred::testing {

/// The signature score on training and test data with the irregularities of real exports.
class IrregularDataTest : public QObject {
    Q_OBJECT

    static constexpr int kRowCount = 4000;

    /// Four sensors near 50 that share one AR(1) factor, each with a standard deviation of 1.
    static SeriesBuffer makeSeries(uint64_t seed) {
        SeriesBuffer series{.columns = {{}, {}, {}, {}}};
        RandomGenerator random(seed, 0);
        double factor = 0;
        for (int row = 0; row < kRowCount; ++row) {
            series.times.push_back(Time() + std::chrono::minutes(row));
            factor = 0.95 * factor + 0.3 * random.sampleNormal();
            for (std::vector<double>& column : series.columns)
                column.push_back(50 + factor + 0.3 * random.sampleNormal());
        }
        return series;
    }

    static void eraseRows(SeriesBuffer& series, int first, int count) {
        series.times.erase(series.times.begin() + first, series.times.begin() + first + count);
        for (std::vector<double>& column : series.columns)
            column.erase(column.begin() + first, column.begin() + first + count);
    }

    static void addOffset(SeriesBuffer& series, int first, int count, double offset) {
        for (double& value : std::span(series.columns[1]).subspan(first, count)) value += offset;
    }

    static TrainingResult trainWithoutNetwork(const SeriesView& series) {
        return fitModel(series, {{.width = 1, .epochCount = 0}, {"cpu"}});
    }

    static std::vector<float> computeScores(const Model& model, const SeriesView& series) {
        const Detection detection = scoreSeries(series, std::make_shared<Model>(model), {{"cpu"}});
        return {std::from_range, detection.getSignatureScores()};
    }

    static int64_t countAlarms(const Model& model, const SeriesView& series, int first = 0,
                               int count = -1) {
        const std::vector<float> scores = computeScores(model, series);
        return std::ranges::count_if(std::span(scores).subspan(first, count),
                                     [&](float score) { return score > model.getThreshold(); });
    }

    static void verifyOffsetDetected(const Model& model) {
        SeriesBuffer series = makeSeries(2);
        addOffset(series, 1000, 300, 5);
        QCOMPARE_GE(countAlarms(model, series, 1000, 300), 270);
        QCOMPARE_LE(countAlarms(model, series, 1400), 20);
    }

    static QString findNotice(const TrainingResult& result, std::string_view code) {
        const auto notice = std::ranges::find(result.notices, code, &Diagnostic::code);
        return notice == result.notices.end() ? "" : QString::fromStdString(notice->message);
    }

private slots:
    void excludesAndListsBadValues() {
        SeriesBuffer series = makeSeries(1);
        std::fill_n(&series.columns[1][3300], 12, 0.0);
        for (const int row : {200, 1900, 3500}) std::fill_n(&series.columns[2][row], 30, -32768);
        const TrainingResult result = trainWithoutNetwork(series);
        QCOMPARE(findNotice(result, "outliers-excluded"),
                 "Outliers were excluded from training: b (rows 3300 to 3311); "
                 "c (rows 200 to 229, 1900 to 1929, 3500 to 3529).");
        verifyOffsetDetected(result.model);
    }

    void excludesShutdownUnlessItRecurs() {
        SeriesBuffer series = makeSeries(1);
        for (std::vector<double>& column : series.columns) std::fill_n(&column[700], 500, 0.0);
        const TrainingResult result = trainWithoutNetwork(series);
        // Adjacent rows in the tails of the normal range count as the run-down and the warm-up.
        QVERIFY(findNotice(result, "stretches-excluded")
                    .contains(QRegularExpression("rows (69.|700) to (1199|120.)[.]")));
        verifyOffsetDetected(result.model);

        for (std::vector<double>& column : series.columns) std::fill_n(&column[2700], 500, 0.0);
        const TrainingResult recurring = trainWithoutNetwork(series);
        QCOMPARE(findNotice(recurring, "stretches-excluded"), "");
        QCOMPARE(recurring.model.normalRanges[0].low, 0.0);
    }

    void limitsEffectOfOneEpisodeOnThreshold() {
        SeriesBuffer series = makeSeries(1);
        for (int row = 3400; row < 3430; ++row) series.columns[0][row] += row % 2 == 0 ? 8 : -8;
        verifyOffsetDetected(trainWithoutNetwork(series).model);
    }

    void omitsNetworkThatLearnsNothing() {
        const TrainingResult result = fitModel(
            makeSeries(1),
            {{.width = 1, .batchSize = 2, .epochCount = 1, .learningRate = 1e-10F}, {"cpu"}});
        QVERIFY(findNotice(result, "network-ineffective").contains("no part in the score"));
        QCOMPARE(result.model.getThreshold(),
                 trainWithoutNetwork(makeSeries(1)).model.getThreshold());
        verifyOffsetDetected(result.model);
    }

    void trainsAndScoresBetweenFrequentGaps() {
        SeriesBuffer training = makeSeries(1);
        SeriesBuffer series = makeSeries(2);
        addOffset(series, 950, 950, 10);
        for (int row = 40 * 95 + 80; row > 0; row -= 95) {
            eraseRows(training, row, 15);
            eraseRows(series, row, 15);
        }
        const Model model = trainWithoutNetwork(training).model;
        QCOMPARE_GE(countAlarms(model, series, 800, 800), 700);
        QCOMPARE_LE(countAlarms(model, series, 1680), 20);
    }

    void raisesNoAlarmOnFilledValues() {
        SeriesBuffer series = makeSeries(1);
        for (int sensor = 0; sensor < 4; ++sensor) {
            for (int row = 0; double& value : series.columns[sensor])
                value = 5 * std::sin(row++ / 9.0 + sensor) + value / 20;
        }
        const Model model = trainWithoutNetwork(series).model;
        const int64_t expectedCount = countAlarms(model, series);
        for (int length = 8; length > 0; --length) {
            std::fill_n(&series.columns[0][400 * length + 200], length, NAN);
            eraseRows(series, 400 * length, length);
        }
        QCOMPARE_LE(countAlarms(model, series), expectedCount);
    }

    void raisesNoAlarmOnCoarserRounding() {
        for (const double deviation : {0.006, 0.001}) {
            SeriesBuffer series = makeSeries(1);
            std::vector<double>& pressures = series.columns[0];
            for (int row = 0; row < kRowCount; ++row)
                pressures[row] = 2.984 + deviation * (series.columns[3][row] - 50);
            const Model model = trainWithoutNetwork(series).model;
            for (double& value : pressures) value = std::round(value * 100) / 100;
            QCOMPARE_LE(countAlarms(model, series), 40);
            std::fill_n(&pressures[1000], 300, 0.0);
            QCOMPARE_GE(countAlarms(model, series, 1000, 300), 270);
        }
    }

    void toleratesContinuedDrift() {
        SeriesBuffer series = makeSeries(1);
        for (int row = 0; row < kRowCount; ++row)
            series.columns[0][row] += row < 2400 ? row / 600.0 : row / 80.0 - 26;
        const Model model = trainWithoutNetwork(SeriesView(series).sliceRows(0, 2400)).model;
        QCOMPARE_LE(countAlarms(model, series, 2400), 20);
        std::fill_n(&series.columns[0][3000], 300, -100.0);
        QCOMPARE_GE(countAlarms(model, series, 3000, 300), 270);
    }

    void scoresWrappedAngleAsUnwrapped() {
        SeriesBuffer series = makeSeries(1);
        for (double& value : series.columns[0]) value = 355 + 10 * (value - 50);
        SeriesView view = series;
        view.sensors[0].name = "Wind direction";
        const std::vector<float> expected = computeScores(trainWithoutNetwork(view).model, view);
        for (double& value : series.columns[0]) value = std::fmod(value, 360);
        const std::vector<float> actual = computeScores(trainWithoutNetwork(view).model, view);
        for (int row = 100; row < kRowCount; ++row)
            QCOMPARE_LT(std::abs(actual[row] - expected[row]), 0.01);
    }
};

MSCRED_REGISTER_SUITE(IrregularDataTest)

}  // namespace mscred::testing

#include "irregular_data_test.moc"
