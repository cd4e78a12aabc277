#include "tests/ui/gui_driver.h"

#include <QComboBox>
#include <QFileDialog>
#include <QLineEdit>
#include <QTabBar>
#include <QToolBar>
#include <QTreeView>

#include "core/base/atomic_file.h"
#include "core/evaluation/plant_simulator.h"
#include "core/io/export.h"

namespace mscred::ui {

void isolateUserDirectories(const QTemporaryDir& homeDirectory) {
    for (const char* name : {"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR"})
        qputenv(name, homeDirectory.path().toUtf8());
    if (qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM")) qputenv("QT_QPA_PLATFORM", "offscreen");
    QApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
}

void waitUntil(const std::function<bool()>& condition, const char* description) {
    const QDeadlineTimer deadline(std::chrono::seconds(60));
    while (!condition()) {
        if (deadline.hasExpired())
            throw std::runtime_error(std::string("Timed out after 60 s waiting for ") +
                                     description);
        QTest::qWait(1);
    }
}

QString writeGeneratedCsv(const QString& path, int sensorCount, int64_t rowCount, uint64_t seed) {
    exportSeries(simulatePlant({sensorCount, rowCount, seed}).series, toPath(path));
    return path;
}

QByteArray readFileBytes(const QString& path) {
    QFile file(path);
    return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

QString writeFileBytes(const QString& path, const QByteArray& bytes) {
    writeFileAtomically(toPath(path), bytes.toStdString());
    return path;
}

GuiDriver::GuiDriver() {
    mainWindow.setWindowState(Qt::WindowNoState);
    mainWindow.resize(1366, 740);
    mainWindow.show();
}

QWidget& GuiDriver::waitForVisibleWidget(const char* name) {
    QWidget* found = nullptr;
    waitUntil(
        [&] {
            for (QWidget* widget : mainWindow.findChildren<QWidget*>(name)) {
                if (isVisibleOnScreen(*widget)) found = widget;
            }
            return found != nullptr;
        },
        name);
    return *found;
}

void GuiDriver::triggerAction(const char* name) {
    QAction& targetAction = findAction(name);
    waitUntil([&] { return targetAction.isEnabled(); }, name);
    QWidget* button = mainWindow.findChild<QToolBar*>()->widgetForAction(&targetAction);
    if (button == nullptr) return targetAction.trigger();
    QTest::mouseClick(button, Qt::LeftButton);
}

void GuiDriver::clickWidget(const char* name) {
    QWidget& button = findWidget(name);
    waitUntil([&] { return button.isEnabled(); }, name);
    QTest::mouseClick(&button, Qt::LeftButton, {}, {8, button.height() / 2});
}

void GuiDriver::typeText(const char* name, const QString& text) {
    QWidget* field = mainWindow.findChild<QWidget*>(name);
    QTest::keyClick(field, Qt::Key_A, Qt::ControlModifier);
    QTest::keyClick(field, Qt::Key_Delete);
    QTest::keyClicks(field, text);
}

void GuiDriver::selectComboBoxItem(const char* name, int index) {
    auto& box = *mainWindow.findChild<QComboBox*>(name);
    for (int keyPressCount = 0; keyPressCount < box.count() && box.currentIndex() != index;
         ++keyPressCount)
        QTest::keyClick(&box, box.currentIndex() < index ? Qt::Key_Down : Qt::Key_Up);
}

void GuiDriver::showTab(const QString& title) {
    QTest::qWait(1);
    for (QTabBar* tabBar : mainWindow.findChildren<QTabBar*>()) {
        for (int tab = 0; tabBar->isVisible() && tab < tabBar->count(); ++tab) {
            if (tabBar->tabText(tab) == title)
                QTest::mouseClick(tabBar, Qt::LeftButton, {}, tabBar->tabRect(tab).center());
        }
    }
}

void GuiDriver::dragMouse(QWidget& widget, QPoint from, QPoint to) {
    QTest::mousePress(&widget, Qt::LeftButton, {}, from);
    for (const QPoint point : {(from + to) / 2, to}) {
        QMouseEvent move(QEvent::MouseMove, point, widget.mapToGlobal(point), Qt::NoButton,
                         Qt::LeftButton, {});
        QApplication::sendEvent(&widget, &move);
    }
    QTest::mouseRelease(&widget, Qt::LeftButton, {}, to);
}

void GuiDriver::selectFileInDialog(const QString& file) {
    auto& fileDialog = waitForDialog<QFileDialog>();
    fileDialog.setOption(QFileDialog::DontConfirmOverwrite);
    auto* fileNameEdit = fileDialog.findChild<QLineEdit*>("fileNameEdit");
    fileNameEdit->setText(file);
    QTest::keyClick(fileNameEdit, Qt::Key_Return);
    QTest::qWait(1);
}

QString GuiDriver::clickMessageBoxButton(const QString& caption) {
    const auto& box = waitForDialog<QMessageBox>();
    QString message = box.text();
    const QList<QAbstractButton*> buttons = box.buttons();
    const auto button = std::ranges::find_if(
        buttons, [&](const auto* candidate) { return candidate->text().contains(caption); });
    if (button == buttons.end())
        throw std::runtime_error(
            ("No " + caption + " button in the message box: " + message).toStdString());
    QTest::mouseClick(*button, Qt::LeftButton);
    QTest::qWait(1);
    return message;
}

void GuiDriver::openData(const QString& file) {
    triggerAction("open");
    selectFileInDialog(file);
    clickWidget("importOpen");
    waitUntilIdle();
}

void GuiDriver::startTraining() {
    triggerAction("train");
    if (document.hasUnsavedModel()) clickMessageBoxButton("Replace");
}

void GuiDriver::trainAndWait() {
    startTraining();
    waitUntilIdle();
    if (!document.getScores()) throw std::runtime_error(clickMessageBoxButton({}).toStdString());
}

void GuiDriver::selectEvent(int row) {
    auto& table = findWidget<QTreeView>("events");
    const QModelIndex index = table.model()->index(row, 1);
    table.scrollTo(index);
    QTest::mouseClick(table.viewport(), Qt::LeftButton, {}, table.visualRect(index).center());
    waitUntil([&] { return context.viewState.getExplanation().representativeRow > 0; },
              "the event's explanation");
}

QByteArray GuiDriver::saveThroughAction(const char* actionName, const QString& name) {
    triggerAction(actionName);
    selectFileInDialog(getTemporaryPath(name));
    waitUntilIdle();
    return readFileBytes(getTemporaryPath(name));
}

void GuiDriver::waitUntilIdle() {
    QApplication::processEvents();
    waitUntil(
        [&] {
            return std::ranges::none_of(context.getJobRunners(), &JobRunner::isBusy) &&
                   document.areEventsUpToDate();
        },
        "the jobs");
    QApplication::processEvents();
}

}  // namespace mscred::ui
