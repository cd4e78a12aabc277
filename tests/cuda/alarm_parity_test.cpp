#include <format>

#include "tests/cuda/gpu_suite.h"
#include "tests/support/detection_helpers.h"
#include "tests/support/suites.h"

namespace mscred::testing {

/// Checks that a model raises the same alarms on the CPU and on a GPU, whichever of them trained
/// it. The calibration must not depend on one backend's rounding errors.
class AlarmParityTest : public GpuSuite {
    Q_OBJECT

    static void expectSameAlarms(const Series& series, const Model& model,
                                 const std::string& backend, FailureCollector& failures) {
        const Detection cpuDetection = detectOnCpu(model, series);
        const Detection gpuDetection =
            detectAnomalies(series, cpuDetection.model, {.compute = {.backend = backend}});
        const float threshold = model.getThreshold();
        int mismatchCount = 0;
        for (int64_t row = 0; row < cpuDetection.getRowCount(); ++row) {
            const bool isNearThreshold =
                std::abs(cpuDetection.scores[row] / threshold - 1) <= 0.02F;
            mismatchCount += !isNearThreshold && (cpuDetection.scores[row] > threshold) !=
                                                     (gpuDetection.scores[row] > threshold);
        }
        failures.expectTrue(
            mismatchCount == 0,
            std::format("{} rows exceed the threshold on only one backend", mismatchCount));
        failures.expectTrue(!findEventsAtModelThreshold(gpuDetection).empty(),
                            "the GPU backend detected no event");
    }

private slots:
    void matchesCpuAlarmsOnDemoSeries() {
        const Series demoSeries = simulatePlant().series;
        runOnEachBackend([&](Backend& backend, FailureCollector& failures) {
            for (const std::string& trainingBackend : {backend.getName(), std::string("cpu")}) {
                TrainingRequest request = makeTrainingRequest(demoSeries.getRowCount() / 2);
                request.compute.backend = trainingBackend;
                expectSameAlarms(demoSeries, trainModel(demoSeries, request).model,
                                 backend.getName(), failures);
            }
        });
    }
};

MSCRED_REGISTER_SUITE(AlarmParityTest)

}  // namespace mscred::testing

#include "alarm_parity_test.moc"
