#include "core/detector/events/events.h"

#include "core/base/errors.h"
#include "core/detector/signature/score_filters.h"
#include "core/detector/training_settings.h"
#include "tests/support/suites.h"

namespace mscred {

class EventsTest : public QObject {
    Q_OBJECT

    using Ranges = std::vector<RowRange>;

    /// Returns a Detection of two sensors with these results.
    static Detection makeDetection(ScoreTable table, const TrainingSettings& settings = {}) {
        return {std::move(table),
                std::make_shared<Model>(Model{.config = resolveDetectorConfig(settings, 2, 1000)})};
    }

private slots:
    void computesThresholdForEachRule() {
        const Calibration calibration{{0, 1, 2, 3, 4}, 7};
        const auto applyRule = [&](std::string_view rule) {
            return computeThreshold(calibration, parseThresholdRule(rule));
        };
        QCOMPARE(applyRule("default"), 7.0F);
        QCOMPARE(applyRule("paper"), 6.0F);
        QCOMPARE(applyRule("rate:0.125"), 3.5F);
        QCOMPARE(applyRule("2.25"), 2.25F);
        for (const char* rule : {"default", "paper", "rate:0.01", "2.25"})
            QVERIFY(formatThresholdRule(parseThresholdRule(rule)) == rule);
        for (const char* rule : {"", "high", "rate:1", "rate:", "-1", "nan", "inf", "1,5"})
            QVERIFY_THROWS_EXCEPTION(InputError, parseThresholdRule(rule));
    }

    void mergesAlarmsAcrossShortOutages() {
        const Detection detection = makeDetection({});
        std::vector<float> scores{2, 0, 2, 0, 0, 2, 2, NAN, 2, 1};
        QCOMPARE(findAlarmRanges(scores, 1, {1, 0}, detection), Ranges({{0, 0}, {2, 2}, {5, 8}}));
        QCOMPARE(findAlarmRanges(scores, 1, {1, 1}, detection), Ranges({{0, 2}, {5, 8}}));
        QCOMPARE(findAlarmRanges(scores, 1, {4, 1}, detection), Ranges({{5, 8}}));

        scores.assign(500, NAN);
        scores.front() = scores.back() = 2;
        QCOMPARE(findAlarmRanges(scores, 1, {1, 0}, detection), Ranges({{0, 0}, {499, 499}}));
    }

    void computesPeakSeverityAndContributions() {
        const Detection detection =
            makeDetection({.scores = {2, 0, 2, 6, 0, 3},
                           .scaleErrors = {2, 0, 0, 0, 0, 0, 2, 2, 0, 6, 0, 0, 0, 0, 0, 0, 0, 3},
                           .contributions = {2, 0, 0, 0, 2, 0, 0, 6, 0, 0, 1, 2}},
                          {.preset = Preset::Paper});
        const std::vector<Event> events = findEvents(detection, 1);
        QCOMPARE(getEventRanges(events), Ranges({{0, 0}, {2, 3}, {5, 5}}));
        QCOMPARE(events[0].severity, Severity::Low);
        QCOMPARE(events[1].severity, Severity::Medium);
        QCOMPARE(events[2].severity, Severity::High);
        QCOMPARE(events[1].peakRow, 3);
        QCOMPARE(events[1].peakScore, 6.0F);
        QCOMPARE(events[1].contributors[0].sensor, 1);
        QCOMPARE(events[1].contributors[0].relativeContribution, 0.75F);
    }

    void ranksContributorsAgainstBaseline() {
        Detection detection = makeDetection({}, {.scaleLengths = {3}});
        for (int row = 0; row < 100; ++row) {
            const float fault = row == 90 ? 3 : 0;
            detection.contributions.insert(detection.contributions.end(), {8, fault});
            detection.scores.push_back(8 + fault);
        }
        detection.scaleErrors = detection.scores;
        const Contributor leader = findEvents(detection, 10).at(0).contributors[0];
        QCOMPARE(leader.sensor, 1);
        QCOMPARE(leader.relativeContribution, 1.0F);
    }

    void appliesSlidingMinimumAndSkipsNan() {
        const Model model{.config = resolveDetectorConfig({.scaleLengths = {3}}, 1, 1000),
                          .scaleFactors = {2}};
        std::vector<float> errors{1, 9, 9, 9, 9, 2, 5, NAN, 7, 8};
        std::vector<float> scores(errors.size());
        scoreConsecutiveSteps(model, errors, scores);
        QVERIFY(std::isnan(std::exchange(scores[7], 0)));
        QCOMPARE(scores, std::vector<float>({2, 18, 18, 4, 4, 4, 10, 0, 14, 16}));
    }
};

MSCRED_REGISTER_SUITE(EventsTest)

}  // namespace mscred

#include "events_test.moc"
