#pragma once

#include <QMainWindow>

#include "ui/file_dialog_controller.h"

class QSplitter;

namespace mscred::ui {

/// A central widget with the time plots, surrounded by a dock widget for each other panel.
class Workspace : public QMainWindow {
public:
    Workspace(ApplicationContext& context, FileDialogController& fileDialogs);

    const std::vector<QDockWidget*>& getDockWidgets() const { return dockWidgets_; }
    /// Tabbed dock widgets have a title bar, which is their drag handle, only if `isRearranging`.
    void setRearranging(bool isRearranging);
    void resetLayout();
    void raiseDockWidget(const char* title);

    WorkspaceLayout saveLayout() const;
    void restoreLayout(const WorkspaceLayout& layout);

protected:
    void showEvent(QShowEvent* event) override;

private:
    QWidget* makeCentralWidget();
    void addPanel(const char* title, QWidget* panel);
    QDockWidget* findDockWidget(const char* title) const;
    void applyDefaultDocking();
    void applyDefaultSizes();
    void refreshTitleBars();

    ApplicationContext& context_;
    QSplitter* splitter_ = nullptr;
    std::vector<QDockWidget*> dockWidgets_;
    bool isRearranging_ = false;
    bool hasInitialSizes_ = false;
};

}  // namespace mscred::ui
