#include "core/evaluation/metrics.h"

#include "tests/support/suites.h"

namespace mscred {

class Metrics : public QObject {
    Q_OBJECT

    using Ranges = std::vector<RowRange>;

private slots:
    void excludesTrainedRowsAndAppliesNoPointAdjustment() {
        const std::vector<uint8_t> labels{1, 0, 0, 1, 1, 1, 1, 0, 0, 1, 0, 0};
        const DetectionMetrics metrics =
            computeDetectionMetrics(labels, Ranges{{1, 1}, {5, 7}, {11, 11}}, Ranges{{0, 1}});
        QCOMPARE(metrics.rowCount, 10);
        QCOMPARE(metrics.byRow.precision, 0.5);
        QCOMPARE(metrics.byRow.recall, 0.4);
        QCOMPARE(metrics.byRow.f1, 4.0 / 9);
        QCOMPARE(metrics.falseAlarmRate, 0.4);
        QCOMPARE(metrics.faultCount, 2);
        QCOMPARE(metrics.detectedFaultCount, 1);
        QCOMPARE(metrics.falseEventCount, 1);
        QCOMPARE(metrics.meanDelayRows, 2.0);
    }

    void returnsNanRecallWithoutFaults() {
        QVERIFY(std::isnan(computeDetectionMetrics(std::vector<uint8_t>(3), {}, {}).byRow.recall));
    }

    void usesOneThresholdForTiedScores() {
        const std::vector<uint8_t> labels{1, 1, 0, 1, 1, 0};
        const std::vector<float> scores{9, 3, 2, 2, NAN, 1};
        QCOMPARE(computeAveragePrecision(labels, scores, Ranges{{0, 0}}),
                 (1 + 2.0 / 3 + 3.0 / 5) / 3);
    }
};

MSCRED_REGISTER_SUITE(Metrics)

}  // namespace mscred

#include "metrics_test.moc"
