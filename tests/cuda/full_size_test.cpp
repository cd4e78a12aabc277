#include <cmath>

#include "core/base/errors.h"
#include "core/network/network_optimiser.h"
#include "core/network/scorer.h"
#include "tests/cuda/gpu_suite.h"
#include "tests/support/suites.h"

namespace mscred::testing {

/// An untrained network, and a noise series with `windowCount` consecutive windows.
struct NoiseFixture {
    NoiseFixture(Backend& backend, NetworkConfig network, int windowCount, float amplitude = 1)
        : backend(backend),
          shape{network},
          series(backend, generateRows(windowCount, amplitude), network.sensorCount),
          parameters(generateInitialParameters(network, 3)) {
        for (int i = 0; i < windowCount; ++i)
            windowEndRows.push_back(shape.getWindowRowCount() - 1 + i * shape.frameStride);
    }

    std::vector<float> generateRows(int windowCount, float amplitude) const {
        const auto noise =
            reference::generateNoise((shape.getWindowRowCount() + windowCount * shape.frameStride) *
                                         shape.network.sensorCount,
                                     5, amplitude);
        return {noise.begin(), noise.end()};
    }

    reference::Values computeWindowErrors(int batchSize) const {
        Scorer scorer(backend, shape, series, batchSize);
        scorer.setParameters(parameters);
        reference::Values errorSums(windowEndRows.size());
        scorer.scoreWindows(windowEndRows,
                            [&](std::span<const ScoredWindow> scoredWindows, int /*term*/) {
                                for (const auto& [index, sensorErrors] : scoredWindows)
                                    for (const SensorError& error : sensorErrors)
                                        errorSums[index] += error.rowSum;
                            });
        return errorSums;
    }

    Backend& backend;
    ModelShape shape;
    DeviceSeries series;
    std::vector<float> parameters;
    std::vector<int32_t> windowEndRows;
};

/// Tests workloads that occupy a whole GPU, and so select other tiles and kernels than small ones.
class FullSizeTest : public GpuSuite {
    Q_OBJECT

private slots:
    void scoresIndependentlyOfBatchSize_data() {
        QTest::addColumn<int>("sensorCount");
        QTest::addColumn<int>("width");
        QTest::addColumn<int>("windowCount");
        QTest::newRow("30 sensors, width 8") << 30 << 8 << 3000;
        QTest::newRow("19 sensors, width 32") << 19 << 32 << 1500;
        QTest::newRow("5 sensors, width 16") << 5 << 16 << 16'000;
        QTest::newRow("101 sensors, width 8") << 101 << 8 << 300;
    }
    void scoresIndependentlyOfBatchSize() {
        QFETCH(int, sensorCount);
        QFETCH(int, width);
        QFETCH(int, windowCount);
        runOnEachBackend([&](Backend& backend, FailureCollector& failures) {
            const NoiseFixture fixture(backend, {.sensorCount = sensorCount, .width = width},
                                       windowCount);
            // Unlike cuda-fused, cuBLAS sums in an order that depends on the matrix size.
            failures.expectClose("errors", fixture.computeWindowErrors(windowCount),
                                 fixture.computeWindowErrors(windowCount / 100),
                                 isHalfPrecision(backend) ? 0 : 1e-5);
        });
    }

    /// The rows cover the ways in which cuda-fused assigns windows to thread groups: several
    /// windows to one group, one window to several warp groups, and maps too large for either.
    void matchesCpuScoresOnLargeBatch_data() {
        QTest::addColumn<int>("sensorCount");
        QTest::addColumn<int>("width");
        QTest::addColumn<int>("sequenceLength");
        QTest::addColumn<int>("windowCount");
        QTest::newRow("3 sensors, width 8, 16 steps") << 3 << 8 << kMaxSequenceLength << 9001;
        QTest::newRow("8 sensors, width 32, 3 steps") << 8 << 32 << 3 << 1201;
        QTest::newRow("21 sensors, width 16, 1 step") << 21 << 16 << 1 << 601;
        QTest::newRow("40 sensors, width 8, 5 steps") << 40 << 8 << 5 << 401;
        QTest::newRow("52 sensors, width 8, 5 steps") << 52 << 8 << 5 << 301;
    }
    void matchesCpuScoresOnLargeBatch() {
        QFETCH(int, sensorCount);
        QFETCH(int, width);
        QFETCH(int, sequenceLength);
        QFETCH(int, windowCount);
        const auto computeErrors = [&](Backend& backend) {
            const NetworkConfig network{
                .sensorCount = sensorCount, .sequenceLength = sequenceLength, .width = width};
            return NoiseFixture(backend, network, windowCount).computeWindowErrors(windowCount);
        };
        runOnEachBackend([&](Backend& backend, FailureCollector& failures) {
            failures.expectClose("errors", computeErrors(backend),
                                 computeErrors(*makeBackend("cpu")),
                                 isHalfPrecision(backend) ? kBfloat16Tolerance : kFloat32Tolerance);
        });
    }

