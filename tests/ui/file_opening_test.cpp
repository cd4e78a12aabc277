#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QMimeData>
#include <QTableWidget>
#include <QTreeView>

#include "tests/support/suites.h"
#include "tests/ui/gui_driver.h"
#include "ui/plots/time_plot.h"

namespace mscred::ui {

class FileOpening : public QObject {
    Q_OBJECT

    /// Writes a CSV file whose dates, 03/04/2024, are valid both day-first and month-first.
    static QString writeAmbiguousDateCsv(const GuiDriver& driver) {
        QByteArray text = "time,flow,level\n";
        for (int minute = 10; minute < 40; ++minute)
            text += QString("03/04/2024 10:%1,%2,%3\n")
                        .arg(minute)
                        .arg(minute % 7)
                        .arg(minute % 5)
                        .toUtf8();
        return writeFileBytes(driver.getTemporaryPath("ambiguous.csv"), text);
    }

private slots:
    void dropOpensPreviewWithOverridableOptions() {
        GuiDriver driver;
        QMimeData files;
        files.setUrls(
            {QUrl::fromLocalFile(writeGeneratedCsv(driver.getTemporaryPath("plant.csv"), 4, 500))});
        QDragEnterEvent enter({50, 50}, Qt::CopyAction, &files, Qt::LeftButton, {});
        QDropEvent drop({50, 50}, Qt::CopyAction, &files, Qt::LeftButton, {});
        QApplication::sendEvent(&driver.mainWindow, &enter);
        QApplication::sendEvent(&driver.mainWindow, &drop);

        const auto& summary = driver.findWidget<QLabel>("importSummary");
        waitUntil([&] { return summary.text() == "4 sensors, 500 rows, with times and labels"; },
                  "the preview");
        QCOMPARE(driver.findWidget<QComboBox>("delimiter").lineEdit()->placeholderText(), "comma");
        driver.showTab("Columns");
        driver.findWidget<QTableWidget>("importColumns").selectRow(1);
        driver.clickWidget("Excluded");
        waitUntil([&] { return summary.text().startsWith("3 sensors"); },
                  "the column to be excluded");
        driver.selectComboBoxItem("label-column", 1);
        waitUntil([&] { return !summary.text().contains("labels"); },
                  "the label column to be unassigned");
        driver.clickWidget("importOpen");
        driver.waitUntilIdle();
        QVERIFY(driver.document.getDataset()->series.labels.empty());
        QVERIFY(!driver.document.getDataset()->options.ignore.empty());
    }

    void previewPromptsForAmbiguousDateOrder() {
        GuiDriver driver;
        driver.triggerAction("open");
        driver.selectFileInDialog(writeAmbiguousDateCsv(driver));
        driver.findWidget("month-first");
        QVERIFY(!driver.findWidget("importOpen").isEnabled());
        driver.clickWidget("day-first");
        driver.clickWidget("importOpen");
        driver.waitUntilIdle();
        QCOMPARE(driver.document.getDataset()->timeline.formatRowTime(0), "2024-04-03 10:10");
    }

    void commandLineFilePromptsForAmbiguousDateOrder() {
        GuiDriver driver;
        driver.mainWindow.openCommandLineFiles({writeAmbiguousDateCsv(driver)}, {});
        driver.clickMessageBoxButton("month-first");
        driver.waitUntilIdle();
        QCOMPARE(driver.document.getDataset()->timeline.formatRowTime(0), "2024-03-04 10:10");
    }

    void reportsInvalidFileAndPreservesDataset() {
        GuiDriver driver;
        driver.openData(writeGeneratedCsv(driver.getTemporaryPath("plant.csv"), 4, 500));
        const auto dataset = driver.document.getDataset();
        driver.mainWindow.openCommandLineFiles(
            {writeFileBytes(driver.getTemporaryPath("bad.csv"), "a,b\n1,2\n3,4\n5,6,7,8\n9,1\n")},
            {});
        const QString message = driver.clickMessageBoxButton("Cancel");
        QVERIFY2(message.contains("bad.csv") && message.contains("line 4", Qt::CaseInsensitive),
                 qPrintable(message));
        QVERIFY2(message.contains("in the import options") && !message.contains("--"),
                 qPrintable(message));
        driver.triggerAction("loadModel");
        driver.selectFileInDialog(driver.getTemporaryPath("bad.csv"));
        QVERIFY(driver.clickMessageBoxButton("OK").contains("bad.csv"));
        QCOMPARE(driver.document.getDataset(), dataset);
    }

    void showsQualityFlagsAndEscapesNames() {
        QByteArray text = "<b>valve</b>,flat,sparse\n";
        for (int row = 0; row < 100; ++row)
            text += QString("%1,7,%2\n")
                        .arg(row * 37 % 11)
                        .arg(row % 4 == 1 ? "Bad" : QString::number(row * row % 13))
                        .toUtf8();
        GuiDriver driver;
        driver.openData(writeFileBytes(driver.getTemporaryPath("quality.csv"), text));
        const QAbstractItemModel& sensorModel = *driver.findWidget<QTreeView>("sensors").model();
        QCOMPARE(sensorModel.index(0, 1).data(), "0 … 10");
        QCOMPARE(sensorModel.index(1, 1).data(), "constant");
        QCOMPARE(sensorModel.index(2, 1).data(), "25% missing");
        QVERIFY(
            sensorModel.index(0, 0).data(Qt::ToolTipRole).toString().contains("&lt;b&gt;valve"));
    }

