#include <QLabel>
#include <QLineEdit>
#include <QTreeView>
#include <nlohmann/json.hpp>

#include "core/io/export.h"
#include "tests/support/detection_helpers.h"
#include "tests/support/suites.h"
#include "tests/ui/gui_driver.h"
#include "ui/models/event_table_model.h"

namespace mscred::ui {

/// Verdicts, notes and ranges stay with what the user saw when the data or the model changes.
class Annotations : public QObject {
    Q_OBJECT

    static constexpr int64_t kFaultStartRow = 2000;

    /// One row a minute, with a fault of the first sensor from kFaultStartRow to the end.
    static QString writeFailingPlant(const GuiDriver& driver, int64_t faultRowCount) {
        Series series = testing::generateFaultFreeSeries(4, 12'000);
        const int64_t rowCount = kFaultStartRow + faultRowCount;
        series.labels.clear();
        series.times.resize(rowCount);
        for (Sensor& sensor : series.sensors) sensor.values.resize(rowCount);
        for (int64_t row = kFaultStartRow; row < rowCount; ++row)
            series.sensors[0].values[row] *= 1.3 + 0.05 * static_cast<double>(row * 7 % 5);
        exportSeries(series, toPath(driver.getTemporaryPath("plant.csv")));
        return driver.getTemporaryPath("plant.csv");
    }

    /// Selects the event that contains `row`, and returns its row in the table.
    static int selectEventAt(GuiDriver& driver, int64_t row) {
        const std::vector<Event>& events = driver.document.getAlarms().events;
        const auto event = std::ranges::find_if(events, [&](const Event& candidate) {
            return rangesOverlap(candidate.rows, {row, row});
        });
        if (event == events.end())
            throw std::runtime_error("No event contains row " + std::to_string(row));
        driver.selectEvent(static_cast<int>(event - events.begin()));
        return static_cast<int>(event - events.begin());
    }

    static QString getVerdictCell(GuiDriver& driver, int tableRow) {
        const QAbstractItemModel& table = *driver.findWidget<QTreeView>("events").model();
        return table.index(tableRow, EventTableModel::Annotation).data().toString();
    }

    /// One row a minute from 00:00 on the night when 02:00 to 02:59 is repeated, from `firstRow`.
    static QString writeClockChange(const GuiDriver& driver, int firstRow) {
        QByteArray text = "time,flow,level\n";
        for (int row = firstRow; row < 600; ++row) {
            const QTime clock = QTime(0, 0).addSecs(60 * (row < 180 ? row : row - 60));
            text += QString("2024-10-27 %1,%2,%3\n")
                        .arg(clock.toString())
                        .arg(row)
                        .arg(row % 7)
                        .toUtf8();
        }
        return writeFileBytes(driver.getTemporaryPath("night.csv"), text);
    }

    static void reopenChangedProject(GuiDriver& driver) {
        driver.triggerAction("open");
        driver.selectFileInDialog(driver.getTemporaryPath("project.mscred"));
        QVERIFY(driver.clickMessageBoxButton("OK").contains("has changed"));
        driver.waitUntilIdle();
    }

private slots:
    void reopensFalseEventThatGrowsIntoFailure() {
        GuiDriver driver;
        driver.openData(writeFailingPlant(driver, 20));
        driver.typeText("epochs", "1");
        driver.trainAndWait();
        int tableRow = selectEventAt(driver, kFaultStartRow + 10);
        driver.clickWidget("false");
        driver.typeText("note", "Only a transient");
        QCOMPARE(getVerdictCell(driver, tableRow), "false: Only a transient");
        driver.saveThroughAction("saveAs", "project.mscred");

        writeFailingPlant(driver, 6 * 24 * 60);
        reopenChangedProject(driver);
        tableRow = selectEventAt(driver, kFaultStartRow + 10);
        QVERIFY(driver.context.viewState.getSelectedEvent()->rows.getRowCount() > 8000);
        QCOMPARE(getVerdictCell(driver, tableRow), "reopened");
        QVERIFY(!driver.findWidget<QAbstractButton>("false").isChecked());
        QVERIFY(
            driver.findWidget<QLabel>("earlierReviews").text().endsWith("false: Only a transient"));

        const nlohmann::json event =
            nlohmann::json::parse(
                driver.saveThroughAction("exportJson", "results.json").toStdString())
                .at("events")
                .at(tableRow);
        QCOMPARE(event.at("verdict").get<std::string>(), "");
        QVERIFY(event.at("note").get<std::string>().ends_with("Only a transient"));
        const QByteArray csv = driver.saveThroughAction("exportEvents", "events.csv");
        QVERIFY(!csv.contains(",false,") && csv.contains("Only a transient"));
        const QByteArray html = driver.saveThroughAction("exportHtml", "report.html");
        QVERIFY(!html.contains("Verdict: false") && html.contains("Only a transient"));

        driver.clickWidget("real");
        QCOMPARE(getVerdictCell(driver, tableRow), "real");
        QVERIFY(
            driver.findWidget<QLabel>("earlierReviews").text().endsWith("false: Only a transient"));
    }

    void excludesRealEventsFromTraining() {
        GuiDriver driver;
        driver.openData(writeGeneratedCsv(driver.getTemporaryPath("plant.csv"), 4, 2000));
        driver.typeText("epochs", "1");
        driver.trainAndWait();
        driver.selectEvent(static_cast<int>(driver.document.getAlarms().events.size()) - 1);
        const RowRange fault = driver.context.viewState.getSelectedEvent()->rows;
        driver.clickWidget("real");
        driver.clickWidget("removeRange");  // The whole file is now normal.
        QVERIFY(driver.findWidget<QLabel>("trainingRowCount").text().endsWith("marked Real"));
        driver.trainAndWait();
        std::vector<RowRange> expected{{0, 1999}};
        subtractRange(expected, fault);
        QCOMPARE(driver.document.getScores()->detection.trainedRows, expected);
    }

    void keepsTimesAcrossClockChange() {
        GuiDriver driver;
        driver.openData(writeClockChange(driver, 0));
        // The range is 04:00 to 05:00, and the note is in the second pass through 02:10 to 02:20.
        driver.document.updateState([](ProjectState& state) {
            state.trainingRanges = {.normal = {{300, 360}}};
            state.annotations = {{{190, 200}, EventDisposition::Real, "Trip"}};
        });
        driver.saveThroughAction("saveAs", "project.mscred");
        const ProjectState& state = driver.document.getState();

        // The change is still in the first file, and no longer in the second.
        for (const int firstRow : {100, 185}) {
            writeClockChange(driver, firstRow);
            reopenChangedProject(driver);
            QCOMPARE(state.trainingRanges.normal.at(0), (RowRange{300 - firstRow, 360 - firstRow}));
            QCOMPARE(state.annotations.at(0).rows, (RowRange{190 - firstRow, 200 - firstRow}));
        }

        writeClockChange(driver, 1);
        reopenChangedProject(driver);
        driver.context.storage.reimportData({.clockChanges = "none", .duplicates = "last"});
        driver.waitUntilIdle();
        const Timeline& timeline = driver.document.getDataset()->timeline;
        QCOMPARE(timeline.getRowCount(), 539);
        QCOMPARE(timeline.formatRowTime(state.trainingRanges.normal.at(0).first),
                 "2024-10-27 04:00");
        QCOMPARE(timeline.formatRowTime(state.annotations.at(0).rows.last), "2024-10-27 02:20");
    }
};

MSCRED_REGISTER_SUITE(Annotations)

}  // namespace mscred::ui

#include "annotations_test.moc"
