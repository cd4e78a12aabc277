#include <malloc.h>

#include <random>

#include "tests/support/suites.h"
#include "tests/ui/gui_driver.h"

namespace mscred::ui {

/// Opens data, trains, stops, switches backend and closes in random order with random delays.
class RandomisedStressTest : public QObject {
    Q_OBJECT

    static size_t getHeapByteCount() {
        const struct mallinfo2 heap = mallinfo2();
        return heap.uordblks + heap.hblkhd;
    }

    static void discardChangesIfPrompted(GuiDriver& driver) {
        if (QApplication::activeModalWidget() == nullptr) return;
        const QString question = driver.clickMessageBoxButton("Discard");
        QVERIFY2(question.contains("saved") || question.contains("still running"),
                 qPrintable(question));
    }

    void runIteration(GuiDriver& driver, const QStringList& files) {
        const auto sampleBoolean = [&] { return generator_() % 2 == 0; };
        const auto waitRandomDelay = [&] { QTest::qWait(static_cast<int>(generator_() % 12)); };
        driver.mainWindow.openCommandLineFiles({files[generator_() % files.size()]}, {});
        discardChangesIfPrompted(driver);
        waitUntil([&] { return !driver.context.storage.getReadRunner().isBusy(); }, "the data");
        if (QApplication::activeModalWidget() != nullptr)
            driver.clickMessageBoxButton(sampleBoolean() ? "Apply the model"
                                                         : "Open without a model");
        if (sampleBoolean()) driver.findAction("stop").trigger();
        driver.typeText("batch", "2");
        driver.typeText("epochs", sampleBoolean() ? "1" : "5000");
        driver.startTraining();
        waitRandomDelay();
        if (sampleBoolean())
            driver.selectComboBoxItem("backend", static_cast<int>(generator_() % 6));
        if (sampleBoolean()) driver.findAction("stop").trigger();
        if (sampleBoolean()) waitRandomDelay();
        if (sampleBoolean()) driver.findAction("nextEvent").trigger();
    }

    std::minstd_rand generator_{2024};

private slots:
    void runsWithoutCrashDeadlockOrLeak() {
        constexpr int kIterationCount = 200;
        constexpr int kMeanIterationsPerMainWindow = 8;
        const QTemporaryDir temporaryDirectory;
        const QStringList files{writeGeneratedCsv(temporaryDirectory.filePath("a.csv"), 3, 700, 1),
                                writeGeneratedCsv(temporaryDirectory.filePath("b.csv"), 3, 600, 2),
                                writeGeneratedCsv(temporaryDirectory.filePath("c.csv"), 8, 800, 3)};
        size_t baselineHeapBytes = 0;
        for (int iteration = 0; iteration < kIterationCount && !QTest::currentTestFailed();) {
            if (baselineHeapBytes == 0 && iteration >= kIterationCount / 4)
                baselineHeapBytes = getHeapByteCount();
            GuiDriver driver;
            do {
                runIteration(driver, files);
            } while (++iteration < kIterationCount &&
                     generator_() % kMeanIterationsPerMainWindow != 0);
            driver.mainWindow.close();
            discardChangesIfPrompted(driver);
            QVERIFY(!driver.mainWindow.isVisible());
        }
        const auto heapGrowthBytes = static_cast<int64_t>(getHeapByteCount() - baselineHeapBytes);
        qInfo() << "The heap grew by" << heapGrowthBytes << "bytes";
        QVERIFY(heapGrowthBytes < 4'000'000);
    }
};

MSCRED_REGISTER_SUITE(RandomisedStressTest)

}  // namespace mscred::ui

#include "randomised_stress_test.moc"
