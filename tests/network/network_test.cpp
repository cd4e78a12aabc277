#include "tests/reference/network.h"

#include <cmath>
#include <numeric>

#include "core/network/network_optimiser.h"
#include "core/network/scorer.h"
#include "tests/compute/backend_suite.h"
#include "tests/network/network_fixture.h"
#include "tests/reference/statistics.h"
#include "tests/support/suites.h"

namespace mscred::testing {
namespace {

using reference::Values;
using reference::ValueSpan;

reference::NetworkPass runReferencePass(const NetworkFixture& fixture, Values parameters) {
    return {fixture.shape, std::move(parameters), convertToDouble(fixture.series),
            fixture.batches[0]};
}

ValueSpan getBlockValues(const Values& values, const ParameterBlock& block) {
    return ValueSpan(values).subspan(block.offset, block.elementCount);
}

/// Scores and reconstructs windows, and stores the results by request index.
struct ScoringRun {
    ScoringRun(Backend& backend, const NetworkFixture& fixture, int batchSize,
               std::span<const int32_t> windowEndRows)
        : errors(windowEndRows.size()),
          observed(windowEndRows.size()),
          reconstructed(windowEndRows.size()) {
        const DeviceSeries series(backend, fixture.series, fixture.shape.network.sensorCount);
        Scorer scorer(backend, fixture.shape, series, batchSize);
        scorer.setParameters(fixture.parameters);
        scorer.scoreWindows(
            windowEndRows, [&](std::span<const ScoredWindow> scoredWindows, int /*term*/) {
                for (const auto& [index, sensorErrors] : scoredWindows)
                    for (const auto [rowSum, diagonal] : sensorErrors)
                        errors[index].insert(errors[index].end(), {rowSum, diagonal});
            });
        scorer.reconstructWindows(windowEndRows, [&](size_t index, auto frame, auto output) {
            observed[index] = convertToDouble(frame);
            reconstructed[index] = convertToDouble(output);
        });
    }

    std::vector<Values> errors, observed, reconstructed;
};

Values concatenateValues(const std::vector<Values>& parts) {
    Values concatenated;
    for (const Values& part : parts)
        concatenated.insert(concatenated.end(), part.begin(), part.end());
    return concatenated;
}

struct TrainingRun {
    /// Trains on the fixture's batches from initialState.iterationCount until the total reaches
    /// `iterationCount`.
    TrainingRun(Backend& backend, const NetworkFixture& fixture, const OptimiserState& initialState,
                size_t iterationCount) {
        const DeviceSeries series(backend, fixture.series, fixture.shape.network.sensorCount);
        const int batchSize = static_cast<int>(fixture.batches[0].size());
        NetworkOptimiser optimiser(backend, fixture.shape, series, batchSize, initialState);
        for (size_t iteration = initialState.iterationCount; iteration < iterationCount;
             ++iteration) {
            optimiser.runIteration(fixture.batches[iteration], fixture.learningRate);
            losses.push_back(optimiser.collectMeanLoss());
        }
        gradients = convertToDouble(optimiser.downloadGradients());
        state = optimiser.downloadState();
    }

