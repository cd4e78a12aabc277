#include <QComboBox>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QTreeWidget>
#include <nlohmann/json.hpp>

#include "tests/support/suites.h"
#include "tests/ui/gui_driver.h"
#include "ui/models/event_table_model.h"
#include "ui/plots/bar_chart.h"
#include "ui/plots/matrix_plot.h"
#include "ui/plots/score_plots.h"
#include "ui/style/theme.h"

namespace mscred::ui {

/// An end-to-end workflow. Each test function continues from the state that the previous one
/// leaves.
class InvestigationWorkflow : public QObject {
    Q_OBJECT

    static constexpr char kNote[] = "=1+1 <b>seal</b> & bearing";

    QPoint mapRowToPoint(const TimePlot& plot, int64_t row) const {
        return {qRound(plot.mapToX(driver_->document.getDataset()->timeline.getAxisPosition(row))),
                plot.getPlotArea().center().y()};
    }
    const std::vector<Event>& getEvents() const { return driver_->document.getAlarms().events; }
    ViewState& getViewState() const { return driver_->context.viewState; }
    void waitForCursorFrame() const {
        waitUntil(
            [&] {
                return getViewState().getCursorFrame() &&
                       getViewState().getCursorFrame()->row == getViewState().getCursorRow();
            },
            "a frame");
    }

    std::unique_ptr<GuiDriver> driver_;

private slots:
    void initTestCase() { driver_ = std::make_unique<GuiDriver>(); }
    void cleanupTestCase() { driver_.reset(); }

    void opensDemoFromWelcomePage() {
        QVERIFY(!driver_->findAction("train").isEnabled());
        driver_->clickWidget("welcomeDemo");
        driver_->waitUntilIdle();
        QCOMPARE(driver_->document.getDataset()->series.sensors.size(), 12U);
        QVERIFY(driver_->findWidget<QLabel>("dataSummary")
                    .text()
                    .startsWith("10,080 rows of 12 sensors, one every 1 min"));
        QVERIFY(FileDialogController::getRecentFiles().front().endsWith("demo.csv"));
        QVERIFY(driver_->mainWindow.minimumSizeHint().width() <= 1366);
        QVERIFY(driver_->mainWindow.minimumSizeHint().height() <= 700);
    }

    void filtersAndExcludesSensors() {
        const std::string name = driver_->document.getDataset()->series.sensors.back().name;
        driver_->typeText("search", toQString(name).toUpper());
        QCOMPARE(getViewState().getTrackSensors(), std::vector{11});
        driver_->clickWidget("checkNone");
        QCOMPARE(driver_->document.getState().excludedSensors, std::set{name});
        driver_->typeText("search", {});
        QCOMPARE(getViewState().getTrackSensors().size(), 12U);
        QVERIFY(driver_->findWidget<QLabel>("scaleSummary").text().contains(") over 11 sensors"));
        driver_->clickWidget("checkAll");
        QVERIFY(driver_->document.getState().excludedSensors.empty());
    }

    void zoomsPansAndMovesSharedCursor() {
        auto& trendPlot = driver_->findWidget<TimePlot>("trends");
        const AxisInterval fullInterval = getViewState().getVisibleInterval();
        const QPointF plotCentre = trendPlot.getPlotArea().center();
        QWheelEvent wheel(plotCentre, trendPlot.mapToGlobal(plotCentre), {}, {0, 480}, {}, {},
                          Qt::NoScrollPhase, false);
        QApplication::sendEvent(&trendPlot, &wheel);
        const AxisInterval zoomed = getViewState().getVisibleInterval();
        QVERIFY(zoomed.getLength() < fullInterval.getLength() / 3);

        const QPoint start = trendPlot.getPlotArea().center() + QPoint(100, 0);
        GuiDriver::dragMouse(trendPlot, start, start - QPoint(50, 0));
        QVERIFY(getViewState().getVisibleInterval().from > zoomed.from);
        QCOMPARE(getViewState().getVisibleInterval().getLength(), zoomed.getLength());

        QTest::mouseClick(&trendPlot, Qt::LeftButton, {}, mapRowToPoint(trendPlot, 5500));
        QVERIFY(std::abs(getViewState().getCursorRow() - 5500) < 10);
        const int64_t clickedRow = getViewState().getCursorRow();
        driver_->clickWidget("stepForward");
        QCOMPARE(getViewState().getCursorRow(), clickedRow + 1);
        driver_->clickWidget("play");
        waitUntil([&] { return getViewState().getCursorRow() > clickedRow + 2; },
                  "playback to advance the cursor");
        driver_->clickWidget("play");
        driver_->triggerAction("fit");
        QCOMPARE(getViewState().getVisibleInterval(), fullInterval);
    }

