#include <QAbstractItemModelTester>

#include "core/evaluation/plant_simulator.h"
#include "core/io/export.h"
#include "tests/support/suites.h"
#include "tests/ui/gui_driver.h"
#include "ui/models/event_table_model.h"
#include "ui/models/sensor_table_model.h"

namespace mscred::ui {

class ItemModels : public QObject {
    Q_OBJECT

private slots:
    void passesModelTester() {
        GuiDriver driver;
        auto* eventModel = new EventTableModel(driver.document, &driver.document);
        auto* sensorModel = new SensorTableModel(driver.document, &driver.document);
        const QAbstractItemModelTester eventTester(eventModel);
        const QAbstractItemModelTester sensorTester(sensorModel);
        driver.openData(writeGeneratedCsv(driver.getTemporaryPath("plant.csv"), 4, 2000));
        driver.typeText("epochs", "1");
        driver.trainAndWait();
        QVERIFY(eventModel->rowCount({}) > 1);
        for (int column = 0; column < EventTableModel::ColumnCount; ++column)
            eventModel->sort(column, Qt::DescendingOrder);
        driver.document.updateState([&](ProjectState& state) {
            state.annotations = {{eventModel->getEvent(1).rows, EventDisposition::False}};
        });
        eventModel->sort(EventTableModel::Annotation, Qt::DescendingOrder);
        QCOMPARE(eventModel->index(0, EventTableModel::Annotation).data(), "false");
        QVERIFY(sensorModel->setData(sensorModel->index(2, 0), Qt::Unchecked, Qt::CheckStateRole));
        QCOMPARE(driver.document.getState().excludedSensors,
                 std::set{driver.document.getDataset()->series.sensors[2].name});
    }

    void showsDeviationAndCalculatedSensor() {
        GuiDriver driver;
        const QString path = driver.getTemporaryPath("plant.h5");  // HDF5 keeps the units.
        exportSeries(simulatePlant({.sensorCount = 6}).series, toPath(path));
        driver.openData(path);
        driver.document.updateState([](ProjectState& state) {
            state.settings.definitions = {{"ratio", "P101_Flow / P101_Speed"}};
        });
        driver.typeText("epochs", "1");
        driver.trainAndWait();
        QCOMPARE(driver.context.viewState.getTrackSensors().size(), 7U);
        QCOMPARE(driver.document.getSensor(6).name, "ratio");
        const std::vector<Sensor>& sensors = driver.document.getDataset()->series.sensors;
        QCOMPARE(driver.document.getSensorCurve(6).getValue(9),
                 sensors[1].values[9] / sensors[0].values[9]);

        const EventTableModel eventModel(driver.document, nullptr);
        const int lastRow = eventModel.rowCount({}) - 1;
        driver.selectEvent(lastRow);
        const QString deviation =
            eventModel.index(lastRow, EventTableModel::Deviation).data().toString();
        QVERIFY2(deviation.startsWith('+') && deviation.endsWith(" A"), qPrintable(deviation));
    }
};

MSCRED_REGISTER_SUITE(ItemModels)

}  // namespace mscred::ui

#include "item_models_test.moc"
