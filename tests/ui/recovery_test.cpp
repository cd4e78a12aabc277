#include "tests/ui/recovery_test.h"

#include <QDir>
#include <QLineEdit>
#include <QProcess>
#include <QScopeGuard>
#include <QStandardPaths>
#include <iostream>

#include "tests/support/suites.h"
#include "tests/ui/gui_driver.h"

namespace mscred::ui {
namespace {

constexpr char kRecoveredNote[] = "Bearing replaced";

void waitForAutosave(GuiDriver& driver) {
    waitUntil([&] { return driver.context.autosave.isUpToDate(); }, "the autosave");
}

QDir getTestAutosaveDirectory() {
    return QStandardPaths::writableLocation(QStandardPaths::AppDataLocation) + "/autosave";
}

qsizetype countAutosaveFiles() {
    return getTestAutosaveDirectory().entryList({"*.mscred"}).size();
}

}  // namespace

int annotateUntilKilled(const QString& dataPath) {
    GuiDriver driver;
    driver.openData(dataPath);
    driver.typeText("epochs", "1");
    driver.trainAndWait();
    driver.selectEvent(0);
    driver.clickWidget("real");
    driver.typeText("note", kRecoveredNote);
    waitForAutosave(driver);
    std::cout << driver.document.getState().model->computeIdentity() << '\n' << std::flush;
    return QApplication::exec();
}

class Recovery : public QObject {
    Q_OBJECT

private slots:
    void recoversModelAndAnnotationsAfterSigkill() {
        GuiDriver driver;
        QProcess child;
        QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
        environment.insert("TMPDIR", driver.getTemporaryPath({}));  // The child cannot clean up.
        child.setProcessEnvironment(environment);
        child.start(QApplication::applicationFilePath(),
                    {kAnnotateUntilKilledOption,
                     writeGeneratedCsv(driver.getTemporaryPath("plant.csv"), 4, 2000)});
        QVERIFY2(child.waitForReadyRead(120'000), child.readAllStandardError());
        const std::string expectedIdentity = child.readLine().trimmed().toStdString();

        // The autosave of a running application is not offered to another.
        QCOMPARE(countAutosaveFiles(), 1);
        driver.mainWindow.openCommandLineFiles({}, {});
        QVERIFY(QApplication::activeModalWidget() == nullptr);

        child.kill();
        QVERIFY(child.waitForFinished());
        QCOMPARE(child.exitStatus(), QProcess::CrashExit);
        {
            GuiDriver undecided;
            undecided.mainWindow.openCommandLineFiles({}, {});
            undecided.waitForDialog<QMessageBox>();
            QVERIFY(driver.context.autosave.claimOrphanedFile() == nullptr);
            undecided.clickMessageBoxButton("Cancel");
        }

        driver.triggerAction("recover");
        driver.clickMessageBoxButton("Recover");
        driver.waitUntilIdle();
        QCOMPARE(driver.document.getState().model->computeIdentity(), expectedIdentity);
        QVERIFY(driver.document.hasUnsavedModel() &&
                driver.context.storage.getProjectPath().empty());
        driver.selectEvent(0);
        QVERIFY(driver.findWidget<QAbstractButton>("real").isChecked());
        QCOMPARE(driver.findWidget<QLineEdit>("note").text(), kRecoveredNote);

        waitForAutosave(driver);
        QCOMPARE(countAutosaveFiles(), 1);
        driver.saveThroughAction("save", "recovered.mscred");
        waitForAutosave(driver);
        QCOMPARE(countAutosaveFiles(), 0);
    }

    void keepsOneAutosavePerMainWindowUntilNormalExit() {
        GuiDriver first;
        first.openData(writeGeneratedCsv(first.getTemporaryPath("plant.csv"), 3, 600));
        first.typeText("seed", "1");
        waitForAutosave(first);
        {
            GuiDriver second;
            second.mainWindow.openCommandLineFiles({first.getTemporaryPath("plant.csv")}, {});
            second.waitUntilIdle();
            QVERIFY(QApplication::activeModalWidget() == nullptr);
            second.typeText("seed", "2");
            waitForAutosave(second);
            QCOMPARE(countAutosaveFiles(), 2);
            second.mainWindow.close();
            second.clickMessageBoxButton("Discard");
        }
        const QFileInfoList files = getTestAutosaveDirectory().entryInfoList({"*.mscred"});
        QCOMPARE(files.size(), 1);
        QCOMPARE(loadProject(toPath(files.front().filePath())).state.settings.seed, 1U);
    }

    void retainsCheckpointUntilModelIsOnDisk() {
        // A regular file in place of the directory makes every autosave fail.
        const QString autosavePath = getTestAutosaveDirectory().path();
        getTestAutosaveDirectory().removeRecursively();
        QDir().mkpath(QFileInfo(autosavePath).path());
        writeFileBytes(autosavePath, {});
        const auto restore = qScopeGuard([&] { QFile::remove(autosavePath); });

        GuiDriver driver;
        driver.openData(writeGeneratedCsv(driver.getTemporaryPath("plant.csv"), 4, 1000));
        driver.typeText("epochs", "1");
        // Training this short writes no checkpoint of its own.
        const Dataset& dataset = *driver.document.getDataset();
        const TrainingSettings settings =
            resolveTrainingSettings(driver.document.getState(), dataset.series);
        const QString checkpoint =
            writeFileBytes(formatPath(reserveTrainingCheckpoint(dataset, settings)), "state");
        driver.trainAndWait();
        waitForAutosave(driver);
        QVERIFY(QFile::exists(checkpoint));
        driver.saveThroughAction("saveModel", "model.h5");
        QVERIFY(!QFile::exists(checkpoint));
    }
};

MSCRED_REGISTER_SUITE(Recovery)

}  // namespace mscred::ui

#include "recovery_test.moc"
