#pragma once

#include <QObject>
#include <QRunnable>
#include <QString>
#include <QThreadPool>
#include <deque>
#include <exception>
#include <mutex>

#include "core/base/job_control.h"

namespace mscred::ui {

/// Runs blocking tasks in FIFO order on a QThreadPool of one thread, and delivers each result on
/// the UI thread. It does not use QPromise, which drops the result of a cancelled task: a stopped
/// training must still deliver its best model.
class JobRunner : public QObject, private QRunnable {
    Q_OBJECT

public:
    /// Runs on the UI thread after the task has returned.
    using CompletionHandler = std::function<void()>;
    /// Runs on the worker thread, so it must own or share all data that it reads.
    using Task = std::function<CompletionHandler(const JobControl&)>;
    /// Runs on the UI thread with the task's exception. It is not called for CancelledError.
    using ErrorHandler = std::function<void(const std::exception_ptr&)>;

    struct Progress {
        QString activity;
        double fraction = -1.0;  ///< Negative while unknown.
    };

    JobRunner();
    /// Stops the running job and waits for it. No handler is called.
    ~JobRunner() override;

    void startJob(const QString& activity, Task task, ErrorHandler onError);
    /// Like startJob(), but first discards the queued jobs that have not started. Views use it when
    /// only the latest result matters.
    void startJobReplacingQueued(Task task, ErrorHandler onError);
    /// Requests every job to stop. A job that still returns a CompletionHandler has it called.
    void requestStop();
    /// Requests every job to stop, and discards all pending results.
    void cancelAndDiscardResults();

    bool isBusy() const { return pendingJobCount_ > 0; }
    Progress getProgress() const;

signals:
    void busyChanged(bool isNowBusy);
    void resultReady(QPrivateSignal);

private:
    struct Job {
        QString activity;
        Task task;
        ErrorHandler onError;
        std::stop_token stopToken;
        int generation = 0;
    };

    struct Result {
        CompletionHandler onCompletion;
        int generation = 0;
    };

    /// Runs the first queued job, if there is one. The pool calls it once for each startJob().
    void run() override;
    void deliverResult();
    /// Returns the number of jobs that it has discarded.
    int discardQueuedJobs();
    CompletionHandler runJob(const Job& job);
    void setPendingJobCount(int jobCount);

    int pendingJobCount_ = 0;
    int generation_ = 0;
    std::stop_source stopSource_;

    /// Jobs and results pass through these queues, not through Qt's, because ThreadSanitizer cannot
    /// see Qt's synchronisation.
    mutable std::mutex mutex_;
    std::deque<Job> queue_;
    std::deque<Result> results_;
    Progress progress_;
    QThreadPool pool_;  ///< Last, because its destructor waits for run().
};

}  // namespace mscred::ui
