#include "ui/file_dialog_controller.h"

#include <QBuffer>
#include <QDateTime>
#include <QFileInfo>
#include <QSettings>

#include "core/base/atomic_file.h"
#include "core/io/model/model_file.h"
#include "ui/dialogs/file_dialogs.h"
#include "ui/dialogs/import_dialog.h"
#include "ui/dialogs/prompts.h"
#include "ui/plots/plot.h"
#include "ui/style/widgets.h"

namespace mscred::ui {
namespace {

FileType getDataFileType() {
    return {
        "Data and projects",
        {"csv", "tsv", "txt", "dat", "log", "xlsx", "h5", "hdf5", "hdf", "nc", "npy", "mscred"}};
}

StorageController::Paths toPaths(const QStringList& files) {
    StorageController::Paths paths;
    for (const QString& file : files) paths.push_back(toPath(file));
    return paths;
}

}  // namespace

FileDialogController::FileDialogController(ApplicationContext& context, QWidget& mainWindow)
    : context_(context), mainWindow_(mainWindow) {
    connect(&context.storage, &StorageController::recentFileAdded, this,
            &FileDialogController::addRecentFile);
    connect(&context.storage, &StorageController::dataMissing, this,
            &FileDialogController::promptForMovedData);
    connect(&context.storage, &StorageController::importOptionsRequested, this,
            [this](const StorageController::Paths& paths, const ImportOptions& options) {
                const auto& dataset = context_.document.getDataset();
                showImportDialog(paths, options, dataset && dataset->getPaths() == paths);
            });
}

QStringList FileDialogController::getRecentFiles() {
    return QSettings().value("recent").toStringList();
}

void FileDialogController::addRecentFile(const std::filesystem::path& path) {
    constexpr int kMaxRecentFileCount = 8;
    QStringList paths = QStringList{formatPath(path)} + getRecentFiles();
    paths.removeDuplicates();
    QSettings().setValue("recent", paths.mid(0, kMaxRecentFileCount));
    emit recentFilesChanged();
}

void FileDialogController::chooseOutputFile(const QString& title, const QString& fileNameSuffix,
                                            const PathCallback& onChosen) {
    const auto& dataset = context_.document.getDataset();
    showSaveDialog(
        mainWindow_, title,
        (dataset ? formatPath(dataset->files.front().path.stem()) : "mscred") + fileNameSuffix,
        [onChosen](const QString& file) { onChosen(toPath(file)); });
}

void FileDialogController::chooseAndOpenFiles() {
    showOpenDialog(mainWindow_, "Open data or a project", getDataFileType(),
                   FileSelection::Multiple, [this](const QStringList& files) { openFiles(files); });
}

void FileDialogController::openFiles(const QStringList& files, bool showPreview) {
    const StorageController::Paths paths = toPaths(files);
    if (paths.size() == 1 && isProjectFile(paths[0]))
        return confirmDiscardChanges([this, paths] { context_.storage.openProject(paths[0]); });
    if (paths.size() == 1 && isModelFile(paths[0])) return loadModel(paths[0]);
    if (showPreview) return showImportDialog(paths, {}, false);
    confirmDiscardChanges([this, paths] { context_.storage.openData(paths, {}); });
}

void FileDialogController::openDemo() {
    confirmDiscardChanges([this] { context_.storage.openDemo(); });
}

void FileDialogController::changeImportOptions() {
    showImportDialog(context_.document.getDataset()->getPaths(),
                     context_.document.getDataset()->options, true);
}

void FileDialogController::showImportDialog(const StorageController::Paths& paths,
                                            const ImportOptions& options, bool isReimport) {
    auto* dialog = new ImportDialog(paths, options, &mainWindow_);
    connect(dialog, &QDialog::accepted, this, [this, dialog, paths, isReimport] {
        if (isReimport) return context_.storage.reimportData(dialog->getOptions());
        confirmDiscardChanges([this, paths, selectedOptions = dialog->getOptions()] {
            context_.storage.openData(paths, selectedOptions);
        });
    });
    dialog->open();
}

void FileDialogController::promptForMovedData(const std::filesystem::path& projectPath,
                                              const std::filesystem::path& dataPath) {
    const auto locateData = [this, projectPath] {
        showOpenDialog(mainWindow_, "Locate the project's data", getDataFileType(),
                       FileSelection::Multiple, [this, projectPath](const QStringList& files) {
                           context_.storage.openProject(projectPath, toPaths(files));
                       });
    };
    showErrorMessage(&mainWindow_,
                     {"The data has moved",
                      "This project's data is no longer at " + formatPath(dataPath) + ".",
                      {{"Locate it…", locateData}}});
}

void FileDialogController::chooseAndLoadModel() {
    showOpenDialog(mainWindow_, "Load a model", {"Models", {"h5"}}, FileSelection::Single,
                   [this](const QStringList& files) { loadModel(toPath(files.front())); });
}

void FileDialogController::loadModel(const std::filesystem::path& path) {
    const auto load = [this, path] { context_.computeController.loadModel(path); };
    if (!context_.document.getState().model && !context_.computeController.isTraining())
        return load();
    confirmDiscardChanges(load);
}

void FileDialogController::confirmAndTrain() {
    const auto train = [this] { context_.computeController.startTraining(); };
    if (!context_.document.hasUnsavedModel()) return train();
    showErrorMessage(
        &mainWindow_,
        {"Replace the unsaved model?",
         toQString(formatModelSummary(*context_.document.getState().model)) +
             ", is not saved in a project or a model file. Training replaces it and its "
             "threshold.",
         {{"Save the model…", [this, train] { saveModel(train); }}, {"Replace", train}}});
}

bool FileDialogController::offerRecovery() {
    const std::shared_ptr<AutosaveFile> file = context_.autosave.claimOrphanedFile();
    if (!file) return false;
    const auto recover = [this, file] {
        confirmDiscardChanges([this, file] { context_.autosave.recoverFrom(file); });
    };
    const auto discard = [this, file] {
        file->remove();
        offerRecovery();
    };
    const QDateTime writeTime = QFileInfo(formatPath(file->path)).lastModified();
    showErrorMessage(
        &mainWindow_,
        {"Recover unsaved work?",
         "MSCRED Workbench did not exit normally. Its ranges, model, verdicts and notes "
         "were autosaved at " +
             writeTime.toString("yyyy-MM-dd hh:mm") +
             ". If you cancel, they remain available from File ▸ Recover unsaved work.",
         {{"Recover", recover}, {"Discard", discard}}});
    return true;
}

void FileDialogController::saveProject(bool promptForPath, const std::function<void()>& onSuccess) {
    const auto save = [this, onSuccess](const std::filesystem::path& path) {
        context_.storage.saveProject(path, layoutProvider(), onSuccess);
    };
    if (!promptForPath && !context_.storage.getProjectPath().empty())
        return save(context_.storage.getProjectPath());
    chooseOutputFile("Save the project", ".mscred", save);
}

void FileDialogController::saveModel(const std::function<void()>& onSuccess) {
    chooseOutputFile("Save the model", "-model.h5",
                     [this, onSuccess](const std::filesystem::path& path) {
                         context_.storage.saveModel(path, onSuccess);
                     });
}

void FileDialogController::exportResults(ExportFormat format) {
    constexpr std::array kFileNameSuffixes{"-report.html", "-report.pdf", "-events.csv",
                                           "-scores.csv", "-results.json"};
    chooseOutputFile("Export", kFileNameSuffixes[std::to_underlying(format)],
                     [this, format](const std::filesystem::path& path) {
                         context_.storage.exportResults(format, path);
                     });
}

void FileDialogController::saveImage(QWidget& plot) {
    const QString fileNameSuffix = "-" + getPlotTitle(plot).toLower().replace(' ', '-') + ".png";
    chooseOutputFile("Save the plot", fileNameSuffix,
                     [this, image = plot.grab().toImage()](const std::filesystem::path& path) {
                         context_.storage.writeOutputFile(path, [image, path](const JobControl&) {
                             QBuffer buffer;
                             if (!image.save(&buffer, "PNG"))
                                 throw std::runtime_error("The plot could not be encoded as PNG.");
                             writeFileAtomically(path, buffer.data().toStdString());
                         });
                     });
}

bool FileDialogController::hasUnsavedChanges() const {
    return context_.document.getDataset() &&
           (context_.document.isModified() || context_.computeController.isTraining());
}

void FileDialogController::confirmDiscardChanges(const std::function<void()>& onConfirmed) {
    if (!hasUnsavedChanges()) return onConfirmed();
    const bool isTraining = context_.computeController.isTraining();
    showErrorMessage(
        &mainWindow_,
        {"Save your work first?",
         isTraining ? "Training is still running. It resumes from its last checkpoint if you train "
                      "again with the same ranges, sensors and settings. To use the best model so "
                      "far, cancel and press Stop."
                    : "The ranges, model, threshold and notes have changes that are not "
                      "saved in a project.",
         {{"Save…", [this, onConfirmed] { saveProject(false, onConfirmed); }},
          {"Discard", onConfirmed}}});
}

}  // namespace mscred::ui