    void rejectsEmptyTrainingSelection() {
        GuiDriver driver;
        driver.openData(writeGeneratedCsv(driver.getTemporaryPath("plant.csv"), 3, 600));
        driver.clickWidget("checkNone");
        driver.triggerAction("train");
        QVERIFY(driver.clickMessageBoxButton("OK").contains("at least one sensor"));
        driver.clickWidget("checkAll");
        driver.document.updateState(
            [](ProjectState& state) { state.trainingRanges = {.excluded = {{0, 599}}}; });
        driver.triggerAction("train");
        QVERIFY(driver.clickMessageBoxButton("OK").contains("excluded"));
    }

    void savedModelScoresAnotherDataset() {
        GuiDriver driver;
        driver.openData(writeGeneratedCsv(driver.getTemporaryPath("first.csv"), 4, 1000));
        driver.typeText("epochs", "1");
        driver.trainAndWait();
        driver.typeText("ruleValue", "12.5\r");
        QVERIFY(!driver.saveThroughAction("saveModel", "model.h5").isEmpty());

        GuiDriver secondDriver;
        secondDriver.mainWindow.openCommandLineFiles(
            {writeGeneratedCsv(secondDriver.getTemporaryPath("second.csv"), 4, 700, 1)},
            driver.getTemporaryPath("model.h5"));
        waitUntil([&] { return secondDriver.document.getScores() != nullptr; }, "scores");
        QCOMPARE(secondDriver.document.getScores()->detection.getRowCount(), 700);
        QCOMPARE(secondDriver.document.getThreshold(), 12.5F);

        driver.openData(secondDriver.getTemporaryPath("second.csv"));
        driver.clickMessageBoxButton("Discard");
        driver.waitUntilIdle();
        driver.clickMessageBoxButton("Apply the model");
        driver.waitUntilIdle();
        QCOMPARE(driver.document.getScores()->detection.scores.back(),
                 secondDriver.document.getScores()->detection.scores.back());
    }

    void openingModelCancelsTraining() {
        GuiDriver driver;
        driver.openData(writeGeneratedCsv(driver.getTemporaryPath("plant.csv"), 4, 1000));
        driver.typeText("epochs", "1");
        driver.trainAndWait();
        QVERIFY(!driver.saveThroughAction("saveModel", "model.h5").isEmpty());
        const std::string savedIdentity = driver.document.getState().model->computeIdentity();
        driver.typeText("epochs", "9999");
        driver.triggerAction("train");
        driver.triggerAction("open");
        driver.selectFileInDialog(driver.getTemporaryPath("model.h5"));
        driver.clickMessageBoxButton("Discard");
        driver.waitUntilIdle();
        QCOMPARE(driver.document.getState().model->computeIdentity(), savedIdentity);
        QCOMPARE(driver.document.getScores()->detection.model, driver.document.getState().model);
    }

    void preservesRangesWhenDateOrderChanges() {
        GuiDriver driver;
        driver.mainWindow.openCommandLineFiles({writeAmbiguousDateCsv(driver)}, {});
        driver.clickMessageBoxButton("day-first");
        driver.waitUntilIdle();
        const std::vector<RowRange> normalRanges{{3, 20}};
        driver.document.updateState(
            [&](ProjectState& state) { state.trainingRanges = {normalRanges}; });
        driver.context.storage.reimportData({.timeFormat = "month-first"});
        driver.waitUntilIdle();
        QCOMPARE(driver.document.getDataset()->timeline.formatRowTime(0), "2024-03-04 10:10");
        QCOMPARE(driver.document.getState().trainingRanges.normal, normalRanges);
    }

    void drawsSingleSampleSpikeBetweenMissingValues() {
        constexpr int kSpikeRow = 31'337;
        QByteArray text = "level,other\n";
        for (int row = 0; row < 100'000; ++row)
            text += row == kSpikeRow                 ? "100,1\n"
                    : std::abs(row - kSpikeRow) == 1 ? ",2\n"
                    : row % 2 == 0                   ? "0,1\n"
                                                     : "1,2\n";
        GuiDriver driver;
        driver.openData(writeFileBytes(driver.getTemporaryPath("spike.csv"), text));
        auto& trendPlot = driver.findWidget<TimePlot>("trends");
        for (const double visibleRadius : {1e6, 9999.0, 400.0, 30.0}) {
            driver.context.viewState.setVisibleInterval(
                {kSpikeRow - visibleRadius, kSpikeRow + 1.3 * visibleRadius});
            const QImage image = trendPlot.grab().toImage();
            bool isDrawn = false;
            for (int y = trendPlot.getPlotArea().top();
                 y < trendPlot.getPlotArea().top() + trendPlot.getPlotArea().height() / 10; ++y) {
                for (const int xOffset : {-1, 0, 1})
                    isDrawn |=
                        image.pixelColor(static_cast<int>(trendPlot.mapToX(kSpikeRow)) + xOffset, y)
                            .red() < 150;
            }
            QVERIFY2(isDrawn, qPrintable(QString::number(visibleRadius)));
        }
    }
};

MSCRED_REGISTER_SUITE(FileOpening)

}  // namespace mscred::ui

#include "file_opening_test.moc"
