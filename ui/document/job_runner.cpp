#include "ui/document/job_runner.h"

#include "ui/style/widgets.h"

namespace mscred::ui {

JobRunner::JobRunner() {
    setAutoDelete(false);
    pool_.setMaxThreadCount(1);
    // The thread never expires, because it could not be recreated while memory is exhausted.
    pool_.setExpiryTimeout(-1);
    connect(this, &JobRunner::resultReady, this, &JobRunner::deliverResult, Qt::QueuedConnection);
}

JobRunner::~JobRunner() {
    discardQueuedJobs();
    stopSource_.request_stop();
}

void JobRunner::startJob(const QString& activity, Task task, ErrorHandler onError) {
    {
        const std::lock_guard lock(mutex_);
        if (!isBusy()) progress_ = {activity};
        queue_.push_back(
            {activity, std::move(task), std::move(onError), stopSource_.get_token(), generation_});
    }
    pool_.start(this);
    setPendingJobCount(pendingJobCount_ + 1);
}

void JobRunner::startJobReplacingQueued(Task task, ErrorHandler onError) {
    const int discardedJobCount = discardQueuedJobs();
    startJob({}, std::move(task), std::move(onError));
    setPendingJobCount(pendingJobCount_ - discardedJobCount);
}

int JobRunner::discardQueuedJobs() {
    std::unique_lock lock(mutex_);
    const std::deque<Job> discardedJobs = std::exchange(queue_, {});
    lock.unlock();
    return static_cast<int>(discardedJobs.size());
}

void JobRunner::requestStop() {
    stopSource_.request_stop();
    stopSource_ = {};
}

void JobRunner::cancelAndDiscardResults() {
    requestStop();
    ++generation_;
    discardQueuedJobs();
    setPendingJobCount(0);
}

JobRunner::Progress JobRunner::getProgress() const {
    const std::lock_guard lock(mutex_);
    return progress_;
}

void JobRunner::run() {
    std::unique_lock lock(mutex_);
    if (queue_.empty()) return;
    const Job job = std::move(queue_.front());
    queue_.pop_front();
    progress_ = {job.activity};
    lock.unlock();

    CompletionHandler onCompletion = runJob(job);
    lock.lock();
    results_.push_back({std::move(onCompletion), job.generation});
    lock.unlock();
    emit resultReady({});
}

void JobRunner::deliverResult() {
    std::unique_lock lock(mutex_);
    const Result result = std::move(results_.front());
    results_.pop_front();
    lock.unlock();
    if (result.generation != generation_) return;
    if (result.onCompletion) result.onCompletion();
    // The count is decremented after the handler, so that isBusy() stays true if the handler starts
    // another job.
    if (result.generation == generation_) setPendingJobCount(pendingJobCount_ - 1);
}

JobRunner::CompletionHandler JobRunner::runJob(const Job& job) {
    const auto reportProgress = [this](std::string_view activity, double fraction) {
        const std::lock_guard lock(mutex_);
        progress_ = {toQString(activity), fraction};
    };
    try {
        return job.task({job.stopToken, reportProgress});
    } catch (const CancelledError&) {
        return {};
    } catch (...) {
        return
            [onError = job.onError, exception = std::current_exception()] { onError(exception); };
    }
}

void JobRunner::setPendingJobCount(int jobCount) {
    const bool wasBusy = isBusy();
    pendingJobCount_ = jobCount;
    if (isBusy() != wasBusy) emit busyChanged(isBusy());
}

}  // namespace mscred::ui