    Values losses, gradients;
    OptimiserState state;
};

}  // namespace

/// Validates the float64 reference against PyTorch, because the backend tests depend on it.
class ReferenceNetworkTest : public QObject {
    Q_OBJECT

private slots:
    void matchesPyTorch_data() { NetworkFixture::addDataRows(); }
    void matchesPyTorch() {
        QFETCH(QString, name);
        const NetworkFixture fixture(name);
        const reference::NetworkPass pass =
            runReferencePass(fixture, convertToDouble(fixture.parameters));
        QCOMPARE_LT(fixture.computeError("output", pass.getOutput().values), 1e-6);
        const Values gradients = pass.computeGradients();
        for (const ParameterBlock& block : listParameterBlocks(fixture.shape.network))
            QVERIFY2(fixture.computeError(block.name, getBlockValues(gradients, block)) < 1e-6,
                     block.name.c_str());
    }
};

class BackendNetworkTest : public BackendSuite {
    Q_OBJECT

public:
    BackendNetworkTest() : BackendSuite(listBackendsUnderTest()) {}

private slots:
    void outputsAndGradientsMatchPyTorch_data() { NetworkFixture::addDataRows(); }
    void outputsAndGradientsMatchPyTorch() {
        QFETCH(QString, name);
        const NetworkFixture fixture(name);
        const reference::NetworkPass pass =
            runReferencePass(fixture, convertToDouble(fixture.parameters));
        const Values referenceGradients = pass.computeGradients();
        const size_t cellCount = pass.getTarget().getElementsPerImage();
        const Values referenceErrors = reference::computeSensorErrors(
            {Values(cellCount), Values(cellCount, 1), Values(cellCount)}, pass.getTarget(),
            pass.getOutput());

        runOnEachBackend([&](Backend& backend, FailureCollector& failures) {
            const bool isHalf = isHalfPrecision(backend);
            const auto compareArray = [&](const std::string& arrayName, ValueSpan actual,
                                          ValueSpan expected) {
                failures.expectWithin(
                    arrayName + " against float64", computeRelativeError(actual, expected),
                    isHalf ? fixture.getBfloat16Error(arrayName) : kFloat32Tolerance);
                if (!isHalf)
                    failures.expectWithin(arrayName, fixture.computeError(arrayName, actual),
                                          kFloat32Tolerance);
            };
            const ScoringRun scoringRun(backend, fixture, 2, fixture.batches[0]);
            failures.expectClose("observed", concatenateValues(scoringRun.observed),
                                 pass.getTarget().values, kFloat32Tolerance);
            compareArray("output", concatenateValues(scoringRun.reconstructed),
                         pass.getOutput().values);
            failures.expectClose("errors", concatenateValues(scoringRun.errors), referenceErrors,
                                 isHalf ? fixture.getBfloat16Error("output") : kFloat32Tolerance);

            const TrainingRun trainingRun(backend, fixture, {fixture.parameters}, 1);
            for (const ParameterBlock& block : listParameterBlocks(fixture.shape.network))
                compareArray(block.name, getBlockValues(trainingRun.gradients, block),
                             getBlockValues(referenceGradients, block));
        });
    }

    void lossCurveMatchesPyTorch_data() { NetworkFixture::addDataRows(); }
    void lossCurveMatchesPyTorch() {
        QFETCH(QString, name);
        const NetworkFixture fixture(name);
        runOnEachBackend([&](Backend& backend, FailureCollector& failures) {
            const TrainingRun trainingRun(backend, fixture, {fixture.parameters},
                                          fixture.batches.size());
            failures.expectWithin(
                "losses", fixture.computeError("losses", trainingRun.losses),
                isHalfPrecision(backend) ? fixture.getBfloat16Error("losses") : kFloat32Tolerance);
        });
    }

    void gradientsMatchFiniteDifferences() {
        NetworkFixture fixture("width_8");
        fixture.batches[0].resize(1);
        const Values initialParameterValues = convertToDouble(fixture.parameters);
        const Values referenceGradients =
            runReferencePass(fixture, initialParameterValues).computeGradients();
        const std::vector<ParameterBlock> blocks = listParameterBlocks(fixture.shape.network);

        // The directional derivative of each block uses a noise direction with the signs of the
        // reference gradient, so that its terms do not cancel.
        Values direction = reference::generateNoise(initialParameterValues.size(), 99);
        for (size_t i = 0; i < initialParameterValues.size(); ++i)
            direction[i] = std::copysign(direction[i], referenceGradients[i]);
        const auto computePerturbedLoss = [&](const ParameterBlock& block, double stepSize) {
            Values perturbedParameters = initialParameterValues;
            for (int64_t i = block.offset; i < block.offset + block.elementCount; ++i)
                perturbedParameters[i] += stepSize * direction[i];
            return runReferencePass(fixture, std::move(perturbedParameters)).computeLoss();
        };
        const double stepSize = 1e-7;
        Values numericalDerivatives;
        for (const ParameterBlock& block : blocks)
            numericalDerivatives.push_back(
                (computePerturbedLoss(block, stepSize) - computePerturbedLoss(block, -stepSize)) /
                (2 * stepSize));

        runOnEachBackend([&](Backend& backend, FailureCollector& failures) {
            const Values gradients =
                TrainingRun(backend, fixture, {fixture.parameters}, 1).gradients;
            for (size_t b = 0; b < blocks.size(); ++b) {
                const double analyticalDerivative = reference::computeDotProduct(
                    getBlockValues(gradients, blocks[b]), getBlockValues(direction, blocks[b]));
                failures.expectWithin(
                    blocks[b].name, std::abs(analyticalDerivative / numericalDerivatives[b] - 1),
                    isHalfPrecision(backend) ? fixture.getBfloat16Error(blocks[b].name)
                                             : kFloat32Tolerance);
            }
        });
    }

