#include <hwy/targets.h>

#include <QScopeGuard>
#include <random>

#include "core/cpu/cpu_backend.h"
#include "tests/compute/guarded_memory.h"
#include "tests/compute/operation_suite.h"
#include "tests/reference/layers.h"
#include "tests/support/suites.h"

namespace mscred::testing {
namespace {

/// Returns the Highway targets that the backend is compiled for and the processor supports.
std::vector<int64_t> listSupportedTargets() {
    std::vector<int64_t> targets;
    for (const int64_t target : {HWY_AVX3, HWY_AVX2, HWY_STATIC_TARGET}) {
        if ((hwy::SupportedTargets() & target) != 0) targets.push_back(target);
    }
    return targets;
}

template <typename Call>
auto callWithTarget(int64_t target, const Call& call) {
    hwy::SetSupportedTargetsForTest(target);
    const auto targetGuard = qScopeGuard([] { hwy::SetSupportedTargetsForTest(0); });
    return call();
}

std::vector<BackendUnderTest> listInstructionSetBackends() {
    std::vector<BackendUnderTest> backends;
    for (const int64_t target : listSupportedTargets()) {
        // An odd thread count produces partitions of unequal size.
        const auto createBackend = [] { return makeCpuBackend({.threadCount = 3}); };
        backends.push_back(
            {hwy::TargetName(target), [=] { return callWithTarget(target, createBackend); }});
    }
    return backends;
}

}  // namespace

/// Runs the operation suite on every supported instruction set, with additional shapes that
/// exercise the edge cases of the cpu backend's tiling.
class InstructionSetTest : public OperationSuite {
    Q_OBJECT

public:
    InstructionSetTest() : OperationSuite(listInstructionSetBackends()) {}

private slots:
    void dispatchesDistinctKernelsPerTarget() {
        QSet<QString> descriptions;
        for (const int64_t target : listSupportedTargets()) {
            descriptions << QString::fromStdString(callWithTarget(target, describeCpu));
        }
        QCOMPARE(descriptions.size(), std::ssize(listSupportedTargets()));
    }

    void randomConvGeometryMatchesReference_data() {
        QTest::addColumn<ConvSpec>("spec");
        std::minstd_rand generator;
        const auto sampleInteger = [&](int maximum) {
            return static_cast<int>(generator() % maximum) + 1;
        };
        for (int row = 0; row < 120; ++row) {
            ConvGeometry geometry{.kernelSize = sampleInteger(5), .stride = sampleInteger(4)};
            geometry.padTop = sampleInteger(geometry.kernelSize + 1) - 1;
            geometry.padLeft = sampleInteger(geometry.kernelSize + 1) - 1;
            geometry.convInput = {geometry.kernelSize + sampleInteger(row % 4 == 0 ? 40 : 6) - 1,
                                  geometry.kernelSize + sampleInteger(20) - 1, sampleInteger(20)};
            geometry.convOutput = {
                (geometry.convInput.height + 2 * geometry.padTop - geometry.kernelSize) /
                        geometry.stride +
                    1,
                (geometry.convInput.width + 2 * geometry.padLeft - geometry.kernelSize) /
                        geometry.stride +
                    1,
                sampleInteger(36)};
            ConvSpec spec{geometry, sampleInteger(4), row % 2 == 1, row % 3 == 0, 0, true};
            spec.seluInputChannelCount = sampleInteger(spec.getInputShape().channelCount);
            QTest::addRow("%d: kernel %d, stride %d", row, geometry.kernelSize, geometry.stride)
                << spec;
        }
    }
    void randomConvGeometryMatchesReference() { checkConvLayer(); }

    void partialTilesMatchReference_data() {
        QTest::addColumn<LstmSpec>("spec");
        for (int height = 1; height <= 11; ++height) {
            for (const int width : {1 + height / 4, height + 1, height + 4}) {
                const FeatureMapShape shape{height, width, 1 + (5 * height + width) % 20};
                const int windowCount = 1 + (height + 3 * width) % 7;
                QTest::addRow("training %dx%dx%d", height, width, shape.channelCount)
                    << LstmSpec{shape, windowCount, 3, windowCount, true, true};
                QTest::addRow("sliding %dx%dx%d", height, width, shape.channelCount)
                    << LstmSpec{shape, windowCount, 3, 1};
            }
        }
    }
    void partialTilesMatchReference() { checkLstmLayer(); }

    void gatesSaturateOnExtremePreactivations() {
        const LstmSpec spec{{5, 5, 8}, 2, 3, 1};
        const reference::Values weights = reference::generateNoise(spec.getWeightCount(), 1, 1e12F);
        const reference::FeatureMaps x = generateNoiseMaps(spec.getFrameCount(), spec.shape, 2);
        const reference::FeatureMaps expected = reference::runForward(spec, weights, x);
        runOnEachBackend([&](Backend& backend, FailureCollector& failures) {
            GuardedMemory memory(backend);
            const auto layer = backend.makeLstmLayer(spec);
            const LayerBuffers buffers{
                memory.uploadTensor("weights", weights).getData<float>(),
                memory.allocatePoisoned("packed", layer->getMemorySizes().packedBytes), nullptr,
                memory.allocatePoisoned("scratch", layer->getMemorySizes().scratchBytes)};
            const Tensor y = memory.allocatePoisoned("y", spec.windowCount, spec.shape);
            layer->packWeights(buffers);
            layer->runForward(buffers, memory.uploadTensor("x", x), y);
            failures.expectClose("y", memory.downloadTensor(y), expected.values, kFloat32Tolerance);
        });
    }
};

MSCRED_REGISTER_SUITE(InstructionSetTest)

}  // namespace mscred::testing

#include "instruction_sets_test.moc"
