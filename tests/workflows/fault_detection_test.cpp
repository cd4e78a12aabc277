#include <algorithm>
#include <numeric>

#include "core/detector/inspection/signature_preview.h"
#include "core/detector/inspection/window_inspector.h"
#include "core/evaluation/metrics.h"
#include "core/evaluation/pca.h"
#include "tests/support/detection_helpers.h"
#include "tests/support/suites.h"

namespace mscred {

using namespace testing;

/// Detection with the default settings on the simulated plant.
class FaultDetectionTest : public QObject {
    Q_OBJECT

    SimulatedPlant plant_ = simulatePlant();
    Model model_;
    Detection detection_;

    const InjectedFault& findFault(FaultKind kind) const {
        return *std::ranges::find(plant_.faults, kind, &InjectedFault::kind);
    }

    std::optional<Event> findOverlappingEvent(const RowRange& rows) const {
        for (const Event& event : findEventsAtModelThreshold(detection_))
            if (event.rows.first <= rows.last && event.rows.last >= rows.first) return event;
        return std::nullopt;
    }

private slots:
    void initTestCase() {
        model_ =
            trainModel(plant_.series, makeTrainingRequest(plant_.series.getRowCount() / 2)).model;
        detection_ = detectOnCpu(model_, plant_.series);
    }

    void detectsFaultAndRanksSensorFirst_data() {
        QTest::addColumn<int>("kind");
        for (const InjectedFault& injected : plant_.faults)
            QTest::newRow(std::string(getFaultName(injected.kind)).c_str())
                << static_cast<int>(injected.kind);
    }

    void detectsFaultAndRanksSensorFirst() {
        QFETCH(int, kind);
        const InjectedFault& injected = findFault(static_cast<FaultKind>(kind));
        const Event event =
            findOverlappingEvent(injected.rows).value_or(Event{.contributors = {{-1}}});
        QCOMPARE(event.contributors[0].sensor, injected.sensor);
        QVERIFY(event.rows.getRowCount() > injected.rows.getRowCount() / 4);
        QVERIFY(event.rows.last < injected.rows.last + 15);
    }

    void raisesNoOtherEvent() {
        QCOMPARE(findEventsAtModelThreshold(detection_).size(), plant_.faults.size());
    }

    void raisesNoAlarmOnRoundedNormalData() {
        Series series = generateFaultFreeSeries(12, 40'000, 7);
        QVERIFY(computeAlarmFraction(detectOnCpu(model_, series)) < 0.001);
        for (Sensor& sensor : series.sensors)
            for (double& value : sensor.values) value = std::round(value * 10) / 10;
        QVERIFY(computeAlarmFraction(detectOnCpu(model_, series)) < 0.001);
    }

    void meetsFalseAlarmRateOnNewData() {
        const Detection detection = detectOnCpu(model_, generateFaultFreeSeries(12, 10'000, 8));
        const float threshold =
            computeThreshold(model_.calibration, parseThresholdRule("rate:0.05"));
        const auto alarmCount =
            std::ranges::count_if(detection.scores, [&](float s) { return s > threshold; });
        QVERIFY2(alarmCount > 200 && alarmCount < 1250, qPrintable(QString::number(alarmCount)));
    }

    void contributionsSumToSignatureScore() {
        for (int64_t row = 0; row < detection_.getRowCount(); ++row) {
            const std::span<const float> contributions = detection_.getContributions(row);
            const float score = std::fmax(detection_.signatureScores[row], 0.0F);
            QVERIFY(std::abs(std::reduce(contributions.begin(), contributions.end()) - score) <=
                    1e-5 * score);
        }
    }

    void networkDoesNotReconstructFault() {
        const InjectedFault& burst = findFault(FaultKind::NoiseBurst);
        const Reconstruction frame = WindowInspector(detection_)
                                         .reconstructWindow(burst.rows.last)
                                         .value_or(Reconstruction{});
        const float observed = frame.observed.getCell(2, burst.sensor, burst.sensor);
        QVERIFY(frame.residual.getCell(2, burst.sensor, burst.sensor) > observed / 2);
    }

    void networkImprovesPrecisionWithSwitchingPumps() {
        const Series series = simulatePlant({.seed = 1, .isSwitching = true}).series;
        const auto measurePrecision = [&](const TrainingRequest& request) {
            const Detection detection = detectOnCpu(trainModel(series, request).model, series);
            return computeAveragePrecision(series.labels, detection.signatureScores,
                                           detection.trainedRows);
        };
        TrainingRequest request = makeTrainingRequest(series.getRowCount() / 2);
        const double withNetwork = measurePrecision(request);
        request.settings.epochCount = 0;
        QCOMPARE_GT(withNetwork, measurePrecision(request) + 0.05);
    }

    void changedPairsContainFaultySensor() {
        const InjectedFault& decoupling = findFault(FaultKind::BrokenRelation);
        const auto pairs =
            WindowInspector(detection_)
                .rankChangedPairs(findOverlappingEvent(decoupling.rows).value_or(Event{}), 3);
        QCOMPARE(pairs.size(), 3U);
        QVERIFY(pairs[0].firstSensor == decoupling.sensor ||
                pairs[0].secondSensor == decoupling.sensor);
    }

    void previewMatchesNetworkInput() {
        const SignaturePreview preview(
            plant_.series, makeTrainingRequest(plant_.series.getRowCount() / 2).settings);
        WindowInspector inspector(detection_);
        QVERIFY(!preview.computeFrame(3) && !inspector.reconstructWindow(3));
        const SignatureFrame previewed = preview.computeFrame(7000).value_or(SignatureFrame{});
        const SignatureFrame observed =
            inspector.reconstructWindow(7000).value_or(Reconstruction{}).observed;
        QCOMPARE(previewed.cells.size(), size_t{12} * 12 * 3);
        for (size_t i = 0; i < observed.cells.size(); ++i)
            QVERIFY(std::abs(previewed.cells[i] - observed.cells[i]) < 1e-4);
    }

    void pcaMatchesDefinition() {
        const PcaStatistics pca =
            computePcaStatistics(plant_.series, model_, detection_.trainedRows);
        const int64_t normalRowCount = detection_.trainedRows[0].getRowCount();
        // Each component has unit variance on the rows to which it was fitted.
        const double meanT2 =
            std::reduce(pca.t2.begin(), pca.t2.begin() + normalRowCount, 0.0) / normalRowCount;
        QVERIFY(std::abs(meanT2 / pca.componentCount - 1) < 1e-3);
        QVERIFY(std::reduce(pca.q.begin(), pca.q.begin() + normalRowCount, 0.0) / normalRowCount <
                0.1 * 12);
        QVERIFY(pca.computeScores()[findFault(FaultKind::Offset).rows.last] > 1);
        QVERIFY_THROWS_EXCEPTION(InputError, computePcaStatistics(plant_.series, model_, {}));
    }
};

MSCRED_REGISTER_SUITE(FaultDetectionTest)

}  // namespace mscred

#include "fault_detection_test.moc"
