#pragma once

#include <QWidget>

#include "ui/document/application_context.h"

namespace mscred::ui {

/// Shows the file, import and confirmation dialogs that precede each StorageController operation.
class FileDialogController : public QObject {
    Q_OBJECT

public:
    using PathCallback = std::function<void(const std::filesystem::path&)>;

    FileDialogController(ApplicationContext& context, QWidget& mainWindow);

    static QStringList getRecentFiles();

    void chooseAndOpenFiles();
    /// Opens a project, a model or data files. For data files, `showPreview` shows the import
    /// dialog first.
    void openFiles(const QStringList& files, bool showPreview = true);
    void openDemo();
    void changeImportOptions();
    void chooseAndLoadModel();
    void loadModel(const std::filesystem::path& path);
    /// Starts training, after asking if that would replace an unsaved model.
    void confirmAndTrain();
    /// Offers the newest autosave that a crash has left. Returns false if there is none.
    bool offerRecovery();

    /// `onSuccess` runs after the project file has been written.
    void saveProject(bool promptForPath, const std::function<void()>& onSuccess = {});
    void saveModel(const std::function<void()>& onSuccess = {});
    void exportResults(ExportFormat format);
    void saveImage(QWidget& plot);
    /// The default file name is the data file's stem plus `fileNameSuffix`, such as "-events.csv".
    void chooseOutputFile(const QString& title, const QString& fileNameSuffix,
                          const PathCallback& onChosen);

    bool hasUnsavedChanges() const;
    /// Calls `onConfirmed`, after a Save, Discard or Cancel prompt if there are unsaved changes.
    void confirmDiscardChanges(const std::function<void()>& onConfirmed);

    /// Returns the dock layout and view state that a project file stores.
    std::function<WorkspaceLayout()> layoutProvider;

signals:
    void recentFilesChanged();

private:
    void showImportDialog(const StorageController::Paths& paths, const ImportOptions& options,
                          bool isReimport);
    void promptForMovedData(const std::filesystem::path& projectPath,
                            const std::filesystem::path& dataPath);
    void addRecentFile(const std::filesystem::path& path);

    ApplicationContext& context_;
    QWidget& mainWindow_;
};

}  // namespace mscred::ui
