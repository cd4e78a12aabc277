#include <QTest>
#include <algorithm>
#include <cmath>

#include "tests/compute/guarded_memory.h"
#include "tests/compute/operation_suite.h"
#include "tests/reference/layers.h"
#include "tests/reference/statistics.h"

Q_DECLARE_METATYPE(mscred::SignatureSpec)

namespace mscred::testing {
namespace {

/// These operations compute in float32 on every backend, so one tolerance applies to all.
constexpr double kStatisticsTolerance = 1e-5;

void addMatrixShapeRows(const char* optionName) {
    QTest::addColumn<int>("windowCount");
    QTest::addColumn<int>("sensorCount");
    QTest::addColumn<int>("scaleCount");
    QTest::addColumn<bool>(optionName);
    const int shapes[][3] = {{1, 1, 1},  {3, 2, 3},  {67, 8, 3},  {5, 7, kMaxScaleCount},
                             {3, 30, 3}, {2, 37, 2}, {1, 131, 3}, {2, 64, 5}};
    for (const auto& [windowCount, sensorCount, scaleCount] : shapes)
        for (const bool isEnabled : {false, true})
            QTest::addRow("%d windows, %d sensors, %d scales, %s %d", windowCount, sensorCount,
                          scaleCount, optionName, isEnabled)
                << windowCount << sensorCount << scaleCount << isEnabled;
}

}  // namespace

void OperationSuite::faultInjectionMatchesReference() {
    const int windowRowCount = 23;
    const std::vector<int32_t> windowEndRows{windowRowCount - 1, 99, 50};
    const std::vector<FaultInterval> faultIntervals{{-5, windowRowCount}, {7, 12}, {0, 0}};
    const int windowCount = std::ssize(windowEndRows);
    runOnEachBackend([&](Backend& backend, FailureCollector& failures) {
        for (const int sensorCount : {1, 7, 300}) {
            const reference::Values series = reference::generateNoise(100 * sensorCount, 1);
            std::vector<AffinePerturbation> perturbations;
            for (const double gain : reference::generateNoise(windowCount * sensorCount, 2, 1000))
                perturbations.push_back({static_cast<float>(gain), 3});
            reference::Values expected;
            for (int w = 0; w < windowCount; ++w) {
                for (int e = 0; e < windowRowCount * sensorCount; ++e) {
                    const double value =
                        series[(windowEndRows[w] + 1 - windowRowCount) * sensorCount + e];
                    const double perturbed =
                        value * perturbations[w * sensorCount + e % sensorCount].gain + 3;
                    const bool isInFaultInterval = e >= faultIntervals[w].firstRow * sensorCount &&
                                                   e < faultIntervals[w].endRow * sensorCount;
                    expected.push_back(isInFaultInterval
                                           ? std::clamp<double>(perturbed, -kMaxSeriesMagnitude,
                                                                kMaxSeriesMagnitude)
                                           : value);
                }
            }
            GuardedMemory memory(backend);
            const Tensor actual =
                memory.allocatePoisoned("rows", windowCount, {windowRowCount, sensorCount, 1});
            backend.injectFaults(
                {memory.uploadTensor("series", series).getData<float>(),
                 memory.uploadArray<int32_t>("windowEndRows", windowEndRows),
                 memory.uploadArray<FaultInterval>("faultIntervals", faultIntervals),
                 memory.uploadArray<AffinePerturbation>("perturbations", perturbations),
                 windowCount, windowRowCount, sensorCount},
                actual.getData<float>());
            failures.expectClose("rows", memory.downloadTensor(actual), expected,
                                 kStatisticsTolerance);
            memory.checkGuards(failures);
        }
    });
}

void OperationSuite::signaturesMatchReference_data() {
    QTest::addColumn<SignatureSpec>("spec");
    QTest::addColumn<int>("sensorCount");
    QTest::addColumn<int>("frameCount");
    for (const SignatureKind kind : {SignatureKind::InnerProduct, SignatureKind::Correlation}) {
        const auto addRow = [&](const SignatureSpec& spec, int sensorCount, int frameCount) {
            QTest::addRow("kind %d, %d scales to %d, %d sensors, %d frames", static_cast<int>(kind),
                          spec.scaleCount, spec.getMaxScaleLength(), sensorCount, frameCount)
                << spec << sensorCount << frameCount;
        };
        for (const int sensorCount : {1, 2, 7, 8, 17, 30, 33}) addRow({kind}, sensorCount, 37);
        addRow({kind, 1, {1}}, 5, 3);
        addRow({kind, 2, {3, 701}}, 19, 2);
        addRow({kind, kMaxScaleCount, {1, 2, 3, 5, 8, 13, 21, 67}}, 41, 3);
        addRow({kind}, 131, 2);
        addRow({kind, 2, {2, 9}}, 512, 1);
    }
}

void OperationSuite::signaturesMatchReference() {
    QFETCH(SignatureSpec, spec);
    QFETCH(int, sensorCount);
    QFETCH(int, frameCount);
    // Frame 0 starts at the first row of the series, and frame 1 ends at its last row.
    const int extraRowCount = 50;
    const reference::Values series =
        reference::generateNoise((spec.getMaxScaleLength() + extraRowCount) * sensorCount, 1, 2.0F);
    std::vector<int32_t> endRows(frameCount);
    for (int f = 0; f < frameCount; ++f)
        endRows[f] = spec.getMaxScaleLength() - 1 + f * extraRowCount % (extraRowCount + 1);
    const reference::FeatureMaps expected =
        reference::computeSignatures(spec, series, sensorCount, endRows);

    runOnEachBackend([&](Backend& backend, FailureCollector& failures) {
        GuardedMemory memory(backend);
        const Tensor actual = memory.allocatePoisoned("frames", frameCount, expected.shape);
        backend.computeSignatures(spec, memory.uploadTensor("series", series).getData<float>(),
                                  memory.uploadArray<int32_t>("frameEndRows", endRows), actual);
        failures.expectClose("frames", memory.downloadTensor(actual), expected.values,
                             kStatisticsTolerance);
        memory.checkGuards(failures);
    });
}

void OperationSuite::sensorErrorsMatchReference_data() {
    addMatrixShapeRows("isCounting");
}

void OperationSuite::sensorErrorsMatchReference() {
    QFETCH(int, windowCount);
    QFETCH(int, sensorCount);
    QFETCH(int, scaleCount);
    QFETCH(bool, isCounting);
    const FeatureMapShape shape{sensorCount, sensorCount, scaleCount};
    const reference::FeatureMaps observed = generateNoiseMaps(windowCount, shape, 1);
    const reference::FeatureMaps reconstructed = generateNoiseMaps(windowCount, shape, 2);
    reference::CellErrorParameters parameters{generateNoiseMaps(1, shape, 3).values,
                                              generateNoiseMaps(1, shape, 4).values,
                                              generateNoiseMaps(1, shape, 5).values,
                                              isCounting ? 0.7F : 0.0F,
                                              2,
                                              0.5};
    for (double& weight : parameters.inverseVariance) weight = std::ceil(std::abs(weight) * 2);
    for (double& weight : parameters.residualInverseVariance)
        weight = std::floor(std::abs(weight) * 8);
    const reference::Values expected =
        reference::computeSensorErrors(parameters, observed, reconstructed);

    runOnEachBackend([&](Backend& backend, FailureCollector& failures) {
        GuardedMemory memory(backend);
        const Tensor errors =
            memory.allocatePoisoned("errors", windowCount, {sensorCount, scaleCount, 2});
        backend.computeSensorErrors(
            {memory.uploadTensor("cellMean", parameters.cellMean).getData<float>(),
             memory.uploadTensor("inverseVariance", parameters.inverseVariance).getData<float>(),
             memory.uploadTensor("residualInverseVariance", parameters.residualInverseVariance)
                 .getData<float>(),
             {static_cast<float>(parameters.countThreshold), 2, 0.5F}},
            memory.uploadTensor("observed", observed),
            memory.uploadTensor("reconstructed", reconstructed), errors.getData<SensorError>());
        failures.expectClose("errors", memory.downloadTensor(errors), expected,
                             kStatisticsTolerance);
        memory.checkGuards(failures);
    });
}

void OperationSuite::lossGradientMatchesReference_data() {
    addMatrixShapeRows("hasSelu");
}

void OperationSuite::lossGradientMatchesReference() {
    QFETCH(int, windowCount);
    QFETCH(int, sensorCount);
    QFETCH(int, scaleCount);
    QFETCH(bool, hasSelu);
    const float scale = 0.375F;
    const FeatureMapShape shape{sensorCount, sensorCount, scaleCount};
    const reference::FeatureMaps target = generateNoiseMaps(windowCount, shape, 1);
    const reference::FeatureMaps output = generateNoiseMaps(windowCount, shape, 2);
    const reference::Values initialLosses = reference::generateNoise(windowCount * sensorCount, 3);
    reference::Values expectedLosses = initialLosses;
    reference::FeatureMaps gradient = output;
    for (size_t e = 0; e < gradient.values.size(); ++e) {
        const double difference = output.values[e] - target.values[e];
        gradient.values[e] = scale * difference;
        expectedLosses[e / scaleCount / sensorCount] += difference * difference;
    }
    if (hasSelu) reference::applySeluDerivative(gradient, output, scaleCount);

    runOnEachBackend([&](Backend& backend, FailureCollector& failures) {
        GuardedMemory memory(backend);
        const Tensor actual = memory.allocatePoisoned("gradient", windowCount, shape);
        const Tensor rowLosses = memory.uploadTensor("rowLosses", initialLosses);
        backend.computeLossGradient(memory.uploadTensor("target", target),
                                    memory.uploadTensor("output", output), hasSelu, scale, actual,
                                    rowLosses.getData<float>());
        failures.expectClose("gradient", memory.downloadTensor(actual), gradient.values,
                             kStatisticsTolerance);
        failures.expectClose("rowLosses", memory.downloadTensor(rowLosses), expectedLosses,
                             kStatisticsTolerance);
        memory.checkGuards(failures);
    });
}

void OperationSuite::adamStepMatchesReference() {
    runOnEachBackend([&](Backend& backend, FailureCollector& failures) {
        for (const int parameterCount : {1, 7, 4096, 70001}) {
            const float learningRate = 0.1F;
            reference::Adam expected{reference::generateNoise(parameterCount, 1)};
            GuardedMemory memory(backend);
            const Tensor weights = memory.uploadTensor("weights", expected.weights);
            const Tensor firstMoments = memory.uploadTensor("firstMoments", expected.firstMoments);
            const Tensor secondMoments =
                memory.uploadTensor("secondMoments", expected.secondMoments);
            for (int t = 1; t <= 3; ++t) {
                expected.applyStep(reference::generateNoise(parameterCount, 1 + t), learningRate);
                const AdamStep step{0.25F,
                                    static_cast<float>(learningRate / (1 - std::pow(0.9, t))),
                                    static_cast<float>(1 / (1 - std::pow(0.999, t)))};
                const Tensor gradients = memory.uploadTensor(
                    "gradients", reference::generateNoise(parameterCount, 1 + t, 4));
                backend.applyAdamStep(memory.uploadArray<AdamStep>("step", {&step, 1}),
                                      gradients.getData<float>(), weights.getData<float>(),
                                      firstMoments.getData<float>(), secondMoments.getData<float>(),
                                      parameterCount);
            }
            failures.expectClose("weights", memory.downloadTensor(weights), expected.weights,
                                 kFloat32Tolerance);
            failures.expectClose("firstMoments", memory.downloadTensor(firstMoments),
                                 expected.firstMoments, kFloat32Tolerance);
            failures.expectClose("secondMoments", memory.downloadTensor(secondMoments),
                                 expected.secondMoments, kFloat32Tolerance);
            memory.checkGuards(failures);
        }
    });
}

}  // namespace mscred::testing
