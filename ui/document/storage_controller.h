#pragma once

#include "core/project/project_file.h"
#include "ui/document/compute_controller.h"

namespace mscred::ui {

enum class ExportFormat { Html, Pdf, EventsCsv, ScoresCsv, Json };

/// Reads and writes files on worker threads. A failed operation leaves the Document unchanged.
class StorageController : public QObject {
    Q_OBJECT

public:
    using Path = std::filesystem::path;
    using Paths = std::vector<Path>;

    StorageController(Document& document, ComputeController& computeController);

    JobRunner& getReadRunner() { return readRunner_; }
    JobRunner& getWriteRunner() { return writeRunner_; }
    /// Returns an empty path until a project has been saved or opened.
    const Path& getProjectPath() const { return projectPath_; }

    /// The open model scores the new data if that contains its training rows. For other data with
    /// the model's sensors, the user is asked.
    void openData(const Paths& paths, const ImportOptions& options);
    /// Imports the open files again with `options`. Ranges and annotations keep their timestamps.
    void reimportData(const ImportOptions& options);
    void openDemo();
    /// If not empty, `relocatedPaths` replaces the data file paths that the project stores.
    void openProject(const Path& path, const Paths& relocatedPaths = {});

    /// Requires a dataset.
    Project createSnapshot() const;
    /// `onSuccess` runs only after the file has been written completely.
    void saveProject(const Path& path, const WorkspaceLayout& layout,
                     std::function<void()> onSuccess = {});
    void saveModel(const Path& path, std::function<void()> onSuccess = {});
    void exportResults(ExportFormat format, const Path& path);
    /// Calls `writeCallback` on the worker thread, or reports an error if `path` is an open data,
    /// project or model file.
    void writeOutputFile(const Path& path, std::function<void(const JobControl&)> writeCallback);

signals:
    /// A data file or a project has been opened or saved, and belongs in the recent-files list.
    void recentFileAdded(const std::filesystem::path& path);
    void layoutLoaded(const mscred::WorkspaceLayout& layout);
    void autosaveOpened(const std::filesystem::path& path);
    void importOptionsRequested(const mscred::ui::StorageController::Paths& paths,
                                const mscred::ImportOptions& options);
    void dataMissing(const std::filesystem::path& projectPath,
                     const std::filesystem::path& dataPath);
    void statusMessagePosted(const QString& message);
    void errorOccurred(const mscred::ui::ErrorMessage& errorMessage);

private:
    void startReadJob(JobRunner::Task task, JobRunner::ErrorHandler onError);
    void applyLoadedData(const std::shared_ptr<const Dataset>& dataset);
    void applyLoadedProject(const std::shared_ptr<const Dataset>& dataset, const Project& project,
                            QString warning);
    void startProject(const std::shared_ptr<const Dataset>& dataset, ProjectState state);
    void startWriteJob(const Path& path, const Paths& protectedPaths,
                       std::function<void(const JobControl&)> writeCallback,
                       std::function<void()> onSuccess);
    void markModelWritten(const std::shared_ptr<const Model>& model);
    JobRunner::ErrorHandler makeErrorHandler(const QString& title);
    JobRunner::ErrorHandler makeImportErrorHandler(
        const Paths& paths, const ImportOptions& options,
        std::function<void(const ImportOptions&)> retryCallback);

    Document& document_;
    ComputeController& computeController_;
    Path projectPath_;
    Path modelPath_;
    JobRunner readRunner_;
    JobRunner writeRunner_;
};

}  // namespace mscred::ui
