#include <QTest>
#include <numeric>

#include "tests/compute/guarded_memory.h"
#include "tests/compute/operation_suite.h"

namespace mscred::testing {

void OperationSuite::copiesAndZeroesMemory() {
    runOnEachBackend([](Backend& backend, FailureCollector& failures) {
        failures.expectTrue(backend.getAvailableBytes() > 0, "getAvailableBytes() is 0");
        for (const size_t byteCount : {1, 4, 12, 4099, 65536, 3 << 20}) {
            const std::string sizeLabel = std::to_string(byteCount) + " bytes: ";
            GuardedMemory memory(backend);
            void* deviceMemory = memory.allocatePoisoned("deviceMemory", byteCount);
            const Buffer source = backend.allocateBuffer(byteCount, MemorySpace::Staging);
            const Buffer destination = backend.allocateBuffer(byteCount, MemorySpace::Staging);
            failures.expectTrue(reinterpret_cast<uintptr_t>(source.get()) % kBufferAlignment == 0,
                                sizeLabel + "the buffer is not aligned to kBufferAlignment");
            const std::span expected(static_cast<uint8_t*>(source.get()), byteCount);
            std::iota(expected.begin(), expected.end(), uint8_t{1});

            backend.copyMemory(deviceMemory, source.get(), byteCount);
            backend.copyMemory(destination.get(), deviceMemory, byteCount);
            backend.zeroMemory(deviceMemory, byteCount);
            std::vector<uint8_t> zeros(byteCount, 1);
            backend.copyToHost(zeros.data(), deviceMemory, byteCount);
            failures.expectTrue(std::equal(expected.begin(), expected.end(),
                                           static_cast<uint8_t*>(destination.get())),
                                sizeLabel + "the destination differs from the source");
            failures.expectTrue(zeros == std::vector<uint8_t>(byteCount),
                                sizeLabel + "zeroMemory() left non-zero bytes");
            memory.checkGuards(failures);
        }
    });
}

void OperationSuite::roundTripsLargeUpload() {
    std::vector<uint32_t> expected(9'000'001);
    std::iota(expected.begin(), expected.end(), 1);
    runOnEachBackend([&](Backend& backend, FailureCollector& failures) {
        GuardedMemory memory(backend);
        std::vector<uint32_t> actual(expected.size());
        backend.copyToHost(actual.data(), memory.uploadArray<uint32_t>("deviceMemory", expected),
                           expected.size() * sizeof(uint32_t));
        failures.expectTrue(actual == expected,
                            "the downloaded values differ from the uploaded ones");
        memory.checkGuards(failures);
    });
}

void OperationSuite::replaysAndTimesCommandGraph() {
    runOnEachBackend([](Backend& backend, FailureCollector& failures) {
        GuardedMemory memory(backend);
        const FeatureMapShape scalarShape{1, 1, 1};
        const Tensor zero = memory.uploadTensor("zero", reference::Values{0});
        const Tensor input = memory.allocatePoisoned("input", 1, scalarShape);
        const Tensor tripled = memory.allocatePoisoned("tripled", 1, scalarShape);
        const Tensor result = memory.allocatePoisoned("result", 1, scalarShape);
        const Tensor losses = memory.uploadTensor("losses", reference::Values{0});
        const Buffer staging = backend.allocateBuffer(2 * sizeof(float), MemorySpace::Staging);
        auto* stagingValues = static_cast<float*>(staging.get());

        // Each operation depends on the result of the previous one, which ran on another queue.
        const auto graph = backend.recordGraph([&] {
            backend.beginStage(Stage::Transfers);
            backend.copyMemory(input.data, &stagingValues[0], sizeof(float));
            backend.selectQueue(kQueueCount - 1);
            backend.waitForQueue(0);
            backend.beginStage(Stage::Encoder);
            backend.computeLossGradient(zero, input, false, 3, tripled, losses.getData<float>());
            backend.selectQueue(0);
            backend.waitForQueue(kQueueCount - 1);
            backend.beginStage(Stage::Decoder);
            backend.computeLossGradient(zero, tripled, false, 2, result, losses.getData<float>());
            backend.beginStage(Stage::Transfers);
            backend.copyMemory(&stagingValues[1], result.data, sizeof(float));
        });
        graph->waitForCompletion();
        backend.collectStageTimes();

        const Stopwatch stopwatch;
        double expectedLoss = 0;
        for (int launchNumber = 1; launchNumber <= 40; ++launchNumber) {
            stagingValues[0] = launchNumber;
            graph->launchAsync();
            graph->waitForCompletion();
            expectedLoss += 10.0 * launchNumber * launchNumber;
            failures.expectTrue(stagingValues[1] == 6.0F * launchNumber,
                                "incorrect result at launch " + std::to_string(launchNumber));
        }
        const StageTimes times = backend.collectStageTimes();
        failures.expectTrue(times[Stage::Encoder] > 0 && times[Stage::Decoder] > 0,
                            "the Encoder or Decoder time is 0");
        failures.expectTrue(times[Stage::Backward] == 0, "the Backward time is not 0");
        failures.expectTrue(times.getTotalSeconds() <= stopwatch.getElapsedSeconds(),
                            "the sum of the stage times exceeds the elapsed time");
        failures.expectTrue(backend.collectStageTimes().getTotalSeconds() == 0,
                            "collectStageTimes() did not reset the times");
        failures.expectTrue(memory.downloadTensor(losses)[0] == expectedLoss,
                            "the operations did not run exactly once per launch");
    });
}

}  // namespace mscred::testing
