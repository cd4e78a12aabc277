#include <QComboBox>
#include <QStandardItemModel>

#include "tests/support/suites.h"
#include "tests/ui/gui_driver.h"
#include "ui/plots/bar_chart.h"

namespace mscred::ui {

class BackendSelection : public QObject {
    Q_OBJECT

    const std::vector<BackendStatus>& getBackends() const {
        return driver_->context.computeController.getBackends();
    }

    std::unique_ptr<GuiDriver> driver_;

private slots:
    void initTestCase() {
        driver_ = std::make_unique<GuiDriver>();
        driver_->openData(writeGeneratedCsv(driver_->getTemporaryPath("plant.csv")));
        driver_->typeText("epochs", "2");
        waitUntil([&] { return !getBackends().empty(); }, "the backends");
        if (qEnvironmentVariableIsSet("MSCRED_REQUIRE_GPU"))
            QVERIFY(std::ranges::all_of(getBackends(), &BackendStatus::isAvailable));
    }
    void cleanupTestCase() { driver_.reset(); }

    void disablesUnavailableBackendsWithReason() {
        const auto& items =
            static_cast<QStandardItemModel&>(*driver_->findWidget<QComboBox>("backend").model());
        for (int row = 1; const BackendStatus& status : getBackends()) {
            const QStandardItem& item = *items.item(row++);
            QCOMPARE(item.isEnabled(), status.isAvailable);
            QVERIFY(status.isAvailable || item.text().endsWith(toQString(status.detail)));
        }
    }

    void eachBackendTrainsAndRescoresPreviousModel() {
        for (int index = 0; const BackendStatus& status : getBackends()) {
            ++index;
            if (!status.isAvailable) continue;
            qInfo() << "On" << toQString(status.name);
            const auto previousScores = driver_->document.getScores();
            driver_->selectComboBoxItem("backend", index);
            QCOMPARE(driver_->document.getScores(), previousScores);
            if (previousScores) {
                driver_->triggerAction("rescore");
                driver_->waitUntilIdle();
                const Detection& rescoredDetection = driver_->document.getScores()->detection;
                QCOMPARE(rescoredDetection.backendName, status.name);
                QCOMPARE(rescoredDetection.model, previousScores->detection.model);
                const double peak = previousScores->plotData.getScoreCurve().computeExtent().high;
                // The 5% tolerance allows for 16-bit arithmetic; the parity tests use tighter ones.
                QVERIFY(std::abs(driver_->document.getScores()
                                     ->plotData.getScoreCurve()
                                     .computeExtent()
                                     .high -
                                 peak) < 0.05 * peak);
            }
            driver_->trainAndWait();
            QCOMPARE(driver_->context.computeController.getTrainingProgress().backend, status.name);
            QCOMPARE(driver_->document.getScores()->detection.backendName, status.name);
            QVERIFY(!driver_->document.getAlarms().events.empty());
        }
    }

    void comparesAllBackendsAndExportsCsv() {
        driver_->triggerAction("compare");
        driver_->waitUntilIdle();
        const auto& bars = driver_->findWidget<BarChart>("comparison").getBars();
        QCOMPARE(bars.size(), getBackends().size());
        for (size_t index = 0; index < bars.size(); ++index) {
            QCOMPARE(bars[index].segments.size() > 3, getBackends()[index].isAvailable);
            qInfo() << bars[index].name << bars[index].valueText;
        }
        QVERIFY(bars.front().valueText.endsWith("1.0× · differs by 0"));
        driver_->clickWidget("exportComparison");
        driver_->selectFileInDialog(driver_->getTemporaryPath("backends.csv"));
        driver_->waitUntilIdle();
        QCOMPARE(readFileBytes(driver_->getTemporaryPath("backends.csv")).count('\n'),
                 std::ssize(getBackends()) + 1);
    }

    void offersCpuFallbackOnBackendError() {
        // An unavailable backend simulates a GPU that fails after it has been selected.
        const auto unavailableBackend =
            std::ranges::find(getBackends(), false, &BackendStatus::isAvailable);
        if (unavailableBackend == getBackends().end())
            QSKIP("This test requires an unavailable backend, and all backends are available.");
        const auto model = driver_->document.getState().model;
        driver_->context.computeController.setBackend(unavailableBackend->name);
        driver_->startTraining();
        driver_->waitForDialog<QMessageBox>();
        QCOMPARE(driver_->document.getState().model, model);
        QVERIFY(driver_->clickMessageBoxButton("Continue on the CPU")
                    .contains(toQString(unavailableBackend->name)));
        driver_->waitUntilIdle();
        QVERIFY(driver_->document.getState().model != model);
        QCOMPARE(driver_->findWidget<QComboBox>("backend").currentText(), "cpu");
    }

    void stopRetainsBestEpochModel() {
        driver_->typeText("epochs", "9999");
        driver_->startTraining();
        waitUntil(
            [&] {
                return driver_->context.computeController.getTrainingProgress()
                           .epochLosses.size() >= 2;
            },
            "two epochs");
        driver_->findWidget("loss").grab();
        driver_->triggerAction("stop");
        driver_->waitUntilIdle();
        const Model& model = *driver_->document.getScores()->detection.model;
        QVERIFY(model.epochLosses.size() >= 2 && model.epochLosses.size() < 9999);
        QCOMPARE(model.epochLosses[model.bestEpoch - 1].validation,
                 std::ranges::min(model.epochLosses, {}, &EpochLoss::validation).validation);
    }
};

MSCRED_REGISTER_SUITE(BackendSelection)

}  // namespace mscred::ui

#include "backend_selection_test.moc"
