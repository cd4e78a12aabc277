#pragma once

#include "ui/workspace.h"

namespace mscred::ui {

/// Creates the main window's menus and toolbar, and enables each action only while it can run.
class ActionController : public QObject {
public:
    ActionController(ApplicationContext& context, FileDialogController& fileDialogs,
                     Workspace& workspace, QMainWindow& mainWindow);

private:
    /// The application state in which an action is enabled.
    enum class EnableCondition {
        Always,
        HasData,
        HasModel,
        HasScores,
        IsIdle,
        IsIdleWithData,
        IsIdleWithModel,
        HasRunningJob
    };

    QAction* addAction(QMenu* menu, const char* name, const QString& text,
                       const QKeySequence& shortcut, EnableCondition enableCondition,
                       std::function<void()> onTriggered);
    void addFileMenu();
    void addExportMenu(QMenu* fileMenu);
    void addModelMenu();
    void addViewMenu();
    void addToolBar();
    void selectAdjacentEvent(int direction);
    bool isConditionMet(EnableCondition enableCondition) const;
    void updateEnabledActions();

    ApplicationContext& context_;
    FileDialogController& fileDialogs_;
    Workspace& workspace_;
    QMainWindow& mainWindow_;
    std::vector<std::pair<QAction*, EnableCondition>> actions_;
};

}  // namespace mscred::ui
