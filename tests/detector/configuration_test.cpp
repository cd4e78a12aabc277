#include "core/base/errors.h"
#include "core/detector/training/normal_rows.h"
#include "core/detector/training_settings.h"
#include "tests/support/suites.h"

namespace mscred {

class ConfigurationTest : public QObject {
    Q_OBJECT

private slots:
    void sortsAndMergesNormalRanges() {
        using Ranges = std::vector<RowRange>;
        QCOMPARE(sortAndMergeRanges({{50, 60}, {0, 9}, {10, 20}, {55, 58}}, 100),
                 Ranges({{0, 20}, {50, 60}}));
        QCOMPARE(sortAndMergeRanges({}, 100), Ranges({{0, 99}}));
        QVERIFY_THROWS_EXCEPTION(InputError, sortAndMergeRanges({{0, 100}}, 100));
    }

    void holdsOutQuarterAtAnyLength() {
        for (const int64_t length : {200, 30'000, 1'000'000}) {
            const std::vector<Interval<int64_t>> normal{{10, 10 + length / 2},
                                                        {2 * length, 2 * length + length / 2}};
            const ValidationSplit split = splitForValidation(normal);
            QCOMPARE(countSteps(split.validation), length / 4);
            QCOMPARE(countSteps(split.fit), length - length / 4);
            QCOMPARE(split.validation.back().end, normal.back().end);
        }
    }

    void rejectsSettingsOutOfRange() {
        for (const TrainingSettings& settings :
             std::vector<TrainingSettings>{{.width = 0},
                                           {.scaleLengths = {30, 10}},
                                           {.sequenceLength = 99},
                                           {.epochCount = -1},
                                           {.learningRate = NAN}})
            QVERIFY_THROWS_EXCEPTION(InputError, resolveDetectorConfig(settings, 4, 1000));
        for (const int sensorCount : {0, kMaxSensorCount + 1, 100'000})
            QVERIFY_THROWS_EXCEPTION(InputError, resolveDetectorConfig({}, sensorCount, 1000));
    }

    void paperPresetHasPublishedNetwork() {
        const DetectorConfig config = resolveDetectorConfig({.preset = Preset::Paper}, 30, 10'000);
        QCOMPARE(countParameters(config.shape.network), 3'205'536);
        QCOMPARE(config.shape.getWindowRowCount(), 100);
    }
};

MSCRED_REGISTER_SUITE(ConfigurationTest)

}  // namespace mscred

#include "configuration_test.moc"
