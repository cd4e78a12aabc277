#include <cmath>
#include <random>
#include <ranges>

#include "core/timeseries/resampler.h"
#include "tests/support/series_buffer.h"
#include "tests/support/suites.h"

namespace mscred::testing {

using namespace std::chrono_literals;

class ResamplingTest : public QObject {
    Q_OBJECT

    ThreadPool pool_{1};
    std::vector<Diagnostic> notices_;

    /// Returns a series of two sensors whose values equal the time in seconds.
    static SeriesBuffer makeSeriesAtSeconds(const std::vector<double>& seconds) {
        SeriesBuffer series{.columns = {seconds, seconds}};
        for (const double second : seconds) series.times.emplace_back(std::llround(second) * 1s);
        return series;
    }

    static SeriesBuffer makeUniformSeries(int rowCount, double intervalSeconds) {
        std::vector<double> seconds(rowCount);
        for (int row = 0; row < rowCount; ++row) seconds[row] = row * intervalSeconds;
        return makeSeriesAtSeconds(seconds);
    }

    static bool areValuesEqual(std::span<const double> actual,
                               const std::vector<double>& expected) {
        return std::ranges::equal(actual, expected, [](double x, double y) {
            return x == y || (std::isnan(x) && std::isnan(y));
        });
    }

    StepBatch resampleSeries(const SeriesView& series, const ResamplingConfig& config) {
        Resampler resampler(config, series);
        StepBatch batch = resampler.finish(series, pool_, {});
        notices_ = resampler.listNotices();
        return batch;
    }

private slots:
    void avoidsCopyWhenTimesOnlyJitter() {
        std::mt19937 generator(3);
        SeriesBuffer series = makeUniformSeries(500, 60);
        std::uniform_int_distribution<int64_t> jitter(-15'000'000'000, 15'000'000'000);
        for (Time& time : series.times) time += Duration(jitter(generator));
        const ResamplingConfig config = chooseResamplingConfig(series);
        QVERIFY(config.samplingInterval == 1min);
        const StepBatch batch = resampleSeries(series, config);
        QCOMPARE(batch.columns[1].data(), series.columns[1].data());
        QCOMPARE(batch.segments.size(), 1);
        QVERIFY(notices_.empty());
    }

    void forwardFillsShortRunsAndSplitsAtGaps() {
        const SeriesBuffer series = makeSeriesAtSeconds({0, 1, 2, 5, 6, 7, 11, 12});
        const StepBatch batch = resampleSeries(series, chooseResamplingConfig(series, {}, 2));
        QVERIFY(areValuesEqual(batch.columns[0], {0, 1, 2, 2, 2, 5, 6, 7, 11, 12}));
        QCOMPARE(batch.getStep(3), StepIndex(5));
        QCOMPARE(batch.segments.size(), 2);
        QCOMPARE(batch.segments[1].first, StepIndex(8));
    }

    void treatsSingleSkippedIntervalAsJitter() {
        const SeriesBuffer series = makeSeriesAtSeconds({0, 1, 2, 4, 5, 6});
        QVERIFY(areValuesEqual(resampleSeries(series, {1s}).columns[0], {0, 1, 2, 4, 5, 6}));
    }

    void isolatesMissingValuesPerSensor() {
        SeriesBuffer series = makeUniformSeries(7, 1);
        series.columns[0] = {NAN, 1, NAN, NAN, NAN, NAN, 6};
        series.columns[1][5] = NAN;
        const StepBatch batch =
            resampleSeries(SeriesView(series).selectSensors(std::array{0, 1, -1}), {1s, 2});
        QVERIFY(areValuesEqual(batch.columns[0], {NAN, 1, 1, 1, NAN, 6}));
        QVERIFY(areValuesEqual(batch.columns[1], {0, 1, 2, 3, 4, 6}));
        QVERIFY(std::isnan(batch.columns[2][3]));
        QCOMPARE(batch.segments.size(), 1);
        QCOMPARE(batch.getStep(5), kNoStep);
    }

    void resamplesFinerDataAndDropsIncompleteStep() {
        const SeriesBuffer series = makeUniformSeries(15, 1);
        const StepBatch batch = resampleSeries(series, {4s});
        QVERIFY(areValuesEqual(batch.columns[0], {0, 4, 8, 12}));
        QCOMPARE(batch.getStep(5), StepIndex(2));
        QCOMPARE(batch.getStep(13), batch.steps.end);
        QVERIFY(notices_.at(0).code == "resampled" && notices_[0].fields.at("interval") == "4 s");
    }

