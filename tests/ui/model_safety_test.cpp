#include <QLabel>

#include "core/io/model/model_file.h"
#include "tests/support/suites.h"
#include "tests/ui/gui_driver.h"

namespace mscred::ui {

/// No action discards an unsaved model, or applies a model to other data, without a question.
class ModelSafety : public QObject {
    Q_OBJECT

    const std::shared_ptr<const Model>& getModel() const {
        return driver_->document.getState().model;
    }
    QString getSummary() const { return driver_->findWidget<QLabel>("modelSummary").text(); }
    void openFile(const char* action, const QString& name) {
        driver_->triggerAction(action);
        driver_->selectFileInDialog(driver_->getTemporaryPath(name));
    }

    std::unique_ptr<GuiDriver> driver_;

private slots:
    void init() {
        driver_ = std::make_unique<GuiDriver>();
        QCOMPARE(getSummary(), "No model");
        driver_->openData(writeGeneratedCsv(driver_->getTemporaryPath("pump1.csv"), 4, 1000));
        writeGeneratedCsv(driver_->getTemporaryPath("pump2.csv"), 4, 700, 1);
        driver_->typeText("epochs", "1");
        driver_->trainAndWait();
    }
    void cleanup() { driver_.reset(); }

    void asksBeforeEveryActionThatDiscardsUnsavedModel() {
        driver_->saveThroughAction("saveModel", "earlier.h5");
        driver_->saveThroughAction("saveAs", "earlier.mscred");
        driver_->trainAndWait();
        const auto model = getModel();
        const std::function<void()> actions[] = {
            [&] { driver_->triggerAction("train"); },
            [&] { openFile("loadModel", "earlier.h5"); },
            [&] { openFile("open", "earlier.h5"); },
            [&] { openFile("open", "earlier.mscred"); },
            [&] { driver_->openData(driver_->getTemporaryPath("pump2.csv")); },
            [&] { driver_->triggerAction("openDemo"); },
            [&] { driver_->triggerAction("quit"); }};
        for (const auto& action : actions) {
            action();
            QVERIFY(driver_->clickMessageBoxButton("Cancel").contains("not saved"));
            driver_->waitUntilIdle();
            QCOMPARE(getModel(), model);
            QVERIFY(driver_->mainWindow.isVisible());
        }
    }

    void savesModelBeforeTrainingOnRequest() {
        const auto model = getModel();
        driver_->triggerAction("train");
        driver_->clickMessageBoxButton("Save the model");
        driver_->selectFileInDialog(driver_->getTemporaryPath("model.h5"));
        waitUntil([&] { return getModel() != model; }, "the new model");
        QCOMPARE(loadModel(toPath(driver_->getTemporaryPath("model.h5"))).computeIdentity(),
                 model->computeIdentity());
    }

    void trainsWithoutQuestionOnceModelIsSaved() {
        driver_->saveThroughAction("saveAs", "pump1.mscred");
        const auto model = getModel();
        driver_->triggerAction("train");
        QVERIFY(QApplication::activeModalWidget() == nullptr);
        driver_->waitUntilIdle();
        QVERIFY(getModel() != model);
    }

    void asksBeforeApplyingModelToOtherData() {
        const auto model = getModel();
        const auto dataset = driver_->document.getDataset();
        const QString expectedSummary =
            toQString(model->computeIdentity()).first(8) + ", trained on pump1.csv";
        QVERIFY2(getSummary().contains(expectedSummary), qPrintable(getSummary()));
        const auto openOtherData = [&](const char* reply) {
            driver_->openData(driver_->getTemporaryPath("pump2.csv"));
            driver_->clickMessageBoxButton("Discard");
            driver_->waitUntilIdle();
            const QString question = driver_->clickMessageBoxButton(reply);
            driver_->waitUntilIdle();
            return question;
        };

        QVERIFY(openOtherData("Cancel").contains(expectedSummary));
        QCOMPARE(driver_->document.getDataset(), dataset);

        openOtherData("Apply the model");
        QCOMPARE(driver_->document.getScores()->detection.getRowCount(), 700);
        QVERIFY(getSummary().contains(expectedSummary) && getSummary().endsWith("(other data)"));
        // The model is still in no file.
        driver_->triggerAction("quit");
        driver_->clickMessageBoxButton("Cancel");

        openOtherData("Open without a model");
        QVERIFY(!getModel() && !driver_->document.getScores());
        QCOMPARE(getSummary(), "No model");
    }

    void asksBeforeScoringReplacedProjectData() {
        driver_->saveThroughAction("saveAs", "pump1.mscred");
        writeGeneratedCsv(driver_->getTemporaryPath("pump1.csv"), 4, 700, 1);
        for (const bool shouldApply : {false, true}) {
            openFile("open", "pump1.mscred");
            QVERIFY(driver_->clickMessageBoxButton(shouldApply ? "Apply" : "Cancel")
                        .contains("trained on"));
            driver_->waitUntilIdle();
            QCOMPARE(driver_->document.getScores() != nullptr, shouldApply);
        }
    }

    void appliesModelToItsTrainingDataWithoutQuestion() {
        driver_->saveThroughAction("saveAs", "pump1.mscred");
        const auto dataset = driver_->document.getDataset();
        driver_->openData(driver_->getTemporaryPath("pump1.csv"));
        QVERIFY(QApplication::activeModalWidget() == nullptr);
        QVERIFY(driver_->document.getDataset() != dataset && driver_->document.getScores());
    }

    void countsNormalRowsInModelTimeSteps() {
        const auto& errorLabel = *driver_->mainWindow.findChild<QLabel*>("settingsError");
        QCOMPARE(errorLabel.text(), "");
        driver_->document.updateState(
            [](ProjectState& state) { state.settings.samplingInterval = std::chrono::hours(1); });
        QVERIFY2(errorLabel.text().endsWith("the ranges contain 9."),
                 qPrintable(errorLabel.text()));
    }

    void comparesBackendsOnConfiguredNetwork() {
        const ModelShape trainedShape = getModel()->config.shape;
        for (const auto& [field, text] :
             {std::pair("scales", "4, 9"), std::pair("width", "3"), std::pair("steps", "2"),
              std::pair("stride", "7"), std::pair("batch", "5")})
            driver_->typeText(field, text);
        driver_->triggerAction("compare");
        driver_->waitUntilIdle();
        QCOMPARE(driver_->findWidget<QLabel>("comparedNetwork").text(),
                 "Per window: 4 sensors, width 3, scales 4/9, 2 frames, stride 7");
        const ComparisonResult& comparison = driver_->context.computeController.getComparison();
        QCOMPARE(comparison.rows.front().result.value().batchSize, 5);

        driver_->selectComboBoxItem("comparedTask", 1);
        driver_->triggerAction("compare");
        driver_->waitUntilIdle();
        QCOMPARE(comparison.request.shape.getWindowRowCount(), trainedShape.getWindowRowCount());
        QCOMPARE(comparison.request.shape.network.width, trainedShape.network.width);
    }
};

MSCRED_REGISTER_SUITE(ModelSafety)

}  // namespace mscred::ui

#include "model_safety_test.moc"
