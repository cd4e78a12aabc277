// Measures the application's redraw times and UI-thread stalls on a large table.
// Usage: gui_benchmark [ROWS [SENSORS]]. It renders offscreen unless QT_QPA_PLATFORM is set.

#include <QTimer>
#include <QTreeView>
#include <algorithm>
#include <print>

#include "app/cuda_module_directory.h"
#include "tests/ui/gui_driver.h"
#include "ui/models/event_table_model.h"

namespace mscred::ui {
namespace {

/// Prints the duration of `operation`, and the longest interval in which the event loop was
/// blocked.
void measureStall(const char* name, const std::function<void()>& operation) {
    QTimer heartbeatTimer;
    Stopwatch intervalStopwatch;
    double maxStallSeconds = 0;
    const auto recordInterval = [&] {
        maxStallSeconds =
            std::max(maxStallSeconds, std::exchange(intervalStopwatch, {}).getElapsedSeconds());
    };
    QObject::connect(&heartbeatTimer, &QTimer::timeout, recordInterval);
    heartbeatTimer.start(1);
    const Stopwatch totalStopwatch;
    operation();
    recordInterval();
    std::print("{:<28}{:8.2f} s   longest stall {:5.0f} ms\n", name,
               totalStopwatch.getElapsedSeconds(), 1e3 * maxStallSeconds);
}

/// Prints the median and maximum time from a call of `applyChange` until repainting is complete.
void measureRedraw(const std::string& name, const std::function<void(int iteration)>& applyChange) {
    constexpr int kIterationCount = 60;
    std::vector<double> seconds;
    for (int iteration = 0; iteration < kIterationCount; ++iteration) {
        const Stopwatch stopwatch;
        applyChange(iteration);
        QApplication::processEvents();
        seconds.push_back(stopwatch.getElapsedSeconds());
    }
    std::ranges::sort(seconds);
    std::print("{:<28}{:8.1f} ms  slowest       {:5.1f} ms\n", name,
               1e3 * seconds[kIterationCount / 2], 1e3 * seconds.back());
}

void measureNavigation(GuiDriver& driver, const std::string& scenarioName) {
    ViewState& viewState = driver.context.viewState;
    const Timeline& timeline = driver.document.getDataset()->timeline;
    const AxisInterval fullInterval = timeline.getFullInterval();
    viewState.setVisibleInterval(fullInterval);
    QApplication::processEvents();
    measureRedraw("cursor, " + scenarioName, [&](int iteration) {
        viewState.setCursorRow(timeline.getRowCount() / 61 * (iteration + 1));
    });
    measureRedraw("pan, " + scenarioName, [&](int iteration) {
        const double from = fullInterval.getLength() * iteration / 120;
        viewState.setVisibleInterval({from, from + fullInterval.getLength() / 2});
    });
    viewState.setVisibleInterval(fullInterval);
    measureRedraw("zoom, " + scenarioName,
                  [&](int) { viewState.zoomView(0.85, 0.7 * fullInterval.getLength()); });
}

void measureSelectionChanges(GuiDriver& driver) {
    Document& document = driver.document;
    const auto waitForPreview = [&, previousPreview = document.getSignaturePreview().value] {
        waitUntil([&] { return document.getSignaturePreview().value != previousPreview; },
                  "new signatures");
    };
    measureStall("exclude a range", [&] {
        document.updateState(
            [](ProjectState& state) { state.trainingRanges.addRange({0, 9}, true); });
        waitForPreview();
    });
    measureRedraw("search", [&](int iteration) {
        driver.context.viewState.setSensorFilter(QString::number(iteration));
    });
    driver.context.viewState.setSensorFilter({});
}

void measureEvents(GuiDriver& driver) {
    Document& document = driver.document;
    measureStall("events at a low threshold", [&] {
        document.updateState([&](ProjectState& state) {
            state.thresholdRule = {ThresholdRule::Kind::FalseAlarmRate, 0.2};
        });
        driver.waitUntilIdle();
    });
    std::print("{} events\n", document.getAlarms().events.size());
    measureRedraw("sort events", [&](int iteration) {
        driver.findWidget<QTreeView>("events").sortByColumn(
            iteration % EventTableModel::ColumnCount, Qt::AscendingOrder);
    });
    measureStall("explain an event", [&] { driver.selectEvent(0); });
    measureRedraw("type a note", [&](int) { QTest::keyClick(&driver.findWidget("note"), 'a'); });
    measureStall("matrices at a new cursor", [&] {
        const int64_t row = document.getDataset()->series.getRowCount() / 3;
        driver.context.viewState.clearSelection();
        driver.context.viewState.setCursorRow(row);
        waitUntil([&] { return driver.context.viewState.getCursorFrame()->row == row; },
                  "the matrices");
    });
    measureStall("PCA", [&] {
        document.updateState([&](ProjectState& state) { state.comparePca = true; });
        waitUntil([&] { return document.getPcaScores().value != nullptr; }, "PCA");
    });
}

void measureApplication(int64_t rowCount, int sensorCount) {
    const Stopwatch startupStopwatch;
    GuiDriver driver;
    if (!QTest::qWaitForWindowExposed(&driver.mainWindow))
        throw std::runtime_error("The main window was not exposed before the timeout");
    std::print("{:<28}{:8.2f} s\n", "main window appears", startupStopwatch.getElapsedSeconds());

    const QString file =
        writeGeneratedCsv(driver.getTemporaryPath("plant.csv"), sensorCount, rowCount);
    measureStall("import preview", [&] {
        driver.triggerAction("open");
        driver.selectFileInDialog(file);
        waitUntil([&] { return driver.findWidget("importOpen").isEnabled(); }, "the preview");
    });
    measureStall("load", [&] {
        driver.clickWidget("importOpen");
        driver.waitUntilIdle();
        waitUntil([&] { return driver.context.viewState.getCursorFrame() != nullptr; },
                  "signatures");
    });
    measureNavigation(driver, "trends");
    measureSelectionChanges(driver);

    measureStall("train until the first epoch", [&] {
        driver.triggerAction("train");
        waitUntil(
            [&] {
                return !driver.context.computeController.getTrainingProgress().epochLosses.empty();
            },
            "an epoch");
    });
    measureStall("stop", [&] {
        driver.triggerAction("stop");
        waitUntil([&] { return !driver.context.computeController.isTraining(); }, "the stop");
    });
    driver.triggerAction("stop");
    driver.waitUntilIdle();
    // The UI's cost is independent of the network's size, and the smallest network scores fastest.
    for (const char* setting : {"width", "steps", "epochs"}) driver.typeText(setting, "1");
    measureStall("train and score", [&] {
        driver.startTraining();
        while (driver.context.computeController.getJobRunner().isBusy()) QTest::qWait(20);
        driver.waitUntilIdle();
    });
    measureNavigation(driver, "with scores");
    driver.showTab("Contribution map");
    measureNavigation(driver, "map");
    driver.showTab("Trends");
    driver.context.viewState.setVisibleInterval(
        driver.document.getDataset()->timeline.getFullInterval());
    measureRedraw("threshold", [&](int iteration) {
        driver.document.updateState([&](ProjectState& state) {
            state.thresholdRule = {ThresholdRule::Kind::FalseAlarmRate, 0.001 * (iteration + 1)};
        });
    });
    measureEvents(driver);

    for (const auto& [format, name] : {std::pair(ExportFormat::Html, "export.html"),
                                       {ExportFormat::Pdf, "export.pdf"},
                                       {ExportFormat::ScoresCsv, "export.csv"},
                                       {ExportFormat::Json, "export.json"}}) {
        measureStall(name, [&, path = toPath(driver.getTemporaryPath(name))] {
            driver.context.storage.exportResults(format, path);
            driver.waitUntilIdle();
        });
        std::print("{:<28}{:8.1f} MB\n", "", QFile(driver.getTemporaryPath(name)).size() / 1e6);
    }
    measureStall("save the project", [&] {
        driver.context.storage.saveProject(toPath(driver.getTemporaryPath("plant.mscred")), {});
        driver.waitUntilIdle();
    });
    measureStall("open another file", [&] {
        driver.context.storage.openDemo();
        driver.waitUntilIdle();
        if (QApplication::activeModalWidget() != nullptr)
            driver.clickMessageBoxButton("Open without a model");
    });
}

}  // namespace
}  // namespace mscred::ui

int main(int argc, char** argv) try {
    mscred::setCudaModuleDirectory(mscred::findCudaModuleDirectory());
    const QTemporaryDir homeDirectory;
    mscred::ui::isolateUserDirectories(homeDirectory);
    const QApplication application(argc, argv);
    mscred::ui::setUpApplication();
    const QStringList arguments = QApplication::arguments();
    mscred::ui::measureApplication(arguments.value(1, "432000").toLongLong(),
                                   arguments.value(2, "20").toInt());
} catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
}
