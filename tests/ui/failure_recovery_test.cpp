#include <QDir>
#include <QStandardPaths>

#include "tests/support/scoped_resource_limit.h"
#include "tests/support/suites.h"
#include "tests/ui/gui_driver.h"

namespace mscred::ui {

using testing::ScopedResourceLimit;

/// Verifies that each failure shows an error message and preserves the unsaved project state.
class FailureRecovery : public QObject {
    Q_OBJECT

    /// Closes the message box. Returns whether its text contains `cause`, and the scores and the
    /// modified flag are unchanged.
    bool verifyErrorAndPreservedState(const char* button, const char* cause) {
        const QString message = driver_->clickMessageBoxButton(button);
        driver_->waitUntilIdle();
        if (!message.contains(cause)) qWarning() << "Unexpected message:" << message;
        return message.contains(cause) && driver_->document.getScores() == scores_ &&
               driver_->document.isModified();
    }

    static QDir getCheckpointDirectory() {
        return QStandardPaths::writableLocation(QStandardPaths::AppDataLocation) + "/checkpoints";
    }

    std::unique_ptr<GuiDriver> driver_;
    std::shared_ptr<const Scores> scores_;

private slots:
    void initTestCase() {
        driver_ = std::make_unique<GuiDriver>();
        driver_->openData(writeGeneratedCsv(driver_->getTemporaryPath("plant.csv"), 4, 1000));
        driver_->context.computeController.setBackend("cpu");
        driver_->typeText("epochs", "1");
        driver_->trainAndWait();
        scores_ = driver_->document.getScores();
    }
    void cleanupTestCase() { driver_.reset(); }

    void reportsCorruptHdf5File() {
        QByteArray bytes = readFileBytes(MSCRED_SOURCE_DIR "/tests/io/fixtures/layouts.h5");
        bytes[bytes.indexOf("GCOL") + 27] = 0x40;
        driver_->context.storage.openData(
            {toPath(writeFileBytes(driver_->getTemporaryPath("bad.h5"), bytes))},
            {.dataset = "/matrix/values"});
        QVERIFY(verifyErrorAndPreservedState("Cancel", "damaged"));
    }

    void reportsFullDisk_data() {
        QTest::addColumn<QString>("action");
        for (const char* action :
             {"saveAs", "saveModel", "exportHtml", "exportPdf", "exportScores"})
            QTest::newRow(action) << action;
    }

    void reportsFullDisk() {
        QFETCH(QString, action);
        const QString file = writeFileBytes(driver_->getTemporaryPath("earlier.file"), "earlier");
        driver_->triggerAction(qPrintable(action));
        {
            const ScopedResourceLimit fileSizeLimit = ScopedResourceLimit::limitFileSize(4096);
            driver_->selectFileInDialog(file);
            driver_->waitForDialog<QMessageBox>();
        }
        QVERIFY(verifyErrorAndPreservedState("OK", "Cannot write"));
        QCOMPARE(readFileBytes(file), "earlier");
    }

    void rejectsOverwritingInputData_data() { reportsFullDisk_data(); }

    void rejectsOverwritingInputData() {
        QFETCH(QString, action);
        const QByteArray originalContents = readFileBytes(driver_->getTemporaryPath("plant.csv"));
        driver_->triggerAction(qPrintable(action));
        driver_->selectFileInDialog(driver_->getTemporaryPath("plant.csv"));
        QVERIFY(verifyErrorAndPreservedState("OK", "overwrite an input"));
        QCOMPARE(readFileBytes(driver_->getTemporaryPath("plant.csv")), originalContents);
    }

    void reportsOutOfMemory() {
        SKIP_IF_SANITISED();
        const std::string largeFilePath = driver_->getTemporaryPath("huge.npy").toStdString();
        testing::writeSparseNpyFile(largeFilePath, 20'000'000, 8);
        driver_->typeText("width", "128");
        driver_->typeText("batch", "2048");
        {
            const ScopedResourceLimit memoryLimit = ScopedResourceLimit::limitDataSegment(
                ScopedResourceLimit::getDataSegmentBytes() + (150 << 20));
            driver_->context.storage.openData({largeFilePath}, {});
            QVERIFY(verifyErrorAndPreservedState("Cancel", "memory"));
            driver_->startTraining();
            QVERIFY(verifyErrorAndPreservedState("OK", "memory"));
        }
        QVERIFY(driver_->saveThroughAction("saveAs", "saved.mscred").startsWith("MSCRED-PROJECT"));
    }

    void resumedTrainingProducesIdenticalModel() {
        const auto startTraining = [&](GuiDriver& driver) {
            driver.openData(driver_->getTemporaryPath("plant.csv"));
            driver.context.computeController.setBackend("cpu");
            driver.typeText("batch", "2");
            driver.typeText("epochs", "12");
            driver.startTraining();
        };
        GuiDriver uninterrupted;
        startTraining(uninterrupted);
        uninterrupted.waitUntilIdle();
        waitUntil([&] { return uninterrupted.context.autosave.isUpToDate(); }, "the autosave");
        getCheckpointDirectory().removeRecursively();
        // Under CPU load, training can finish before the main window closes, so this retries.
        for (int attempt = 0; attempt < 10 && getCheckpointDirectory().isEmpty(); ++attempt) {
            GuiDriver interrupted;
            startTraining(interrupted);
            waitUntil(
                [&] {
                    return !interrupted.context.computeController.getTrainingProgress()
                                .epochLosses.empty();
                },
                "an epoch");
        }

        GuiDriver resumed;
        startTraining(resumed);
        resumed.waitUntilIdle();
        const ProjectState& state = resumed.document.getState();
        QVERIFY(state.trainingNotices.at(0).message.starts_with("Training resumed"));
        QCOMPARE(state.model->computeIdentity(),
                 uninterrupted.document.getState().model->computeIdentity());
        waitUntil([&] { return resumed.context.autosave.isUpToDate(); }, "the autosave");
        QVERIFY(getCheckpointDirectory().isEmpty());
    }
};

MSCRED_REGISTER_SUITE(FailureRecovery)

}  // namespace mscred::ui

#include "failure_recovery_test.moc"