    void trainingIsBitReproducibleAndResumable() {
        const NetworkFixture fixture("width_8");
        const OptimiserState initialState{generateInitialParameters(fixture.shape.network, 7)};
        QVERIFY(initialState.parameters == generateInitialParameters(fixture.shape.network, 7));
        QVERIFY(initialState.parameters != generateInitialParameters(fixture.shape.network, 8));
        runOnEachBackend([&](Backend& backend, FailureCollector& failures) {
            const TrainingRun firstRun(backend, fixture, initialState, 6);
            const TrainingRun secondRun(backend, fixture, initialState, 6);
            const TrainingRun resumedRun(backend, fixture,
                                         TrainingRun(backend, fixture, initialState, 2).state, 6);
            failures.expectTrue(firstRun.state.parameters != initialState.parameters,
                                "training did not change the parameters");
            failures.expectTrue(secondRun.losses == firstRun.losses,
                                "the losses differ between runs");
            failures.expectTrue(secondRun.state.parameters == firstRun.state.parameters,
                                "the weights differ between runs");
            failures.expectTrue(resumedRun.state.parameters == firstRun.state.parameters,
                                "the weights differ after resuming");
        });
    }

    /// An identity perturbation (gain 1) must give the loss of the unperturbed windows. A gain of 0
    /// must change the input and leave the target unchanged.
    void faultsPerturbInputButNotTarget() {
        const NetworkFixture fixture("width_8");
        const std::vector<int32_t>& windowEndRows = fixture.batches[0];
        const int sensorCount = fixture.shape.network.sensorCount;
        runOnEachBackend([&](Backend& backend, FailureCollector& failures) {
            const DeviceSeries series(backend, fixture.series, sensorCount);
            const auto computeLossWithGain = [&](float gain) {
                NetworkOptimiser optimiser(backend, fixture.shape, series, windowEndRows.size(),
                                           {fixture.parameters},
                                           NetworkOptimiser::InputMode::FaultInjected);
                optimiser.runIteration(
                    windowEndRows, fixture.learningRate,
                    {std::vector(windowEndRows.size(),
                                 FaultInterval{0, fixture.shape.getWindowRowCount()}),
                     std::vector(windowEndRows.size() * sensorCount, AffinePerturbation{gain})});
                return optimiser.collectMeanLoss();
            };
            const double unperturbedLoss =
                TrainingRun(backend, fixture, {fixture.parameters}, 1).losses[0];
            failures.expectTrue(computeLossWithGain(1) == unperturbedLoss,
                                "gain 1 changed the loss");
            failures.expectTrue(computeLossWithGain(0) != unperturbedLoss,
                                "gain 0 did not change the loss");
            failures.expectTrue(computeLossWithGain(0) > unperturbedLoss / 2,
                                "gain 0 also zeroed the target");
        });
    }

