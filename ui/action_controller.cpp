#include "ui/action_controller.h"

#include <QActionGroup>
#include <QApplication>
#include <QClipboard>
#include <QDockWidget>
#include <QLabel>
#include <QMenuBar>
#include <QSettings>
#include <QStatusBar>
#include <QToolBar>
#include <QToolButton>

#include "ui/dialogs/prompts.h"
#include "ui/panels/panels.h"
#include "ui/plots/plot.h"
#include "ui/style/icons.h"
#include "ui/style/theme.h"
#include "ui/style/widgets.h"

namespace mscred::ui {

ActionController::ActionController(ApplicationContext& context, FileDialogController& fileDialogs,
                                   Workspace& workspace, QMainWindow& mainWindow)
    : context_(context), fileDialogs_(fileDialogs), workspace_(workspace), mainWindow_(mainWindow) {
    addFileMenu();
    addModelMenu();
    addViewMenu();
    addAction(mainWindow.menuBar()->addMenu("&Help"), "about", "&About MSCRED Workbench", {},
              EnableCondition::Always, [this] { showAboutDialog(&mainWindow_); });
    addToolBar();
    connect(&context.document, &Document::scoresChanged, this,
            &ActionController::updateEnabledActions);
    for (const JobRunner* jobRunner : context.getJobRunners())
        connect(jobRunner, &JobRunner::busyChanged, this, &ActionController::updateEnabledActions);
    updateEnabledActions();
}

QAction* ActionController::addAction(QMenu* menu, const char* name, const QString& text,
                                     const QKeySequence& shortcut, EnableCondition enableCondition,
                                     std::function<void()> onTriggered) {
    QAction* action = assignObjectName(menu->addAction(text), name);
    action->setShortcut(shortcut);
    connect(action, &QAction::triggered, this, std::move(onTriggered));
    actions_.emplace_back(action, enableCondition);
    return action;
}

void ActionController::addFileMenu() {
    QMenu* fileMenu = mainWindow_.menuBar()->addMenu("&File");
    addAction(fileMenu, "open", "&Open…", QKeySequence::Open, EnableCondition::Always,
              [this] { fileDialogs_.chooseAndOpenFiles(); });
    QMenu* recentMenu = assignObjectName(fileMenu->addMenu("Open &recent"), "recent");
    connect(fileMenu, &QMenu::aboutToShow, this, [this, recentMenu] {
        recentMenu->clear();
        for (const QString& path : FileDialogController::getRecentFiles())
            recentMenu->addAction(escapeMnemonics(path), this,
                                  [this, path] { fileDialogs_.openFiles({path}); });
        recentMenu->setEnabled(!recentMenu->isEmpty());
    });
    addAction(fileMenu, "openDemo", "Open the &demo", {}, EnableCondition::Always,
              [this] { fileDialogs_.openDemo(); });
    addAction(fileMenu, "recover", "Recover &unsaved work…", {}, EnableCondition::Always, [this] {
        if (!fileDialogs_.offerRecovery())
            mainWindow_.statusBar()->showMessage("There is no unsaved work to recover.");
    });
    addAction(fileMenu, "importOptions", "&Import options…", {}, EnableCondition::IsIdleWithData,
              [this] { fileDialogs_.changeImportOptions(); });
    fileMenu->addSeparator();
    addAction(fileMenu, "save", "&Save project", QKeySequence::Save, EnableCondition::HasData,
              [this] { fileDialogs_.saveProject(false); });
    addAction(fileMenu, "saveAs", "Save project &as…", Qt::CTRL | Qt::SHIFT | Qt::Key_S,
              EnableCondition::HasData, [this] { fileDialogs_.saveProject(true); });
    addExportMenu(fileMenu);
    fileMenu->addSeparator();
    addAction(fileMenu, "quit", "&Quit", Qt::CTRL | Qt::Key_Q, EnableCondition::Always,
              [this] { mainWindow_.close(); });
}

void ActionController::addExportMenu(QMenu* fileMenu) {
    QMenu* menu = assignObjectName(fileMenu->addMenu("&Export"), "export");
    const auto addExportAction = [&](ExportFormat format, const char* name, const char* text,
                                     const QKeySequence& shortcut) {
        addAction(menu, name, text, shortcut, EnableCondition::HasScores,
                  [this, format] { fileDialogs_.exportResults(format); });
    };
    addExportAction(ExportFormat::Html, "exportHtml", "Report as &HTML…", Qt::CTRL | Qt::Key_R);
    addExportAction(ExportFormat::Pdf, "exportPdf", "Report as &PDF…", QKeySequence::Print);
    menu->addSeparator();
    addExportAction(ExportFormat::EventsCsv, "exportEvents", "&Events as CSV…", {});
    addExportAction(ExportFormat::ScoresCsv, "exportScores", "&Scores as CSV…", {});
    addExportAction(ExportFormat::Json, "exportJson", "Events and scores as &JSON…", {});
    menu->addSeparator();

    QMenu* imageMenu = menu->addMenu("A plot as an &image");
    for (QWidget* plot : workspace_.findChildren<QWidget*>()) {
        if (getPlotTitle(*plot).isEmpty()) continue;
        const auto saveImage = [this, plot] { fileDialogs_.saveImage(*plot); };
        plot->setContextMenuPolicy(Qt::ActionsContextMenu);
        plot->addAction("Save as image…", this, saveImage);
        plot->addAction("Copy image", this,
                        [plot] { QApplication::clipboard()->setPixmap(plot->grab()); });
        QAction* imageAction = imageMenu->addAction(getPlotTitle(*plot) + "…", this, saveImage);
        connect(imageMenu, &QMenu::aboutToShow, plot,
                [plot, imageAction] { imageAction->setEnabled(isVisibleOnScreen(*plot)); });
    }
}

void ActionController::addModelMenu() {
    QMenu* menu = mainWindow_.menuBar()->addMenu("&Model");
    auto* toolGroup = new QActionGroup(this);
    const auto addTool = [&](ViewState::Tool tool, const char* name, const char* text,
                             Qt::Key shortcut, const char* statusTip) {
        QAction* action = addAction(
            menu, name, text, Qt::CTRL | shortcut, EnableCondition::HasData, [this, tool] {
                ViewState::DisplayOptions displayOptions = context_.viewState.getDisplayOptions();
                displayOptions.tool = tool;
                context_.viewState.setDisplayOptions(displayOptions);
            });
        action->setCheckable(true);
        action->setChecked(tool == ViewState::Tool::Pan);
        action->setStatusTip(statusTip);
        toolGroup->addAction(action);
        connect(&context_.viewState, &ViewState::displayOptionsChanged, action,
                [this, action, tool] {
                    action->setChecked(context_.viewState.getDisplayOptions().tool == tool);
                });
    };
    addTool(ViewState::Tool::Pan, "pan", "&Navigate", Qt::Key_1,
            "Drag to pan, turn the wheel to zoom, click to move the cursor, double-click to show "
            "all rows");
    addTool(ViewState::Tool::MarkNormal, "markNormal", "&Mark normal", Qt::Key_2,
            "Drag over normal operation to add a training range; several ranges are allowed");
    addTool(ViewState::Tool::Exclude, "exclude", "E&xclude", Qt::Key_3,
            "Drag over shutdowns and other periods to exclude them from training");
    menu->addSeparator();
    addAction(menu, "train", "&Train", Qt::Key_F5, EnableCondition::IsIdleWithData, [this] {
        mainWindow_.findChild<QAction*>("pan")->trigger();
        fileDialogs_.confirmAndTrain();
    });
    addAction(menu, "stop", "&Stop", Qt::SHIFT | Qt::Key_F5, EnableCondition::HasRunningJob,
              [this] {
                  for (JobRunner* jobRunner : context_.getJobRunners()) {
                      if (jobRunner->isBusy()) return jobRunner->requestStop();
                  }
              })
        ->setStatusTip(
            "Stopping keeps the best model so far, and Train resumes from the checkpoint");
    addAction(menu, "rescore", "S&core", Qt::Key_F6, EnableCondition::IsIdleWithModel,
              [this] { context_.computeController.startScoring(); });
    menu->addSeparator();
    addAction(menu, "loadModel", "&Load model…", Qt::CTRL | Qt::Key_L, EnableCondition::IsIdle,
              [this] { fileDialogs_.chooseAndLoadModel(); });
    addAction(menu, "saveModel", "Sa&ve model…", {}, EnableCondition::HasModel,
              [this] { fileDialogs_.saveModel(); });
    menu->addSeparator();
    addAction(menu, "compare", "Compare &backends", {}, EnableCondition::IsIdleWithData,
              [this] { context_.computeController.startComparison(); });
}

void ActionController::addViewMenu() {
    QMenu* menu = mainWindow_.menuBar()->addMenu("&View");
    ViewState& viewState = context_.viewState;
    const auto zoomAtCursor = [this, &viewState](double factor) {
        const double cursorPosition =
            context_.document.getDataset()->timeline.getAxisPosition(viewState.getCursorRow());
        viewState.zoomView(factor, std::clamp(cursorPosition, viewState.getVisibleInterval().from,
                                              viewState.getVisibleInterval().to));
    };
    addAction(menu, "zoomIn", "Zoom &in", {}, EnableCondition::HasData, [zoomAtCursor] {
        zoomAtCursor(0.5);
    })->setShortcuts({QKeySequence::ZoomIn, Qt::CTRL | Qt::Key_Equal});
    addAction(menu, "zoomOut", "Zoom &out", QKeySequence::ZoomOut, EnableCondition::HasData,
              [zoomAtCursor] { zoomAtCursor(2); });
    addAction(menu, "fit", "Show &all", Qt::CTRL | Qt::Key_0, EnableCondition::HasData,
              [this, &viewState] {
                  viewState.clearSelection();
                  viewState.setVisibleInterval(
                      context_.document.getDataset()->timeline.getFullInterval());
              });
    addAction(menu, "nextEvent", "&Next event", Qt::Key_F3, EnableCondition::HasScores,
              [this] { selectAdjacentEvent(1); });
    addAction(menu, "previousEvent", "&Previous event", Qt::SHIFT | Qt::Key_F3,
              EnableCondition::HasScores, [this] { selectAdjacentEvent(-1); });
    addAction(menu, "find", "&Find a sensor", QKeySequence::Find, EnableCondition::HasData, [this] {
        workspace_.raiseDockWidget("Sensors");
        workspace_.findChild<QWidget*>("search")->setFocus(Qt::ShortcutFocusReason);
    });
    menu->addSeparator();
    QMenu* panelMenu = menu->addMenu("Pane&ls");
    for (const QDockWidget* dock : workspace_.getDockWidgets())
        panelMenu->addAction(dock->toggleViewAction());
    actions_.emplace_back(panelMenu->menuAction(), EnableCondition::HasData);
    QAction* rearrangeAction = addAction(menu, "rearrange", "&Rearrange tabbed panels", {},
                                         EnableCondition::HasData, [] {});
    rearrangeAction->setCheckable(true);
    connect(rearrangeAction, &QAction::toggled, &workspace_, &Workspace::setRearranging);
    addAction(menu, "resetLayout", "R&eset the layout", {}, EnableCondition::HasData,
              [this] { workspace_.resetLayout(); });
    menu->addSeparator();
    QAction* darkThemeAction =
        addAction(menu, "dark", "&Dark theme", Qt::CTRL | Qt::Key_T, EnableCondition::Always, [] {
            applyTheme(!getTheme().isDark);
            QSettings().setValue("dark", getTheme().isDark);
        });
    darkThemeAction->setCheckable(true);
    darkThemeAction->setChecked(getTheme().isDark);
}

void ActionController::selectAdjacentEvent(int direction) {
    const Alarms& alarms = context_.document.getAlarms();
    const auto eventCount = std::ssize(alarms.events);
    if (eventCount == 0) return;
    const std::optional<Event>& selectedEvent = context_.viewState.getSelectedEvent();
    const auto index = selectedEvent ? findEventIndex(alarms.events, *selectedEvent) + direction
                                     : std::min(direction, 0);
    context_.viewState.selectEvent(alarms.events[(index + eventCount) % eventCount]);
}

void ActionController::addToolBar() {
    QToolBar* toolBar = mainWindow_.addToolBar("Main");
    toolBar->setMovable(false);
    toolBar->setIconSize({20, 16});  // The icons are square and have no margin of their own.
    toolBar->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    toolBar->toggleViewAction()->setVisible(false);
    const auto addButton = [&](const char* name, IconId iconId) {
        auto* action = mainWindow_.findChild<QAction*>(name);
        action->setIcon(makeIcon(iconId, iconId == IconId::Play));
        action->setIconVisibleInMenu(false);
        action->setToolTip((action->iconText() + "  " + action->shortcut().toString()).trimmed());
        toolBar->addAction(action);
        return action;
    };
    addButton("open", IconId::Open)->setIconText("Open");
    addButton("save", IconId::Save)->setIconText("Save");
    toolBar->addSeparator();
    addButton("pan", IconId::Pan);
    addButton("markNormal", IconId::Mark);
    addButton("exclude", IconId::Exclude);
    addButton("fit", IconId::Fit);
    toolBar->addSeparator();
    toolBar->addWidget(new QLabel("Backend "));
    toolBar->addWidget(makeBackendComboBox(context_));
    toolBar->widgetForAction(addButton("train", IconId::Play))->setProperty("role", "primary");
    addButton("stop", IconId::Stop);
    addButton("compare", IconId::Compare);
    toolBar->addSeparator();

    auto* exportButton = new QToolButton;
    exportButton->setText("Export");
    exportButton->setIcon(makeIcon(IconId::Report));
    exportButton->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    exportButton->setPopupMode(QToolButton::InstantPopup);
    exportButton->setMenu(mainWindow_.findChild<QMenu*>("export"));
    actions_.emplace_back(toolBar->addWidget(exportButton), EnableCondition::HasData);
}

bool ActionController::isConditionMet(EnableCondition enableCondition) const {
    const Document& document = context_.document;
    const bool isIdle = !context_.computeController.getJobRunner().isBusy() &&
                        !context_.storage.getReadRunner().isBusy();
    switch (enableCondition) {
        case EnableCondition::Always: return true;
        case EnableCondition::HasData: return document.getDataset() != nullptr;
        case EnableCondition::HasModel: return document.getState().model != nullptr;
        case EnableCondition::HasScores: return document.getScores() != nullptr;
        case EnableCondition::IsIdle: return isIdle;
        case EnableCondition::IsIdleWithData: return isIdle && document.getDataset();
        case EnableCondition::IsIdleWithModel:
            return isIdle && document.getDataset() && document.getState().model;
        case EnableCondition::HasRunningJob: break;
    }
    return !isIdle || context_.storage.getWriteRunner().isBusy();
}

void ActionController::updateEnabledActions() {
    for (const auto& [action, enableCondition] : actions_)
        action->setEnabled(isConditionMet(enableCondition));
}

}  // namespace mscred::ui
