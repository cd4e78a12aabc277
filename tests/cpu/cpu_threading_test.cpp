#include <limits>
#include <numeric>
#include <thread>

#include "core/base/errors.h"
#include "core/cpu/cpu_backend.h"
#include "core/network/network_optimiser.h"
#include "core/network/scorer.h"
#include "tests/reference/feature_maps.h"
#include "tests/support/suites.h"

namespace mscred::testing {
namespace {

/// A network and a noise series on a separate instance of the cpu backend.
struct CpuNetworkFixture {
    CpuNetworkFixture(const NetworkConfig& config, int windowCount, const BackendOptions& options)
        : shape{.network = config, .frameStride = 1},
          backend(makeCpuBackend(options)),
          series(*backend,
                 generateNoiseRows(shape.getWindowRowCount() + windowCount, config.sensorCount),
                 config.sensorCount),
          parameters(generateInitialParameters(config, 0)),
          windowEndRows(windowCount) {
        std::iota(windowEndRows.begin(), windowEndRows.end(), shape.getWindowRowCount() - 1);
    }

    static std::vector<float> generateNoiseRows(int rowCount, int sensorCount) {
        const reference::Values values =
            reference::generateNoise(int64_t{rowCount} * sensorCount, 1, 2);
        return {values.begin(), values.end()};
    }

    /// Returns the gradients of the second iteration, which depend on every result of the first,
    /// followed by the mean loss.
    std::vector<float> runTwoIterations() const {
        NetworkOptimiser optimiser(*backend, shape, series, static_cast<int>(windowEndRows.size()),
                                   {parameters});
        for (int iteration = 0; iteration < 2; ++iteration)
            optimiser.runIteration(windowEndRows, 1e-3F);
        std::vector<float> result = optimiser.downloadGradients();
        result.push_back(static_cast<float>(optimiser.collectMeanLoss()));
        return result;
    }

    std::vector<std::vector<float>> reconstructWindows(int batchSize) const {
        Scorer scorer(*backend, shape, series, batchSize);
        scorer.setParameters(parameters);
        std::vector<std::vector<float>> matrices(windowEndRows.size());
        scorer.reconstructWindows(windowEndRows, [&](size_t index, auto /*observed*/, auto matrix) {
            matrices[index].assign(matrix.begin(), matrix.end());
        });
        return matrices;
    }

    ModelShape shape;
    std::unique_ptr<Backend> backend;
    DeviceSeries series;
    std::vector<float> parameters;
    std::vector<int32_t> windowEndRows;
};

}  // namespace

class CpuThreadingTest : public QObject {
    Q_OBJECT

private slots:
    void resultsAreIndependentOfThreadCountAndBatchSize_data() {
        QTest::addColumn<NetworkConfig>("config");
        QTest::addColumn<int>("windowCount");
        for (const auto& [sensorCount, width, windowCount] :
             std::initializer_list<std::array<int, 3>>{
                 {1, 1, 3}, {5, 16, 32}, {8, 32, 9}, {8, 8, 150}, {19, 5, 13}, {37, 8, 6}}) {
            QTest::addRow("%d sensors, width %d", sensorCount, width)
                << NetworkConfig{.sensorCount = sensorCount, .width = width} << windowCount;
        }
    }

    void resultsAreIndependentOfThreadCountAndBatchSize() {
        QFETCH(NetworkConfig, config);
        QFETCH(int, windowCount);
        const CpuNetworkFixture singleThreaded(config, windowCount, {.threadCount = 1});
        const std::vector<float> expectedGradients = singleThreaded.runTwoIterations();
        const auto matrices = singleThreaded.reconstructWindows(windowCount);
        QVERIFY(singleThreaded.reconstructWindows(1) == matrices);
        for (const int threadCount : {2, 3, 7, 16}) {
            const CpuNetworkFixture multiThreaded(config, windowCount,
                                                  {.threadCount = threadCount});
            QVERIFY2(multiThreaded.runTwoIterations() == expectedGradients,
                     qPrintable(QString::number(threadCount)));
            QVERIFY2(
                multiThreaded.reconstructWindows(ceilDiv(2 * windowCount, threadCount)) == matrices,
                qPrintable(QString::number(threadCount)));
        }
    }

    void cancellationStopsAllQueues() {
        for (int delayMicroseconds = 0; delayMicroseconds < 4000; delayMicroseconds += 250) {
            std::stop_source stopSource;
            const CpuNetworkFixture network({.sensorCount = 12, .width = 8}, 8,
                                            {4, stopSource.get_token()});
            const std::jthread cancellingThread([&] {
                std::this_thread::sleep_for(std::chrono::microseconds(delayMicroseconds));
                stopSource.request_stop();
            });
            QVERIFY_THROWS_EXCEPTION(CancelledError, for (;;) network.runTwoIterations());
            // No operation of the cancelled job may run when the next call waits for the backend.
            float firstValue = std::numeric_limits<float>::quiet_NaN();
            network.backend->copyToHost(&firstValue, network.series.data(), sizeof firstValue);
            QCOMPARE(firstValue, CpuNetworkFixture::generateNoiseRows(1, 1)[0]);
        }
    }

    void restoresCallerDenormalMode() {
        CpuNetworkFixture({.sensorCount = 4, .width = 4}, 2, {}).runTwoIterations();
        const volatile float smallestNormal = std::numeric_limits<float>::min();
        QVERIFY(smallestNormal / 4 > 0);
    }
};

MSCRED_REGISTER_SUITE(CpuThreadingTest)

}  // namespace mscred::testing

#include "cpu_threading_test.moc"