    void sharedWorkspacePreservesScoresAndWeights() {
        const NetworkFixture fixture("width_8");
        const std::vector<int32_t>& windowEndRows = fixture.batches[0];
        runOnEachBackend([&](Backend& backend, FailureCollector& failures) {
            const DeviceSeries series(backend, fixture.series, fixture.shape.network.sensorCount);
            NetworkOptimiser optimiser(backend, fixture.shape, series, windowEndRows.size(),
                                       {fixture.parameters});
            Scorer scorer(backend, fixture.shape, series, 1, optimiser.getSharedWorkspace());
            const std::vector<Values> expectedOutputs =
                ScoringRun(backend, fixture, 1, windowEndRows).reconstructed;
            for (int iteration = 0; iteration < 3; ++iteration) {
                optimiser.runIteration(fixture.batches[iteration], fixture.learningRate);
                scorer.setParameters(fixture.parameters);
                scorer.reconstructWindows(windowEndRows, [&](size_t index, auto, auto output) {
                    failures.expectTrue(convertToDouble(output) == expectedOutputs[index],
                                        "the output differs with a shared workspace");
                });
            }
            failures.expectTrue(
                optimiser.downloadParameters() ==
                    TrainingRun(backend, fixture, {fixture.parameters}, 3).state.parameters,
                "the weights differ with a shared workspace");
        });
    }

    /// At a batch size of 4000 the errors are downloaded during the next batch, and at 500 they are
    /// downloaded immediately.
    void overlappedDownloadMatchesDirectDownload() {
        const ModelShape shape{.network = {.sensorCount = 3, .sequenceLength = 2, .width = 2}};
        std::vector<int32_t> windowEndRows(13'000);
        std::iota(windowEndRows.begin(), windowEndRows.end(), shape.getWindowRowCount() - 1);
        const Values noise = reference::generateNoise((windowEndRows.back() + 1) * 3, 1);
        runOnEachBackend([&](Backend& backend, FailureCollector& failures) {
            const DeviceSeries series(backend, std::vector<float>(noise.begin(), noise.end()), 3);
            const auto computeErrors = [&](int batchSize) {
                Scorer scorer(backend, shape, series, batchSize);
                scorer.setParameters(generateInitialParameters(shape.network, 0));
                Values errors(windowEndRows.size());
                scorer.scoreWindows(windowEndRows,
                                    [&](std::span<const ScoredWindow> scoredWindows, int /*term*/) {
                                        for (const auto& [index, sensorErrors] : scoredWindows)
                                            errors[index] += sensorErrors[4].rowSum;
                                    });
                return errors;
            };
            failures.expectClose("errors", computeErrors(4000), computeErrors(500),
                                 kFloat32Tolerance);
        });
    }

    void scoresAreIndependentOfRequestedWindows_data() { NetworkFixture::addDataRows(); }
    void scoresAreIndependentOfRequestedWindows() {
        QFETCH(QString, name);
        const NetworkFixture fixture(name);
        std::vector<int32_t> allEndRows(45);
        std::iota(allEndRows.begin(), allEndRows.end(), fixture.shape.getWindowRowCount() - 1);
        const std::vector<size_t> subsetIndices{0, 3, 13, 14, 23, 44};
        std::vector<int32_t> subsetEndRows;
        subsetEndRows.reserve(subsetIndices.size());
        for (const size_t index : subsetIndices) subsetEndRows.push_back(allEndRows[index]);

        runOnEachBackend([&](Backend& backend, FailureCollector& failures) {
            const ScoringRun fullRun(backend, fixture, 19, allEndRows);
            for (const int batchSize : {1, 4, 19}) {
                const ScoringRun subsetRun(backend, fixture, batchSize, subsetEndRows);
                for (size_t i = 0; i < subsetIndices.size(); ++i) {
                    // The batch size may change the summation order, but the other requested
                    // windows must not.
                    const double roundingTolerance =
                        isHalfPrecision(backend) ? kBfloat16Tolerance / 8 : 1e-5;
                    failures.expectWithin(
                        "batch " + std::to_string(batchSize),
                        computeRelativeError(subsetRun.errors[i], fullRun.errors[subsetIndices[i]]),
                        batchSize == 19 ? 0 : roundingTolerance);
                }
            }
        });
    }
};

MSCRED_REGISTER_SUITE(ReferenceNetworkTest)
MSCRED_REGISTER_SUITE(BackendNetworkTest)

}  // namespace mscred::testing

#include "network_test.moc"
