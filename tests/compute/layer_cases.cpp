#include <QTest>
#include <cmath>

#include "tests/compute/guarded_memory.h"
#include "tests/compute/operation_suite.h"
#include "tests/reference/layers.h"

Q_DECLARE_METATYPE(mscred::ConvSpec)
Q_DECLARE_METATYPE(mscred::LstmSpec)

namespace mscred::testing {
namespace {

using reference::FeatureMaps;
using reference::Values;
using NamedArrays = std::map<std::string, Values>;

/// Kernels read Float16 tensors in vectors of this many channels.
constexpr int kFloat16VectorWidth = 8;

/// The inputs of a layer and the expected results from the float64 reference.
struct LayerTestCase {
    Values weights;
    FeatureMaps x, dy;
    NamedArrays expected;

    template <typename Spec>
    void computeExpected(const Spec& spec) {
        expected["y"] = reference::runForward(spec, weights, x).values;
        if (!spec.isTraining) return;
        reference::Gradients gradients = reference::runBackward(spec, weights, x, dy);
        expected["dx"] = std::move(gradients.input.values);
        expected["dWeights"] = std::move(gradients.weights);
    }
};

/// A layer with packed weights and its tensors, which are either dense or channel slices of wider
/// tensors.
struct LayerFixture {
    LayerFixture(Backend& backend, Layer& layer, const LayerTestCase& testCase,
                 ElementType inputType, ElementType outputType, bool usesChannelViews)
        : memory(backend) {
        const auto makePadding = [&](ElementType type, int leadingCount, int trailingCount) {
            const int channelMultiple = type == ElementType::Float16 ? kFloat16VectorWidth : 1;
            return usesChannelViews ? ChannelPadding{leadingCount * channelMultiple,
                                                     trailingCount * channelMultiple}
                                    : ChannelPadding{};
        };
        const bool needsDenseInput = dynamic_cast<LstmLayer*>(&layer) != nullptr;
        x = memory.uploadTensor("x", testCase.x, inputType,
                                needsDenseInput ? ChannelPadding{} : makePadding(inputType, 1, 2));
        dy = memory.uploadTensor("dy", testCase.dy, outputType, makePadding(outputType, 3, 1));
        y = memory.allocatePoisoned("y", dy.imageCount, testCase.dy.shape, outputType,
                                    makePadding(outputType, 2, 3));
        dx = memory.allocatePoisoned(
            "dx", x.imageCount, testCase.x.shape, inputType,
            needsDenseInput ? ChannelPadding{} : makePadding(inputType, 0, 1));
        dWeights = memory.allocatePoisoned("dWeights", 1,
                                           {1, 1, static_cast<int>(testCase.weights.size())});
        const LayerMemorySizes sizes = layer.getMemorySizes();
        buffers = {memory.uploadTensor("weights", testCase.weights).getData<float>(),
                   memory.allocatePoisoned("packed", sizes.packedBytes),
                   memory.allocatePoisoned("saved", sizes.savedBytes),
                   memory.allocatePoisoned("scratch", sizes.scratchBytes)};
        layer.packWeights(buffers);
    }

    const LayerBuffers& getBuffersWithPoisonedScratch() {
        memory.poisonAllocation(buffers.scratch);
        return buffers;
    }

    /// Calls `runLayer` on this fixture, and verifies that the inputs and guard bands are
    /// unmodified.
    template <typename RunLayer>
    NamedArrays runAndCollectResults(const LayerTestCase& testCase, FailureCollector& failures,
                                     RunLayer runLayer) {
        NamedArrays actual = runLayer(*this);
        memory.checkGuards(failures);
        failures.expectTrue(memory.downloadTensor(x) == testCase.x.values, "x was modified");
        failures.expectTrue(memory.downloadTensor(dy) == testCase.dy.values, "dy was modified");
        return actual;
    }