    void matchesCpuGradientsOnLargeBatch() {
        const NetworkConfig network{.sensorCount = 37, .width = 32};
        const auto computeGradients = [&](Backend& backend) {
            const NoiseFixture fixture(backend, network, 32);
            NetworkOptimiser optimiser(backend, fixture.shape, fixture.series, 32,
                                       {fixture.parameters});
            optimiser.runIteration(fixture.windowEndRows, 1e-3F);
            const std::vector<float> actual = optimiser.downloadGradients();
            return reference::Values(actual.begin(), actual.end());
        };
        reference::Values expected;
        runOnEachBackend([&](Backend& backend, FailureCollector& failures) {
            if (expected.empty()) expected = computeGradients(*makeBackend("cpu"));
            const reference::Values actual = computeGradients(backend);
            for (const ParameterBlock& block : listParameterBlocks(network)) {
                const auto sliceBlock = [&](reference::ValueSpan values) {
                    return values.subspan(block.offset, block.elementCount);
                };
                failures.expectWithin(
                    block.name, computeRelativeError(sliceBlock(actual), sliceBlock(expected)),
                    isHalfPrecision(backend) ? 4 * kBfloat16Tolerance : 10 * kFloat32Tolerance);
            }
        });
    }

    /// A data race between queues, or between overlapping kernels, would change at least one bit of
    /// the weights over this many iterations.
    void trainsDeterministically_data() { scoresIndependentlyOfBatchSize_data(); }
    void trainsDeterministically() {
        QFETCH(int, sensorCount);
        QFETCH(int, width);
        runOnEachBackend([&](Backend& backend, FailureCollector& failures) {
            const NoiseFixture fixture(backend, {.sensorCount = sensorCount, .width = width}, 16);
            const auto trainParameters = [&] {
                NetworkOptimiser optimiser(backend, fixture.shape, fixture.series, 16,
                                           {fixture.parameters});
                const int iterationCount = isHalfPrecision(backend) ? 500 : 10;
                for (int iteration = 0; iteration < iterationCount; ++iteration)
                    optimiser.runIteration(fixture.windowEndRows, 1e-3F);
                return optimiser.downloadParameters();
            };
            failures.expectTrue(trainParameters() == trainParameters(),
                                "two identical training runs gave different weights");
        });
    }

    void avoidsOverflowOnExtremeInput() {
        const auto computeErrors = [](Backend& backend) {
            NoiseFixture fixture(backend, {.sensorCount = 12, .width = 8}, 40, kMaxSeriesMagnitude);
            for (float& weight : fixture.parameters) weight *= 3;
            return fixture.computeWindowErrors(40);
        };
        runOnEachBackend([&](Backend& backend, FailureCollector& failures) {
            failures.expectClose("errors", computeErrors(backend),
                                 computeErrors(*makeBackend("cpu")), 0.02);
        });
    }

    void splitsScoringAndRejectsTrainingBeyondMemory() {
        runOnEachBackend([&](Backend& backend, FailureCollector& failures) {
            const NoiseFixture fixture(backend, {.sensorCount = 100, .width = 32}, 64);
            const reference::Values expected = fixture.computeWindowErrors(8);
            constexpr size_t kRemainingFreeBytes = size_t{600} << 20;
            const Buffer reservedBuffer = backend.allocateBuffer(
                backend.getAvailableBytes() - kRemainingFreeBytes, MemorySpace::Device);
            try {
                const NetworkOptimiser optimiser(backend, fixture.shape, fixture.series, 64,
                                                 {fixture.parameters});
                failures.expectTrue(false, "expected a BackendError for insufficient memory");
            } catch (const BackendError& error) {
                failures.expectTrue(error.getDiagnostic().code == "insufficient-memory",
                                    error.what());
            }
            const int batchSize = Scorer::chooseBatchSize(backend, fixture.shape, 64);
            failures.expectTrue(batchSize < 64, "expected a scoring batch size below 64");
            failures.expectClose("errors", fixture.computeWindowErrors(batchSize), expected, 1e-5);
        });
    }
};

MSCRED_REGISTER_SUITE(FullSizeTest)

}  // namespace mscred::testing

#include "full_size_test.moc"