    void showsSignaturesBeforeTraining() {
        waitForCursorFrame();
        QVERIFY(!getViewState().getCursorFrame()->hasReconstruction);
        QCOMPARE(driver_->findWidget<MatrixPlot>("matrices").computeMatrixRects().size(), 3U);
    }

    void mapsLongestScaleToRowsBeforeTraining() {
        const auto setSamplingInterval = [&](std::optional<Duration> interval) {
            driver_->document.updateState(
                [&](ProjectState& state) { state.settings.samplingInterval = interval; });
        };
        setSamplingInterval(std::chrono::minutes(5));
        const std::shared_ptr<const CursorFrame>& frame = getViewState().getCursorFrame();
        const auto preview = driver_->document.getSignaturePreview().value;
        waitUntil([&] { return driver_->document.getSignaturePreview().value != preview; },
                  "the preview");
        getViewState().setCursorRow(6000);  // The last of the five rows of its time step.
        waitForCursorFrame();
        QCOMPARE(frame->row - frame->firstRow + 1, 5 * frame->spec.getMaxScaleLength());
        setSamplingInterval(std::nullopt);
    }

    void marksNormalAndExcludedRanges() {
        auto& trendPlot = driver_->findWidget<TimePlot>("trends");
        driver_->triggerAction("markNormal");
        GuiDriver::dragMouse(trendPlot, mapRowToPoint(trendPlot, 100),
                             mapRowToPoint(trendPlot, 2000));
        GuiDriver::dragMouse(trendPlot, mapRowToPoint(trendPlot, 4900),
                             mapRowToPoint(trendPlot, 2200));
        driver_->triggerAction("exclude");
        GuiDriver::dragMouse(trendPlot, mapRowToPoint(trendPlot, 3000),
                             mapRowToPoint(trendPlot, 3300));
        const std::vector<RowRange> rows = selectTrainingRows(driver_->document.getState(), 10'080);
        QCOMPARE(rows.size(), 3U);
        QVERIFY(std::abs(rows[0].first - 100) < 20 && std::abs(rows[1].last - 3000) < 20);

        driver_->clickWidget("addRange");
        driver_->selectComboBoxItem("rangeKind", 1);
        driver_->typeText("firstRow", "10");
        driver_->typeText("lastRow", "20");
        QTest::keyClick(&driver_->waitForDialog<QDialog>(), Qt::Key_Return);
        QCOMPARE(driver_->document.getState().trainingRanges.excluded.front(), (RowRange{10, 20}));
        QCOMPARE(driver_->findWidget<QListWidget>("ranges").count(), 4);
        driver_->clickWidget("removeRange");
        QCOMPARE(driver_->document.getState().trainingRanges.excluded.size(), 1U);
    }

    void trainsAndDetectsLabelledFaults() {
        QVERIFY(!driver_->mainWindow.findChild<QWidget*>("epochs")->isVisible());
        driver_->clickWidget("advanced");
        driver_->typeText("epochs", "3");
        driver_->trainAndWait();
        QCOMPARE(driver_->document.getState().model->epochLosses.size(), 3U);
        QCOMPARE(driver_->document.getScores()->detection.trainedRows.size(), 2U);
        const DetectionMetrics metrics =
            driver_->document.getAlarms().metrics.value_or(DetectionMetrics{});
        QVERIFY(metrics.detectedFaultCount >= 3);
        QCOMPARE(driver_->findWidget<QTreeView>("events").model()->rowCount(),
                 std::ssize(getEvents()));
        QCOMPARE(driver_->findWidget<QTreeWidget>("metrics").topLevelItem(0)->text(1),
                 QString("%1 of %2").arg(metrics.detectedFaultCount).arg(metrics.faultCount));
        driver_->showTab("Training");
        QVERIFY(driver_->findWidget<BarChart>("stages")
                    .getBars()[static_cast<int>(Stage::Backward)]
                    .segments[0]
                    .length > 0);
    }

    void showsContributorNamesInFull() {
        const auto& table = driver_->findWidget<QTreeView>("events");
        QVERIFY(table.columnWidth(EventTableModel::TopContributor) >=
                table.fontMetrics().horizontalAdvance("P101 Bearing temperature"));
    }

    void changesThresholdWithoutRescoring() {
        const auto scores = driver_->document.getScores();
        const Calibration& calibration = scores->detection.model->calibration;
        auto& plot = driver_->findWidget<ScorePlot>("score");
        plot.grab();
        const size_t initialEventCount = getEvents().size();
        const int x = plot.getPlotArea().left() + 40;
        GuiDriver::dragMouse(plot, {x, qRound(plot.getThresholdY())},
                             {x, plot.getPlotArea().top()});
        driver_->waitUntilIdle();
        QCOMPARE(driver_->findWidget<QComboBox>("rule").currentText(), "Manual");
        QVERIFY(driver_->document.getThreshold() > calibration.threshold);
        QVERIFY(getEvents().size() < initialEventCount);

        driver_->selectComboBoxItem("rule", 2);
        QCOMPARE(driver_->document.getThreshold(),
                 computeThreshold(calibration, parseThresholdRule("paper")));
        driver_->selectComboBoxItem("rule", 1);
        driver_->typeText("ruleValue", "5\r");
        QCOMPARE(driver_->document.getState().thresholdRule, parseThresholdRule("rate:0.05"));
        driver_->selectComboBoxItem("rule", 0);
        driver_->waitUntilIdle();
        QCOMPARE(getEvents().size(), initialEventCount);
        QCOMPARE(driver_->document.getScores(), scores);

        const QImage logarithmic = plot.grab().toImage();
        driver_->clickWidget("logarithmic");
        QVERIFY(plot.grab().toImage() != logarithmic);
    }

    void comparesWithPca() {
        driver_->clickWidget("comparePca");
        waitUntil([&] { return driver_->document.getPcaScores().value != nullptr; }, "PCA");
        driver_->findWidget("pca").grab();
        QVERIFY(
            driver_->findWidget<QTreeWidget>("metrics").topLevelItem(0)->text(2).contains(" of "));
    }

    void selectingEventUpdatesAllViews() {
        const QHeaderView* header = driver_->findWidget<QTreeView>("events").header();
        for (int clickCount = 0; clickCount < 2; ++clickCount) {
            QTest::mouseClick(header->viewport(), Qt::LeftButton, {},
                              {header->sectionViewportPosition(EventTableModel::Peak) + 15, 5});
        }
        driver_->selectEvent(0);
        waitForCursorFrame();
        const Event strongest = *std::ranges::max_element(getEvents(), {}, &Event::peakScore);
        QVERIFY(getViewState().getCursorRow() >= strongest.rows.first &&
                getViewState().getCursorRow() <= strongest.rows.last);
        QVERIFY(getViewState().getVisibleInterval().getLength() <
                driver_->document.getDataset()->timeline.getFullInterval().getLength() / 2);
        QCOMPARE(getViewState().getTrackSensors().front(), strongest.contributors.front().sensor);
        QCOMPARE(driver_->findWidget<BarChart>("contributors").getBars().front().name,
                 toQString(driver_->document.getState()
                               .model->sensorNames[getViewState().getTrackSensors().front()]));
        QVERIFY(getViewState().getCursorFrame()->hasReconstruction);
    }

    void clickingMatrixCellSelectsSensorPair() {
        auto& matrices = driver_->findWidget<MatrixPlot>("matrices");
        const QRect residual = matrices.computeMatrixRects().back();
        QTest::mouseClick(&matrices, Qt::LeftButton, {}, residual.topRight() + QPoint(-1, 1));
        QCOMPARE(getViewState().getSelectedPair(), std::pair(0, 11));
        QCOMPARE(getViewState().getTrackSensors()[1], 11);
        QVERIFY(driver_->findWidget<QLabel>("hoveredCell")
                    .text()
                    .contains(toQString(getViewState().getCursorFrame()->sensorNames[11])));
        driver_->findWidget("pair").grab();
    }

    void preservesAnnotationAcrossThresholdChange() {
        driver_->clickWidget("maintenance");
        driver_->typeText("note", kNote);
        driver_->showTab("Alarm");
        driver_->typeText("ruleValue", "99999999\r");
        driver_->waitUntilIdle();
        QVERIFY(getEvents().empty());
        driver_->selectComboBoxItem("rule", 0);
        driver_->waitUntilIdle();
        driver_->selectEvent(0);
        QCOMPARE(driver_->findWidget<QLineEdit>("note").text(), kNote);
        QVERIFY(driver_->findWidget<QAbstractButton>("maintenance").isChecked());
    }

    void reopensEventsThatMergeAtLowerThreshold() {
        driver_->selectEvent(1);
        driver_->clickWidget("real");
        driver_->typeText("ruleValue", "0.001\r");
        driver_->waitUntilIdle();
        driver_->selectEvent(0);
        for (const char* verdict : {"real", "false", "maintenance"})
            QVERIFY(!driver_->findWidget<QAbstractButton>(verdict).isChecked());
        QVERIFY(driver_->findWidget<QLabel>("earlierReviews").text().contains(kNote));
        driver_->selectComboBoxItem("rule", 0);
        driver_->waitUntilIdle();
        driver_->selectEvent(1);
        driver_->clickWidget("real");
        QCOMPARE(driver_->document.getState().annotations.size(), 1U);
        driver_->selectEvent(0);
    }

    void exportsEveryFormat() {
        const QByteArray html = driver_->saveThroughAction("exportHtml", "report.html");
        QVERIFY(html.contains("=1+1 &lt;b&gt;seal&lt;/b&gt; &amp; bearing"));
        QVERIFY(html.contains(driver_->document.getState().model->computeIdentity().c_str()));
        const QByteArray pdf = driver_->saveThroughAction("exportPdf", "report.pdf");
        QVERIFY(pdf.startsWith("%PDF") && pdf.trimmed().endsWith("%%EOF"));
        QVERIFY(pdf.count("/Type /Page\n") >= 3);
        QVERIFY(driver_->saveThroughAction("exportEvents", "events.csv").contains("'=1+1"));
        QCOMPARE(driver_->saveThroughAction("exportScores", "scores.csv").count('\n'), 10'081);
        const auto json = nlohmann::json::parse(
            driver_->saveThroughAction("exportJson", "all.json").toStdString());
        QCOMPARE(json.at("events").size(), getEvents().size());

        driver_->showTab("Contribution map");
        QWidget& contributionMap = driver_->findWidget("contributionMap");
        contributionMap.actions().front()->trigger();
        driver_->selectFileInDialog(driver_->getTemporaryPath("map.png"));
        driver_->waitUntilIdle();
        QCOMPARE(QImage(driver_->getTemporaryPath("map.png")).size(), contributionMap.size());
    }

    void appliesThemeToPlots() {
        QWidget& plot = driver_->findWidget("score");
        for (const bool isDark : {true, false}) {
            driver_->triggerAction("dark");
            QCOMPARE(getTheme().isDark, isDark);
            QCOMPARE(plot.grab().toImage().pixelColor(1, 1), getTheme().surface);
        }
    }

    void restoresSavedProject() {
        driver_->mainWindow.findChild<QWidget*>("Model")->close();
        driver_->mainWindow.close();
        driver_->clickMessageBoxButton("Save");
        driver_->selectFileInDialog(driver_->getTemporaryPath("project.mscred"));
        waitUntil([&] { return !driver_->mainWindow.isVisible(); }, "the main window to close");

        GuiDriver secondDriver;
        auto& recent = secondDriver.findWidget<QListWidget>("welcomeRecent");
        QTest::mouseClick(recent.viewport(), Qt::LeftButton, {}, {10, 5});
        secondDriver.waitUntilIdle();
        const ProjectState& savedState = driver_->document.getState();
        const ProjectState& restoredState = secondDriver.document.getState();
        QCOMPARE(restoredState.trainingRanges, savedState.trainingRanges);
        QCOMPARE(restoredState.settings, savedState.settings);
        QCOMPARE(restoredState.annotations, savedState.annotations);
        QCOMPARE(restoredState.model->computeIdentity(), savedState.model->computeIdentity());
        QCOMPARE(secondDriver.document.getAlarms().eventRanges,
                 driver_->document.getAlarms().eventRanges);
        QCOMPARE(secondDriver.context.viewState.getCursorRow(), getViewState().getCursorRow());
        QVERIFY(restoredState.comparePca &&
                !secondDriver.context.viewState.getDisplayOptions().isLogarithmic);
        QVERIFY(secondDriver.mainWindow.findChild<QWidget*>("Model")->isHidden());
        QVERIFY(!secondDriver.document.isModified());
    }
};

MSCRED_REGISTER_SUITE(InvestigationWorkflow)

}  // namespace mscred::ui

#include "investigation_workflow_test.moc"
