#pragma once

#include <QTimer>

#include "ui/action_controller.h"

class QLabel;
class QProgressBar;

namespace mscred::ui {

/// Shows the welcome page until a dataset is open, and the Workspace afterwards.
class MainWindow : public QMainWindow {
public:
    MainWindow();
    ~MainWindow() override;

    ApplicationContext& getContext() { return context_; }
    /// Opens `files` without the import dialog, then loads `modelPath`. Either may be empty.
    /// Also offers to recover the work that a crash has left.
    void openCommandLineFiles(const QStringList& files, const QString& modelPath);

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void addStatusBar();
    void updateProgress();
    void updateTitle();

    ApplicationContext context_;
    FileDialogController fileDialogs_{context_, *this};
    Workspace* workspace_ = new Workspace(context_, fileDialogs_);
    ActionController actionController_{context_, fileDialogs_, *workspace_, *this};
    QLabel* activityLabel_ = nullptr;
    QProgressBar* progressBar_ = nullptr;
    QTimer progressTimer_;
    bool isCloseConfirmed_ = false;
};

/// Sets the application's metadata and applies the saved theme. Call it once, before constructing a
/// MainWindow.
void setUpApplication();

}  // namespace mscred::ui
