#include <format>
#include <random>

#include "core/project/encoding.h"
#include "tests/project/unnamed_matrix.h"
#include "tests/support/detection_helpers.h"
#include "tests/support/suites.h"
#include "tests/ui/gui_driver.h"

namespace mscred::ui {

/// Tests against a stored project of each format version, which every later release must open.
class ProjectFiles : public QObject {
    Q_OBJECT

    /// Copies a fixture project and its data file into the driver's temporary directory.
    static QString copyFixture(const GuiDriver& driver, int format = kProjectFormat) {
        writeFileBytes(driver.getTemporaryPath("plant.csv"), readFileBytes(":/fixtures/plant.csv"));
        return writeFileBytes(driver.getTemporaryPath("stored.mscred"), readFixture(format));
    }
    static QByteArray readFixture(int format = kProjectFormat) {
        return readFileBytes(QString(":/fixtures/format%1.mscred").arg(format));
    }
    static void openProject(GuiDriver& driver, const QString& file) {
        driver.triggerAction("open");
        driver.selectFileInDialog(file);
        driver.waitUntilIdle();
    }
    static std::string captureLoadError(const QString& path) {
        return testing::captureInputError([&] { loadProject(toPath(path)); });
    }

    /// Saves `project`, which has no annotations and no row timestamps, with a format 1 header.
    static void saveAsFormat1(const Project& project, const QString& path) {
        saveProject(project, toPath(path));
        const QByteArray bytes = readFileBytes(path);
        const std::string body = bytes.sliced(bytes.indexOf('\n') + 1).toStdString();
        writeFileAtomically(toPath(path), std::format("MSCRED-PROJECT 1 {} {}\n{}", body.size(),
                                                      computeSha256(body), body));
    }

    static constexpr RowRange kAnnotatedRows{450, 470};

    /// To add a format version, run with MSCRED_WRITE_FIXTURES=1 in tests/ui/fixtures, then
    /// rebuild.
    static void writeFixture() {
        const Dataset dataset({"plant.csv"}, {}, {});
        ProjectState state{
            .settings = {.width = 2, .epochCount = 2},
            .trainingRanges = {{{0, 299}}, {{0, 9}}},
            .excludedSensors = {dataset.series.sensors.back().name},
            .thresholdRule = parseThresholdRule("rate:0.02"),
            .annotations = {{kAnnotatedRows, EventDisposition::Real, "Seal at 80 °C"}}};
        state.model = std::make_shared<Model>(
            trainModel(dataset.series, {resolveTrainingSettings(state, dataset.series), {"cpu"}})
                .model);
        const Project project =
            createProject({{"plant.csv", dataset.files[0].byteCount, dataset.files[0].contentHash}},
                          {}, state, dataset.series);
        saveProject(project, toPath(QString("format%1.mscred").arg(kProjectFormat)));
        QByteArray scores;
        for (const float score : testing::detectOnCpu(*state.model, dataset.series).scores)
            scores += QByteArray::number(score) + '\n';
        writeFileBytes(QString("format%1-scores.txt").arg(kProjectFormat), scores);
    }

private slots:
    void initTestCase() {
        if (qEnvironmentVariableIsSet("MSCRED_WRITE_FIXTURES")) writeFixture();
    }
    void everyFormatReproducesStoredScores() {
        for (int format = 1; format <= kProjectFormat; ++format) {
            GuiDriver driver;
            waitUntil([&] { return !driver.context.computeController.getBackends().empty(); },
                      "the backends");
            driver.selectComboBoxItem("backend", 1);
            openProject(driver, copyFixture(driver, format));
            const ProjectState& state = driver.document.getState();
            QCOMPARE(state.trainingRanges, (TrainingRanges{{{0, 299}}, {{0, 9}}}));
            QCOMPARE(state.thresholdRule, parseThresholdRule("rate:0.02"));
            QCOMPARE(state.settings.width, 2);
            QCOMPARE(state.excludedSensors.size(), 1U);
            QCOMPARE(state.annotations,
                     (std::vector<EventAnnotation>{
                         {kAnnotatedRows, EventDisposition::Real, "Seal at 80 °C"}}));

            const QList<QByteArray> expected =
                readFileBytes(QString(":/fixtures/format%1-scores.txt").arg(format)).split('\n');
            const Detection& detection = driver.document.getScores()->detection;
            QCOMPARE(detection.getRowCount(), expected.size() - 1);
            for (int64_t row = 0; row < detection.getRowCount(); ++row) {
                const float score = expected[row].toFloat();
                QCOMPARE(detection.isScored(row), !std::isnan(score));
                QVERIFY(std::isnan(score) ||
                        std::abs(detection.scores[row] - score) <= 1e-3F * score);
            }
        }
    }

