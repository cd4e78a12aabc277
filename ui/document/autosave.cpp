#include "ui/document/autosave.h"

#include <QDir>
#include <QStandardPaths>
#include <QUuid>

#include "ui/document/remedies.h"
#include "ui/style/widgets.h"

namespace mscred::ui {
namespace {

/// Changes within this interval, such as the keystrokes of a note, are written together.
constexpr std::chrono::milliseconds kWriteDelay{300};
constexpr std::chrono::seconds kRetryDelay{10};

QDir getAutosaveDirectory() {
    return QStandardPaths::writableLocation(QStandardPaths::AppDataLocation) + "/autosave";
}

}  // namespace

AutosaveFile::AutosaveFile(std::filesystem::path path)
    : path(std::move(path)), lock(formatPath(this->path) + ".lock") {
    lock.setStaleLockTime(0);  // A lock is stale when its process has ended, never by its age.
}

bool AutosaveFile::tryLock() {
    return lock.isLocked() || lock.tryLock();
}

void AutosaveFile::remove() const {
    QFile::remove(formatPath(path));
}

Autosave::Autosave(Document& document, ComputeController& computeController,
                   StorageController& storage)
    : document_(document),
      computeController_(computeController),
      storage_(storage),
      file_(std::make_shared<AutosaveFile>(toPath(getAutosaveDirectory().filePath(
          QUuid::createUuid().toString(QUuid::Id128) + ".mscred")))) {
    writeTimer_.setSingleShot(true);
    retryTimer_.setSingleShot(true);
    connect(&writeTimer_, &QTimer::timeout, this, &Autosave::writeSnapshot);
    connect(&retryTimer_, &QTimer::timeout, this, &Autosave::scheduleWrite);
    connect(&document, &Document::modifiedChanged, this, &Autosave::scheduleWrite);
    connect(&storage, &StorageController::autosaveOpened, this, &Autosave::adoptRecoveredFile);
}

Autosave::~Autosave() {
    jobs_.reset();  // Waits for a write, which would otherwise recreate the file.
    file_->remove();
}

std::shared_ptr<AutosaveFile> Autosave::claimOrphanedFile() const {
    // A recovery that failed, for example because the data had moved, still holds its lock.
    if (recoveringFile_ && QFile::exists(formatPath(recoveringFile_->path))) return recoveringFile_;
    const QDir directory = getAutosaveDirectory();
    for (const QString& name : directory.entryList({"*.mscred"}, QDir::Files, QDir::Time)) {
        auto file = std::make_shared<AutosaveFile>(toPath(directory.filePath(name)));
        // Its owner may have exited normally since the directory was listed.
        if (file->tryLock() && directory.exists(name)) return file;
    }
    return nullptr;
}

void Autosave::recoverFrom(std::shared_ptr<AutosaveFile> file) {
    recoveringFile_ = std::move(file);
    storage_.openProject(recoveringFile_->path);
}

void Autosave::adoptRecoveredFile(const std::filesystem::path& path) {
    if (!recoveringFile_ || recoveringFile_->path != path) return;
    jobs_->startJob(
        {},
        [previous = std::exchange(file_, std::move(recoveringFile_))](const JobControl&) {
            previous->remove();
            return JobRunner::CompletionHandler();
        },
        {});
}

void Autosave::scheduleWrite() {
    isDirty_ = true;
    if (!writeTimer_.isActive()) writeTimer_.start(kWriteDelay);
}

void Autosave::writeSnapshot() {
    if (jobs_->isBusy()) return scheduleWrite();
    isDirty_ = false;
    std::optional<Project> snapshot;
    if (document_.getDataset() && document_.isModified()) {
        snapshot = storage_.createSnapshot();
        snapshot->autosaveSource = storage_.getProjectPath();
    }
    jobs_->startJob(
        {},
        [this, file = file_, snapshot](const JobControl&) -> JobRunner::CompletionHandler {
            if (!snapshot) {
                file->remove();
                return {};
            }
            std::filesystem::create_directories(file->path.parent_path());
            if (!file->tryLock())
                throw std::runtime_error("Cannot create " + file->path.string() + ".lock");
            saveProject(*snapshot, file->path);
            return [this, model = snapshot->state.model] {
                computeController_.releaseCheckpoint(model);
            };
        },
        [this](const std::exception_ptr& failure) {
            emit statusMessagePosted("Autosave failed. " + describeException(failure));
            retryTimer_.start(kRetryDelay);
        });
}

}  // namespace mscred::ui
