#pragma once

#include <QLockFile>
#include <QTimer>

#include "ui/document/storage_controller.h"

namespace mscred::ui {

/// An autosave file, and the lock that marks it as owned by a running application.
struct AutosaveFile {
    explicit AutosaveFile(std::filesystem::path path);

    /// Takes the lock unless a running process holds it.
    bool tryLock();
    void remove() const;

    const std::filesystem::path path;
    QLockFile lock;
};

/// Keeps a snapshot of the unsaved project in the user's data directory. Each main window has its
/// own file and deletes it on a normal exit, so a file whose lock can be taken is left from a
/// crash.
class Autosave : public QObject {
    Q_OBJECT

public:
    Autosave(Document& document, ComputeController& computeController, StorageController& storage);
    ~Autosave() override;

    /// Locks and returns the newest file that no running application owns, or returns nullptr.
    std::shared_ptr<AutosaveFile> claimOrphanedFile() const;
    /// Opens `file` as unsaved work. Once that has succeeded, later autosaves go to `file`.
    void recoverFrom(std::shared_ptr<AutosaveFile> file);

    /// Whether the last change of the document has been written, or has failed to be written.
    bool isUpToDate() const { return !isDirty_ && !jobs_->isBusy(); }

signals:
    void statusMessagePosted(const QString& message);

private:
    void scheduleWrite();
    void writeSnapshot();
    void adoptRecoveredFile(const std::filesystem::path& path);

    Document& document_;
    ComputeController& computeController_;
    StorageController& storage_;
    std::shared_ptr<AutosaveFile> file_;
    std::shared_ptr<AutosaveFile> recoveringFile_;
    bool isDirty_ = false;
    QTimer writeTimer_;
    QTimer retryTimer_;
    std::unique_ptr<JobRunner> jobs_ = std::make_unique<JobRunner>();
};

}  // namespace mscred::ui
