#include "ui/workspace.h"

#include <QAction>
#include <QBoxLayout>
#include <QDockWidget>
#include <QSplitter>
#include <QTabBar>
#include <QTabWidget>

#include "ui/panels/panels.h"
#include "ui/plots/diagnostic_plots.h"
#include "ui/plots/score_plots.h"
#include "ui/plots/trend_plot.h"
#include "ui/style/widgets.h"

namespace mscred::ui {
namespace {

QWidget* wrapInCard(QWidget* plot) {
    auto* layout = new QVBoxLayout;
    layout->addWidget(plot);
    return makeCard(layout, 2);
}

}  // namespace

Workspace::Workspace(ApplicationContext& context, FileDialogController& fileDialogs)
    : context_(context) {
    setWindowFlags(Qt::Widget);
    setContentsMargins(5, 0, 5, 0);
    setDockOptions(AllowNestedDocks | AllowTabbedDocks);
    setTabPosition(Qt::AllDockWidgetAreas, QTabWidget::North);
    setCorner(Qt::BottomLeftCorner, Qt::LeftDockWidgetArea);
    setCentralWidget(makeCentralWidget());
    addPanel("Sensors", makeSensorPanel(context));
    addPanel("Model", makeModelPanel(context));
    addPanel("Events", makeEventPanel(context));
    addPanel("Signatures", makeSignaturePanel(context));
    addPanel("Training", makeTrainingPanel(context));
    addPanel("Backends", makeBackendPanel(context, fileDialogs));
    addPanel("Alarm", makeAlarmPanel(context));
    addPanel("Contributors", makeContributorPanel(context));
    addPanel("Pair", wrapInCard(new PairPlot(context)));

    applyDefaultDocking();

    // Each state change raises the panel that displays its result.
    connect(&context.computeController, &ComputeController::trainingStarted, this,
            [this] { raiseDockWidget("Training"); });
    connect(&context.computeController, &ComputeController::comparisonStarted, this,
            [this] { raiseDockWidget("Backends"); });
    connect(&context.document, &Document::scoresChanged, this, [this] {
        if (!context_.document.getScores()) return;
        for (const char* title : {"Signatures", "Alarm"}) findDockWidget(title)->raise();
    });
    connect(&context.viewState, &ViewState::eventExplained, this, [this] {
        for (const char* title : {"Signatures", "Contributors"}) findDockWidget(title)->raise();
    });
    connect(&context.viewState, &ViewState::pairChanged, this, [this] {
        if (context_.viewState.getSelectedPair()) raiseDockWidget("Pair");
    });
}

QWidget* Workspace::makeCentralWidget() {
    auto* tabs = assignObjectName(new QTabWidget, "timeTabs");
    tabs->setDocumentMode(true);
    tabs->tabBar()->setDrawBase(false);
    auto* trendPlot = new TrendPlot(context_);
    connect(&context_.document, &Document::datasetOpened, trendPlot,
            qOverload<>(&QWidget::setFocus), Qt::QueuedConnection);
    tabs->addTab(wrapInCard(trendPlot), "Trends");
    tabs->addTab(wrapInCard(new ContributionMapPlot(context_)), "Contribution map");
    QWidget* scoreCard = wrapInCard(new ScorePlot(context_));
    QWidget* pcaCard = wrapInCard(new PcaPlot(context_));
    splitter_ = new QSplitter(Qt::Vertical);
    splitter_->setChildrenCollapsible(false);
    splitter_->addWidget(tabs);
    splitter_->addWidget(scoreCard);
    splitter_->addWidget(pcaCard);
    connect(&context_.document, &Document::pcaChanged, pcaCard,
            [this, pcaCard] { pcaCard->setVisible(context_.document.getState().comparePca); });
    // Without a model the score plot shows only a placeholder, so it shrinks to its minimum height.
    connect(&context_.document, &Document::scoresChanged, scoreCard, [this, scoreCard] {
        scoreCard->setMaximumHeight(context_.document.getState().model
                                        ? QWIDGETSIZE_MAX
                                        : scoreCard->minimumSizeHint().height());
    });
    return splitter_;
}

void Workspace::addPanel(const char* title, QWidget* panel) {
    QDockWidget* dockWidget =
        dockWidgets_.emplace_back(assignObjectName(new QDockWidget(title, this), title));
    dockWidget->setWidget(panel);

    connect(dockWidget, &QDockWidget::visibilityChanged, this, &Workspace::refreshTitleBars,
            Qt::QueuedConnection);
    connect(dockWidget, &QDockWidget::topLevelChanged, this, &Workspace::refreshTitleBars,
            Qt::QueuedConnection);
}

QDockWidget* Workspace::findDockWidget(const char* title) const {
    return findChild<QDockWidget*>(title, Qt::FindDirectChildrenOnly);
}

void Workspace::raiseDockWidget(const char* title) {
    findDockWidget(title)->show();
    findDockWidget(title)->raise();
}

void Workspace::setRearranging(bool isRearranging) {
    isRearranging_ = isRearranging;
    refreshTitleBars();
}

void Workspace::refreshTitleBars() {
    for (QDockWidget* panel : dockWidgets_) {
        const bool isTabbed = std::ranges::any_of(
            tabifiedDockWidgets(panel),
            [](const QDockWidget* other) { return other->toggleViewAction()->isChecked(); });
        const bool hidesTitleBar = isTabbed && !isRearranging_ && !panel->isFloating();
        const QWidget* emptyTitleBar = panel->titleBarWidget();
        if (hidesTitleBar == (emptyTitleBar != nullptr)) continue;
        panel->setTitleBarWidget(hidesTitleBar ? new QSplitter : nullptr);
        delete emptyTitleBar;
    }
}

void Workspace::resetLayout() {
    applyDefaultDocking();
    applyDefaultSizes();
}

void Workspace::applyDefaultDocking() {
    for (QDockWidget* panel : dockWidgets_) {
        panel->setFloating(false);
        removeDockWidget(panel);
    }
    for (const char* title : {"Sensors", "Model"})
        addDockWidget(Qt::LeftDockWidgetArea, findDockWidget(title));
    for (const char* title : {"Events", "Signatures"})
        addDockWidget(Qt::BottomDockWidgetArea, findDockWidget(title));
    addDockWidget(Qt::RightDockWidgetArea, findDockWidget("Alarm"));
    for (const char* title : {"Training", "Backends"})
        tabifyDockWidget(findDockWidget("Signatures"), findDockWidget(title));
    for (const char* title : {"Contributors", "Pair"})
        tabifyDockWidget(findDockWidget("Alarm"), findDockWidget(title));
    for (QDockWidget* panel : dockWidgets_) panel->show();
    for (const char* title : {"Signatures", "Alarm"}) findDockWidget(title)->raise();
    refreshTitleBars();
}

void Workspace::applyDefaultSizes() {
    hasInitialSizes_ = true;
    const int sideWidth = 20 * fontMetrics().height();
    const int remainingWidth = width() - sideWidth;
    resizeDocks({findDockWidget("Sensors"), findDockWidget("Alarm"), findDockWidget("Events"),
                 findDockWidget("Signatures")},
                {sideWidth, sideWidth, remainingWidth * 58 / 100, remainingWidth * 42 / 100},
                Qt::Horizontal);
    resizeDocks({findDockWidget("Sensors"), findDockWidget("Model"), findDockWidget("Events")},
                {height() * 60 / 100, height() * 40 / 100, height() * 35 / 100}, Qt::Vertical);
    splitter_->setSizes({height() * 64, height() * 36, height() * 22});
}

void Workspace::showEvent(QShowEvent* event) {
    // The sizes are fractions of this widget's size, which is unknown until it is shown.
    if (!hasInitialSizes_) applyDefaultSizes();
    QMainWindow::showEvent(event);
}

WorkspaceLayout Workspace::saveLayout() const {
    const ViewState& viewState = context_.viewState;
    return {.panelState = saveState().toStdString(),
            .plotState = splitter_->saveState().toStdString(),
            .visibleFrom = viewState.getVisibleInterval().from,
            .visibleTo = viewState.getVisibleInterval().to,
            .cursorRow = viewState.getCursorRow(),
            .isLogarithmic = viewState.getDisplayOptions().isLogarithmic,
            .showsScaleErrors = viewState.getDisplayOptions().showsScaleErrors};
}

void Workspace::restoreLayout(const WorkspaceLayout& layout) {
    if (restoreState(QByteArray::fromStdString(layout.panelState))) hasInitialSizes_ = true;
    splitter_->restoreState(QByteArray::fromStdString(layout.plotState));
    refreshTitleBars();
    ViewState& viewState = context_.viewState;
    viewState.setVisibleInterval({layout.visibleFrom, layout.visibleTo});
    viewState.setCursorRow(layout.cursorRow);
    viewState.setDisplayOptions(
        {viewState.getDisplayOptions().tool, layout.isLogarithmic, layout.showsScaleErrors});
}

}  // namespace mscred::ui
