#include "ui/main_window.h"

#include <QApplication>
#include <QDropEvent>
#include <QLabel>
#include <QMimeData>
#include <QProgressBar>
#include <QScreen>
#include <QSettings>
#include <QStackedWidget>
#include <QStatusBar>
#include <clocale>

#include "ui/dialogs/prompts.h"
#include "ui/panels/panels.h"
#include "ui/style/theme.h"
#include "ui/style/widgets.h"

namespace mscred::ui {
namespace {

QStringList getDroppedFiles(const QDropEvent& event) {
    QStringList files;
    for (const QUrl& url : event.mimeData()->urls()) {
        if (url.isLocalFile()) files << url.toLocalFile();
    }
    return files;
}

}  // namespace

void setUpApplication() {
    // QApplication applies the user's locale, which changes the decimal separator of strtod.
    std::setlocale(LC_NUMERIC, "C");
    QApplication::setOrganizationName("mscred");
    QApplication::setApplicationName("mscred-gui");
    QApplication::setApplicationVersion(MSCRED_VERSION);
    QApplication::setDesktopFileName("mscred");
    QApplication::setWindowIcon(QIcon(":/mscred.png"));
    const bool isDesktopDark = QApplication::palette().window().color().lightness() < 128;
    applyTheme(QSettings().value("dark", isDesktopDark).toBool());
}

MainWindow::MainWindow() {
    auto* pages = new QStackedWidget;
    pages->addWidget(makeWelcomePage(fileDialogs_));
    pages->addWidget(workspace_);
    setCentralWidget(pages);
    setAcceptDrops(true);
    addStatusBar();
    fileDialogs_.layoutProvider = [this] { return workspace_->saveLayout(); };

    Document& document = context_.document;
    connect(&document, &Document::datasetOpened, this,
            [this, pages] { pages->setCurrentWidget(workspace_); });
    connect(&document, &Document::modifiedChanged, this, &MainWindow::updateTitle);
    connect(&context_.storage, &StorageController::layoutLoaded, workspace_,
            &Workspace::restoreLayout);
    const auto showError = [this](const ErrorMessage& errorMessage) {
        isCloseConfirmed_ = false;
        showErrorMessage(this, errorMessage);
    };
    connect(&context_.computeController, &ComputeController::errorOccurred, this, showError);
    connect(&context_.storage, &StorageController::errorOccurred, this, showError);
    connect(&document, &Document::errorOccurred, this,
            [showError](const QString& text) { showError({"Cannot update the view", text}); });

    // Polishing the panels while the welcome page is shown avoids a stall when data is opened.
    QTimer::singleShot(0, workspace_, [this] { workspace_->ensurePolished(); });
    updateTitle();
    if (restoreGeometry(QSettings().value("geometry").toByteArray())) return;
    constexpr QSize kPreferredSize(1600, 960);
    resize(kPreferredSize.boundedTo(screen()->availableSize()));
    if (size() != kPreferredSize) setWindowState(Qt::WindowMaximized);
}

MainWindow::~MainWindow() {
    // The panels reference context_, so they must be destroyed first.
    delete centralWidget();
}

void MainWindow::addStatusBar() {
    activityLabel_ = makeLabel({}, "muted");
    activityLabel_->setWordWrap(false);
    progressBar_ = assignObjectName(new QProgressBar, "progress");
    progressBar_->setTextVisible(false);
    progressBar_->setFixedWidth(180);
    statusBar()->setContentsMargins(4, 0, 8, 0);
    statusBar()->setSizeGripEnabled(false);
    statusBar()->addPermanentWidget(activityLabel_);
    statusBar()->addPermanentWidget(progressBar_);
    statusBar()->addPermanentWidget(makeModelSummary(context_));
    const auto showStatusMessage = [this](const QString& message) {
        statusBar()->showMessage(message, 12'000);
    };
    connect(&context_.computeController, &ComputeController::statusMessagePosted, this,
            showStatusMessage);
    connect(&context_.storage, &StorageController::statusMessagePosted, this, showStatusMessage);
    connect(&context_.autosave, &Autosave::statusMessagePosted, this, showStatusMessage);
    for (const JobRunner* jobRunner : context_.getJobRunners())
        connect(jobRunner, &JobRunner::busyChanged, this, &MainWindow::updateProgress);
    connect(&progressTimer_, &QTimer::timeout, this, &MainWindow::updateProgress);
    updateProgress();
}

void MainWindow::updateProgress() {
    constexpr int kProgressMaximum = 1000;
    const auto jobRunners = context_.getJobRunners();
    const auto* busyRunner = std::ranges::find_if(jobRunners, &JobRunner::isBusy);
    progressBar_->setVisible(busyRunner != jobRunners.end());
    if (busyRunner == jobRunners.end()) {
        activityLabel_->clear();
        progressTimer_.stop();
    } else {
        const JobRunner::Progress progress = (*busyRunner)->getProgress();
        activityLabel_->setText(progress.activity + "…");
        progressBar_->setMaximum(progress.fraction < 0 ? 0 : kProgressMaximum);
        progressBar_->setValue(static_cast<int>(progress.fraction * kProgressMaximum));
        progressTimer_.start(100);
    }
    if (isCloseConfirmed_ && !context_.storage.getWriteRunner().isBusy()) close();
}

void MainWindow::updateTitle() {
    QString title = "MSCRED Workbench";
    if (const auto& dataset = context_.document.getDataset()) {
        const std::filesystem::path& projectPath = context_.storage.getProjectPath();
        QString name = formatPath(
            (projectPath.empty() ? dataset->files.front().path : projectPath).filename());
        title = name.replace("[*]", "[*][*]") + (context_.document.isModified() ? "*" : "") +
                " – " + title;
    }
    setWindowTitle(title);
}

void MainWindow::openCommandLineFiles(const QStringList& files, const QString& modelPath) {
    const auto loadModel = [this, modelPath] {
        if (!modelPath.isEmpty()) fileDialogs_.loadModel(toPath(modelPath));
    };
    fileDialogs_.offerRecovery();
    if (files.isEmpty()) return loadModel();
    connect(&context_.document, &Document::datasetOpened, this, loadModel,
            static_cast<Qt::ConnectionType>(Qt::QueuedConnection | Qt::SingleShotConnection));
    fileDialogs_.openFiles(files, false);
}

void MainWindow::closeEvent(QCloseEvent* event) {
    if (!isCloseConfirmed_ && fileDialogs_.hasUnsavedChanges()) {
        event->ignore();
        return fileDialogs_.confirmDiscardChanges([this] {
            isCloseConfirmed_ = true;
            close();
        });
    }
    // A pending write finishes first; updateProgress() then closes the main window.
    isCloseConfirmed_ = context_.storage.getWriteRunner().isBusy();
    if (isCloseConfirmed_) return event->ignore();
    for (JobRunner* jobRunner : context_.getJobRunners()) jobRunner->cancelAndDiscardResults();
    QSettings().setValue("geometry", saveGeometry());
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    event->setDropAction(Qt::CopyAction);
    event->setAccepted(!getDroppedFiles(*event).isEmpty());
}

void MainWindow::dropEvent(QDropEvent* event) {
    const QStringList files = getDroppedFiles(*event);
    if (files.isEmpty()) return;
    // With Qt::MoveAction, the file manager would delete the source files.
    event->setDropAction(Qt::CopyAction);
    event->accept();
    fileDialogs_.openFiles(files);
}

}  // namespace mscred::ui