    void rejectsCoarserData() {
        const SeriesBuffer series = makeUniformSeries(15, 1);
        QCOMPARE(resampleSeries(series, {500ms}).getStep(10), kNoStep);
        QVERIFY(notices_.at(0).code == "rows-undersampled");
        QVERIFY_THROWS_EXCEPTION(InputError, chooseResamplingConfig(series, 500ms));
    }

    void forwardFillsLowRateSensor() {
        SeriesBuffer series = makeUniformSeries(200, 1);
        for (int row = 0; row < 200; ++row) series.columns[1][row] = row % 30 == 0 ? 5.0 : NAN;
        const StepBatch batch = resampleSeries(series, chooseResamplingConfig(series));
        QCOMPARE(std::ranges::count(batch.columns[1], 5.0), 200);
    }

    void givesSameStepsForAnyBatchSize() {
        std::mt19937 generator(7);
        std::vector<double> seconds{0};
        for (const double interval : {60, 10, 60, 300, 60, 45, 60, 20, 60}) {
            for (int row = 0; row < 80; ++row)
                seconds.push_back(seconds.back() + (generator() % 40 == 0 ? 15 : 1) * interval);
        }
        SeriesBuffer buffer = makeSeriesAtSeconds(seconds);
        for (size_t row = 300; row < seconds.size(); ++row)
            if (generator() % 4 == 0 || (row > 500 && row % 3 != 0)) buffer.columns[1][row] = NAN;
        const SeriesView series = buffer;
        const ResamplingConfig config{1min, 10, {10, 10}, {1min, 1min}};
        const StepBatch expected = resampleSeries(series, config);

        for (const int64_t batchSize : {1, 2, 7, 64}) {
            Resampler resampler(config, series);
            std::vector<double> columns[2];
            std::vector<SegmentStart> segmentStarts;
            const auto collectSteps = [&](const StepBatch& batch) {
                for (const int sensor : {0, 1}) columns[sensor].append_range(batch.columns[sensor]);
                segmentStarts.append_range(batch.segmentStarts);
            };
            for (int64_t row = 0; row < series.rowCount; row += batchSize) {
                const int64_t rowCount = std::min(batchSize, series.rowCount - row);
                collectSteps(resampler.push(series.sliceRows(row, rowCount), pool_, {}));
            }
            collectSteps(resampler.finish({}, pool_, {}));
            for (const int sensor : {0, 1})
                QVERIFY(areValuesEqual(expected.columns[sensor], columns[sensor]));
            QVERIFY(std::ranges::equal(segmentStarts, expected.segments, {}, &SegmentStart::step,
                                       &Segment::first));
        }
    }

    void resamplesSliceLikeFullSeries() {
        std::mt19937 generator(5);
        std::vector<double> seconds{0};
        while (seconds.size() < 600)
            seconds.push_back(seconds.back() +
                              (generator() % 20 == 0 ? 2.0 + generator() % 14 : 1.0));
        const SeriesBuffer series = makeSeriesAtSeconds(seconds);
        constexpr int kFirstRow = 133;
        const SeriesView slice = SeriesView(series).sliceRows(kFirstRow, 338);
        for (const Duration samplingInterval : {1s, 7s}) {
            const StepBatch full = resampleSeries(series, {samplingInterval});
            const StepBatch sliced = resampleSeries(slice, {samplingInterval});
            for (int row = 40; row < slice.rowCount; ++row) {
                if (sliced.getStep(row) == sliced.steps.end && row > slice.rowCount - 7) continue;
                QCOMPARE(sliced.getStep(row) == kNoStep, full.getStep(kFirstRow + row) == kNoStep);
                for (int lag = 0; lag < 4 && sliced.getStep(row) != kNoStep; ++lag) {
                    QCOMPARE(sliced.columns[0][sliced.getStep(row).getValue() - lag],
                             full.columns[0][full.getStep(kFirstRow + row).getValue() - lag]);
                }
            }
        }
    }
};

MSCRED_REGISTER_SUITE(ResamplingTest)

}  // namespace mscred::testing

#include "resampling_test.moc"