    GuardedMemory memory;
    Tensor x, y, dx, dy, dWeights;
    LayerBuffers buffers;
};

/// Compares the layer with the reference on dense tensors and on channel slices, and verifies that
/// a second dense run is bit-identical to the first.
template <typename RunLayer>
void checkLayer(Backend& backend, Layer& layer, const LayerTestCase& testCase,
                ElementType inputType, ElementType outputType, FailureCollector& failures,
                RunLayer runLayer) {
    const auto formatBitCount = [](ElementType type) {
        return std::to_string(8 * getElementBytes(type));
    };
    const std::string typeLabel =
        "f" + formatBitCount(inputType) + " to f" + formatBitCount(outputType);
    const double tolerance = isHalfPrecision(backend) ? kBfloat16Tolerance : kFloat32Tolerance;
    const auto runOnNewFixture = [&](bool usesChannelViews) {
        return LayerFixture(backend, layer, testCase, inputType, outputType, usesChannelViews)
            .runAndCollectResults(testCase, failures, runLayer);
    };
    const size_t previousFailureCount = failures.messages.size();
    const NamedArrays denseResults = runOnNewFixture(false);
    for (const auto& [label, expected] : testCase.expected)
        failures.expectClose(typeLabel + ", " += label, denseResults.at(label), expected,
                             tolerance);
    if (failures.messages.size() > previousFailureCount) return;

    const NamedArrays viewResults = runOnNewFixture(true);
    for (const auto& [label, expected] : testCase.expected)
        failures.expectClose(typeLabel + ", views, " += label, viewResults.at(label), expected,
                             tolerance);
    failures.expectTrue(runOnNewFixture(false) == denseResults,
                        typeLabel + ": the second run is not bit-identical to the first");
}

std::vector<ElementType> listSupportedTypes(const Backend& backend, int channelCount) {
    if (isHalfPrecision(backend) && channelCount % kFloat16VectorWidth == 0)
        return {ElementType::Float32, ElementType::Float16};
    return {ElementType::Float32};
}

/// Returns weights with variance 1 / fanIn, so that an output has the magnitude of one input.
Values generateNoiseWeights(int64_t weightCount, int fanIn) {
    return reference::generateNoise(weightCount, 1, std::sqrt(3.0F / fanIn));
}

/// Adds a data row for the convolution and one for its transpose. `variant` selects the options: 0
/// has no SELU, 1 has SELU on the output and on half of the input channels, 2 has it on all input
/// channels too, and 3 is 2 in scoring mode.
void addConvRows(int imageCount, FeatureMapShape convInput, int outputChannelCount, int kernelSize,
                 int stride, int variant) {
    for (const bool isTransposed : {false, true}) {
        ConvSpec spec{
            ConvGeometry::makeSamePadded(convInput, outputChannelCount, kernelSize, stride),
            imageCount, isTransposed};
        spec.hasSelu = variant != 0;
        spec.seluInputChannelCount = spec.getInputShape().channelCount * std::min(variant, 2) / 2;
        spec.isTraining = variant != 3;
        QTest::addRow("%dx%dx%dx%d %s %d, kernel %d, stride %d, variant %d", imageCount,
                      convInput.height, convInput.width, convInput.channelCount,
                      isTransposed ? "from" : "to", outputChannelCount, kernelSize, stride, variant)
            << spec;
    }
}

enum class LstmMode { Training, Sliding, Independent };

void addLstmRow(int windowCount, int sequenceLength, FeatureMapShape shape, LstmMode mode) {
    const bool isSliding = mode == LstmMode::Sliding;
    const bool isTraining = mode == LstmMode::Training;
    QTest::addRow("%d %s windows of %d, %dx%dx%d", windowCount,
                  isTraining ? "training" : (isSliding ? "sliding" : "independent"), sequenceLength,
                  shape.height, shape.width, shape.channelCount)
        << LstmSpec{shape,
                    windowCount,
                    sequenceLength,
                    isSliding ? 1 : windowCount,
                    sequenceLength % 2 == 1,
                    isTraining};
}

}  // namespace

void OperationSuite::convMatchesReference_data() {
    QTest::addColumn<ConvSpec>("spec");
    addConvRows(1, {1, 1, 1}, 1, 3, 1, 0);
    addConvRows(3, {1, 1, 16}, 32, 2, 2, 2);
    addConvRows(2, {2, 2, 8}, 32, 3, 2, 1);
    addConvRows(3, {7, 7, 3}, 8, 3, 1, 0);
    addConvRows(2, {5, 5, 3}, 64, 3, 1, 1);
    addConvRows(2, {6, 6, 2}, 32, 3, 1, 3);
    addConvRows(3, {1, 5, 3}, 16, 3, 1, 1);
    addConvRows(2, {9, 6, 5}, 7, 3, 2, 1);
    addConvRows(3, {5, 8, 13}, 19, 2, 2, 2);
    addConvRows(2, {4, 7, 6}, 10, 2, 1, 0);
    addConvRows(2, {6, 5, 8}, 16, 1, 1, 2);
    addConvRows(1, {7, 6, 3}, 5, 5, 3, 1);
    addConvRows(5, {11, 11, 8}, 16, 3, 2, 2);
    addConvRows(2, {8, 8, 32}, 128, 3, 2, 1);
    addConvRows(3, {7, 7, 16}, 32, 3, 2, 3);
    addConvRows(3, {5, 5, 64}, 128, 2, 2, 2);
    addConvRows(2, {4, 4, 128}, 256, 2, 2, 1);
    addConvRows(2, {3, 5, 24}, 48, 2, 2, 3);
}

void OperationSuite::largeConvMatchesReference_data() {
    QTest::addColumn<ConvSpec>("spec");
    addConvRows(23, {30, 30, 3}, 32, 3, 1, 2);
    addConvRows(11, {30, 30, 32}, 64, 3, 2, 2);
    addConvRows(9, {15, 15, 64}, 256, 2, 2, 1);
    addConvRows(1, {131, 131, 8}, 16, 3, 2, 1);
    // This shape selects the largest GEMM tiles and is not a multiple of their size.
    addConvRows(17, {29, 31, 28}, 120, 2, 1, 0);
    addConvRows(701, {2, 2, 32}, 64, 2, 2, 2);
}

void OperationSuite::convMatchesReference() {
    QFETCH(ConvSpec, spec);
    const ConvGeometry& geometry = spec.geometry;
    LayerTestCase testCase{
        generateNoiseWeights(geometry.getWeightCount(),
                             geometry.getTapCount() * spec.getInputShape().channelCount),
        generateNoiseMaps(spec.imageCount, spec.getInputShape(), 2),
        generateNoiseMaps(spec.imageCount, spec.getOutputShape(), 3)};
    testCase.computeExpected(spec);
    if (spec.isTraining) {
        Values& accumulated = testCase.expected["accumulated dx"] = testCase.expected["dx"];
        reference::addElementwise(accumulated, testCase.expected["dx"]);
    }

    const auto runLayer = [&](ConvLayer& layer, LayerFixture& fixture) {
        layer.runForward(fixture.getBuffersWithPoisonedScratch(), fixture.x, fixture.y);
        NamedArrays actual{{"y", fixture.memory.downloadTensor(fixture.y)}};
        if (!spec.isTraining) return actual;
        layer.computeWeightGradient(fixture.getBuffersWithPoisonedScratch(), fixture.x, fixture.dy,
                                    fixture.dWeights.getData<float>());
        actual["dWeights"] = fixture.memory.downloadTensor(fixture.dWeights);
        for (const bool accumulate : {false, true}) {
            layer.computeInputGradient(fixture.getBuffersWithPoisonedScratch(), fixture.x,
                                       fixture.dy, fixture.dx, accumulate);
            actual[accumulate ? "accumulated dx" : "dx"] =
                fixture.memory.downloadTensor(fixture.dx);
        }
        return actual;
    };
    runOnEachBackend([&](Backend& backend, FailureCollector& failures) {
        for (const ElementType inputType :
             listSupportedTypes(backend, spec.getInputShape().channelCount))
            for (const ElementType outputType :
                 listSupportedTypes(backend, spec.getOutputShape().channelCount)) {
                spec.inputType = inputType;
                spec.outputType = outputType;
                const auto layer = backend.makeConvLayer(spec);
                checkLayer(backend, *layer, testCase, inputType, outputType, failures,
                           [&](LayerFixture& fixture) { return runLayer(*layer, fixture); });
            }
    });
}

void OperationSuite::lstmMatchesReference_data() {
    QTest::addColumn<LstmSpec>("spec");
    for (const LstmMode mode : {LstmMode::Training, LstmMode::Sliding}) {
        addLstmRow(1, 1, {1, 1, 1}, mode);
        addLstmRow(2, 3, {4, 7, 3}, mode);
        addLstmRow(3, 2, {5, 3, 19}, mode);
        addLstmRow(2, 1, {3, 3, 8}, mode);
        addLstmRow(2, kMaxSequenceLength, {2, 3, 8}, mode);
        addLstmRow(3, 5, {7, 7, 8}, mode);
        addLstmRow(2, 4, {6, 5, 16}, mode);
        addLstmRow(2, 3, {3, 4, 24}, mode);
        addLstmRow(2, 5, {5, 5, 32}, mode);
        addLstmRow(5, 5, {1, 1, 64}, mode);
        addLstmRow(2, 3, {4, 4, 64}, mode);
        addLstmRow(2, 3, {3, 3, 128}, mode);
        addLstmRow(2, 2, {2, 2, 256}, mode);
    }
    addLstmRow(1, 5, {8, 8, 32}, LstmMode::Sliding);
    addLstmRow(3, 4, {5, 5, 16}, LstmMode::Independent);
}

void OperationSuite::largeLstmMatchesReference_data() {
    QTest::addColumn<LstmSpec>("spec");
    for (const LstmMode mode : {LstmMode::Training, LstmMode::Sliding}) {
        addLstmRow(2, 3, {30, 30, 32}, mode);
        addLstmRow(1, 3, {67, 67, 8}, mode);
        addLstmRow(3, 2, {8, 8, 128}, mode);
        addLstmRow(151, 5, {2, 2, 16}, mode);
    }
}

void OperationSuite::lstmMatchesReference() {
    QFETCH(LstmSpec, spec);
    LayerTestCase testCase{
        generateNoiseWeights(spec.getWeightCount(),
                             spec.getGeometry().getTapCount() * spec.shape.channelCount),
        generateNoiseMaps(spec.getFrameCount(), spec.shape, 2),
        generateNoiseMaps(spec.windowCount, spec.shape, 3)};
    // On a large feature map, unscaled inputs would saturate the attention softmax at the last
    // step.
    if (testCase.x.getElementsPerImage() > 1000)
        for (double& value : testCase.x.values) value /= 8;
    testCase.computeExpected(spec);

    const auto runLayer = [&](LstmLayer& layer, LayerFixture& fixture) {
        layer.runForward(fixture.getBuffersWithPoisonedScratch(), fixture.x, fixture.y);
        NamedArrays actual{{"y", fixture.memory.downloadTensor(fixture.y)}};
        if (!spec.isTraining) return actual;
        layer.computeInputGradient(fixture.getBuffersWithPoisonedScratch(), fixture.x, fixture.dy,
                                   fixture.dx);
        layer.computeWeightGradient(fixture.buffers, fixture.x, fixture.dWeights.getData<float>());
        actual["dx"] = fixture.memory.downloadTensor(fixture.dx);
        actual["dWeights"] = fixture.memory.downloadTensor(fixture.dWeights);
        return actual;
    };
    runOnEachBackend([&](Backend& backend, FailureCollector& failures) {
        for (const ElementType type : listSupportedTypes(backend, spec.shape.channelCount)) {
            spec.type = type;
            const auto layer = backend.makeLstmLayer(spec);
            checkLayer(backend, *layer, testCase, type, type, failures,
                       [&](LayerFixture& fixture) { return runLayer(*layer, fixture); });
        }
    });
}

}  // namespace mscred::testing
