#include "core/detector/batch_detection.h"
#include "core/detector/random_generator.h"
#include "core/detector/training/trainer.h"
#include "tests/support/series_buffer.h"
#include "tests/support/suites.h"

namespace mscred::testing {

class PipelineTest : public QObject {
    Q_OBJECT

    static constexpr int kSensorCount = 3;
    static constexpr int kNormalRowCount = 400;

    SeriesBuffer series_ = makeIrregularSeries();

    /// Regular normal rows, followed by gaps, missing values, other sampling rates and a fault.
    static SeriesBuffer makeIrregularSeries() {
        using namespace std::chrono_literals;
        SeriesBuffer series{.columns = {{}, {}, {}}};
        RandomGenerator random(1, 0);
        Time time;
        for (int row = 0; row < 1300; ++row) {
            const auto isWithin = [row](int first, int end) { return row >= first && row < end; };
            const bool followsGap = row == 500 || row == 520 || row == 1000;
            time += followsGap ? 3600s : isWithin(650, 750) ? 20s : isWithin(900, 920) ? 180s : 60s;
            series.times.push_back(time);
            for (int sensor = 0; sensor < kSensorCount; ++sensor) {
                const bool isMissing = isWithin(600, 604) || (sensor == 1 && isWithin(800, 830));
                const double noise = sensor == 0 && isWithin(1100, 1180) ? 3 : 0.2;
                const double value = std::sin(row / 20.0 + sensor) + noise * random.sampleNormal();
                series.columns[sensor].push_back(isMissing ? NAN : value);
            }
        }
        return series;
    }

    std::shared_ptr<const Model> trainSmallModel(Preset preset, int epochCount = 2) const {
        const TrainingSettings settings{.preset = preset,
                                        .normalRows = {{0, kNormalRowCount - 1}},
                                        .width = 4,
                                        .scaleLengths = {8, 20},
                                        .sequenceLength = 2,
                                        .batchSize = 4,
                                        .epochCount = epochCount};
        return std::make_shared<Model>(fitModel(series_, {settings, {"cpu"}}).model);
    }

    static bool areBitsEqual(const std::vector<float>& first, const std::vector<float>& second) {
        return std::ranges::equal(std::as_bytes(std::span(first)),
                                  std::as_bytes(std::span(second)));
    }

private slots:
    void givesSameResultsForAnyBatchSize() {
        for (const Preset preset : {Preset::Default, Preset::Paper}) {
            const auto model = trainSmallModel(preset);
            const Detection expected = scoreSeries(series_, model, {{"cpu"}});
            QCOMPARE_GT(expected.countScoredRows(), 1000);
            for (const int batchRowCount : {1, 3, 29, 500}) {
                const Detection actual =
                    scoreSeries(series_, model, {{"cpu"}}, {}, batchRowCount * kSensorCount);
                QVERIFY(areBitsEqual(actual.scores, expected.scores));
                QVERIFY(areBitsEqual(actual.deviations.expected, expected.deviations.expected));
                QVERIFY(areBitsEqual(actual.deviations.ratios, expected.deviations.ratios));
                QVERIFY(areBitsEqual(actual.scaleErrors, expected.scaleErrors));
                QVERIFY(areBitsEqual(actual.contributions, expected.contributions));
                const PreprocessedSeries& input = actual.input->preprocessed;
                QVERIFY(areBitsEqual(input.values, expected.input->preprocessed.values));
                QVERIFY(input.segments == expected.input->preprocessed.segments);
                QVERIFY(input.missingMask == expected.input->preprocessed.missingMask);
                QVERIFY(actual.notices == expected.notices);
            }
        }
    }

    void finalisesRowsAfterStatedLookAhead() {
        const auto model = trainSmallModel(Preset::Default);
        const SeriesView series = series_;
        DetectionPipeline pipeline(*model, series, {{"cpu"}});
        int64_t finalRowCount = 0;
        for (int64_t row = 0; row < kNormalRowCount; ++row) {
            finalRowCount +=
                std::ssize(pipeline.push(series.sliceRows(row, 1)).rowScores[0].scores);
            QCOMPARE(finalRowCount, std::max<int64_t>(row + 1 - model->config.getLookAhead(), 0));
        }
        QCOMPARE(finalRowCount + std::ssize(pipeline.finish({}).rowScores[0].scores),
                 kNormalRowCount);
    }

    void separatesScoreTerms() {
        const DetectionOptions options{.compute = {"cpu"}, .separatesTerms = true};
        const auto model = trainSmallModel(Preset::Default);
        const Detection detection = scoreSeries(series_, model, options);
        QVERIFY(areBitsEqual(detection.scores, scoreSeries(series_, model, {{"cpu"}}).scores));
        for (int64_t row = 0; row < detection.getRowCount(); ++row) {
            if (std::isnan(detection.signatureScores[row])) continue;
            QCOMPARE_GE(detection.signatureScores[row], detection.distanceScores[row]);
            QCOMPARE_GE(detection.signatureScores[row], detection.residualScores[row]);
        }
        QCOMPARE_GT(detection.residualScores[1150], 3 * detection.residualScores[300]);

        const Detection withoutNetwork =
            scoreSeries(series_, trainSmallModel(Preset::Default, 0), options);
        QVERIFY(areBitsEqual(withoutNetwork.signatureScores, withoutNetwork.distanceScores));
        QCOMPARE(withoutNetwork.residualScores[1150], 0.0F);
    }

    void ignoresPresetName() {
        const auto model = trainSmallModel(Preset::Default);
        const auto relabelled = std::make_shared<Model>(*model);
        relabelled->config.preset = Preset::Paper;
        QVERIFY(areBitsEqual(scoreSeries(series_, relabelled, {{"cpu"}}).scores,
                             scoreSeries(series_, model, {{"cpu"}}).scores));
    }
};

MSCRED_REGISTER_SUITE(PipelineTest)

}  // namespace mscred::testing

#include "pipeline_test.moc"