    void renumbersUnnamedMatrixColumnsOfFormat1() {
        GuiDriver driver;
        const std::filesystem::path dataPath = toPath(driver.getTemporaryPath("matrix.h5"));
        testing::writeUnnamedMatrix(testing::generateFaultFreeSeries(5, 800), dataPath);
        driver.context.computeController.setBackend("cpu");
        driver.context.storage.openData({dataPath}, {.ignore = "column 1"});
        driver.waitUntilIdle();
        driver.document.updateState(
            [](ProjectState& state) { state.excludedSensors = {"column 5"}; });
        driver.typeText("epochs", "1");
        driver.trainAndWait();
        const auto expectedScores = driver.document.getScores();

        Project project = driver.context.storage.createSnapshot();
        Model model = *project.state.model;
        model.origin = {};
        model.sensorNames = {"column 4", "column 5", "column 6"};
        project.state.model = std::make_shared<Model>(model);
        project.state.excludedSensors = {"column 7"};
        project.importOptions.ignore = "column 3";
        project.rowTimestamps.clear();
        saveAsFormat1(project, driver.getTemporaryPath("stored.mscred"));

        // The second iteration opens the format 2 file that the first has saved.
        for (int iteration = 0; iteration < 2; ++iteration) {
            GuiDriver reopened;
            reopened.context.computeController.setBackend("cpu");
            openProject(reopened, driver.getTemporaryPath("stored.mscred"));
            QCOMPARE(reopened.document.getDataset()->options.ignore, "column 1");
            QCOMPARE(reopened.document.getState().excludedSensors,
                     std::set<std::string>{"column 5"});
            QVERIFY(reopened.document.getScores());
            QCOMPARE(reopened.document.getScores()->detection.scores.back(),
                     expectedScores->detection.scores.back());
            reopened.triggerAction("save");
            reopened.waitUntilIdle();
        }
    }

    void rejectsInvalidProject_data() {
        QTest::addColumn<QByteArray>("bytes");
        QTest::addColumn<QString>("cause");
        QTest::newRow("truncated") << readFixture().chopped(100) << "truncated";
        QTest::newRow("altered") << readFixture().replace("Seal", "Seam") << "damaged";
        QTest::newRow("foreign") << QByteArray("{\"files\": []}\n")
                                 << "not an MSCRED Workbench project";
        QTest::newRow("newer") << readFixture(1).replace("MSCRED-PROJECT 1 ", "MSCRED-PROJECT 99 ")
                               << "newer";
    }

    void rejectsInvalidProject() {
        QFETCH(QByteArray, bytes);
        QFETCH(QString, cause);
        GuiDriver driver;
        openProject(driver, copyFixture(driver));
        const auto scores = driver.document.getScores();
        openProject(driver, writeFileBytes(driver.getTemporaryPath("bad.mscred"), bytes));
        const QString message = driver.clickMessageBoxButton("OK");
        QVERIFY2(message.contains("bad.mscred") && message.contains(cause), qPrintable(message));
        QCOMPARE(driver.document.getScores(), scores);
    }

    void detectsBitFlipsAndTruncation() {
        const QTemporaryDir temporaryDirectory;
        const QString path = temporaryDirectory.filePath("bad.mscred");
        const QByteArray validBytes = readFixture();
        std::minstd_rand generator;
        const qsizetype headerLength = validBytes.indexOf('\n') + 1;
        for (qsizetype trial = 0; trial < headerLength + 40; ++trial) {
            const qsizetype offset = trial < headerLength ? trial : generator() % validBytes.size();
            QByteArray flipped = validBytes;
            flipped[offset] = static_cast<char>(flipped[offset] ^ (1 << generator() % 8));
            for (const QByteArray& bytes : {flipped, validBytes.first(offset)})
                QVERIFY2(!captureLoadError(writeFileBytes(path, bytes)).empty(),
                         qPrintable(QString::number(offset)));
        }
    }

    void promptsForMovedDataFile() {
        GuiDriver driver;
        const QString project = copyFixture(driver);
        QFile::rename(driver.getTemporaryPath("plant.csv"),
                      driver.getTemporaryPath("elsewhere.csv"));
        openProject(driver, project);
        QVERIFY(driver.clickMessageBoxButton("Locate").contains("plant.csv"));
        driver.selectFileInDialog(driver.getTemporaryPath("elsewhere.csv"));
        driver.waitUntilIdle();
        QVERIFY(driver.document.getScores() && driver.document.isModified());
        QVERIFY(QApplication::activeModalWidget() == nullptr);
    }

    void warnsOnChangedDataAndRemapsAnnotations() {
        GuiDriver driver;
        const QString project = copyFixture(driver);
        QList<QByteArray> lines = readFileBytes(driver.getTemporaryPath("plant.csv")).split('\n');
        lines.remove(5, 50);
        writeFileBytes(driver.getTemporaryPath("plant.csv"), lines.join('\n'));
        openProject(driver, project);
        QVERIFY(driver.clickMessageBoxButton("Apply the model").contains("has changed"));
        QCOMPARE(driver.document.getState().annotations.front().rows,
                 (RowRange{kAnnotatedRows.first - 50, kAnnotatedRows.last - 50}));
    }

    void failedSaveCancelsCloseAndStaysModified() {
        GuiDriver driver;
        openProject(driver, copyFixture(driver));
        driver.typeText("seed", "5");
        driver.mainWindow.close();
        driver.clickMessageBoxButton("Cancel");
        QVERIFY(driver.mainWindow.isVisible());

        QFile::remove(driver.getTemporaryPath("stored.mscred"));
        QFile::link("/dev/full", driver.getTemporaryPath("stored.mscred"));
        driver.mainWindow.close();
        driver.clickMessageBoxButton("Save");
        QVERIFY(driver.clickMessageBoxButton("OK").contains("No space"));
        QVERIFY(driver.mainWindow.isVisible() && driver.document.isModified());
    }
};

MSCRED_REGISTER_SUITE(ProjectFiles)

}  // namespace mscred::ui

#include "project_files_test.moc"
