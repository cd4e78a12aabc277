#pragma once

#include <QAbstractButton>
#include <QApplication>
#include <QMessageBox>
#include <QTemporaryDir>
#include <QTest>

#include "ui/main_window.h"
#include "ui/style/widgets.h"

namespace mscred::ui {

/// Redirects the settings and the application data to `homeDirectory`. Call it before constructing
/// a QApplication.
void isolateUserDirectories(const QTemporaryDir& homeDirectory);

/// Processes events until `condition` is true. Throws after a timeout of 60 s, which fails the
/// test.
void waitUntil(const std::function<bool()>& condition, const char* description);

/// Writes a generated, labelled series to `path` as CSV, and returns `path`.
QString writeGeneratedCsv(const QString& path, int sensorCount = 6, int64_t rowCount = 3000,
                          uint64_t seed = 0);
QByteArray readFileBytes(const QString& path);
QString writeFileBytes(const QString& path, const QByteArray& bytes);

/// Owns a MainWindow and simulates mouse and keyboard input to it.
class GuiDriver {
public:
    GuiDriver();

    QString getTemporaryPath(const QString& name) const {
        return temporaryDirectory_.filePath(name);
    }

    /// Waits until a widget with the object name `name` is visible, and returns it.
    template <typename Widget = QWidget>
    Widget& findWidget(const char* name) {
        return dynamic_cast<Widget&>(waitForVisibleWidget(name));
    }
    /// Waits until the active modal widget is a `Dialog`, and returns it.
    template <typename Dialog>
    Dialog& waitForDialog() {
        Dialog* found = nullptr;
        waitUntil(
            [&] {
                return (found = dynamic_cast<Dialog*>(QApplication::activeModalWidget())) !=
                       nullptr;
            },
            "a dialog");
        return *found;
    }

    QAction& findAction(const char* name) { return *mainWindow.findChild<QAction*>(name); }
    /// Clicks the action's toolbar button if it has one, and otherwise triggers the action
    /// directly.
    void triggerAction(const char* name);
    void clickWidget(const char* name);
    void typeText(const char* name, const QString& text);
    void selectComboBoxItem(const char* name, int index);
    /// Clicks the tab with that title.
    void showTab(const QString& title);
    static void dragMouse(QWidget& widget, QPoint from, QPoint to);
    /// Enters `file` in the active QFileDialog and accepts it.
    void selectFileInDialog(const QString& file);
    /// Clicks the button whose text contains `caption`, and returns the message box's text.
    QString clickMessageBoxButton(const QString& caption);

    /// Opens `file` through the file dialog and the import dialog.
    void openData(const QString& file);
    /// Clicks Train, and confirms the replacement of an unsaved model.
    void startTraining();
    void trainAndWait();
    void selectEvent(int row);
    /// Triggers an action that prompts for a file name, and returns the written file's contents.
    QByteArray saveThroughAction(const char* actionName, const QString& name);
    void waitUntilIdle();

    MainWindow mainWindow;
    ApplicationContext& context = mainWindow.getContext();
    Document& document = context.document;

private:
    QWidget& waitForVisibleWidget(const char* name);

    QTemporaryDir temporaryDirectory_;
};

}  // namespace mscred::ui
