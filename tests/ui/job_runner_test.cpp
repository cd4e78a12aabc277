#include <semaphore>

#include "tests/support/suites.h"
#include "tests/ui/gui_driver.h"

namespace mscred::ui {

class JobRunners : public QObject {
    Q_OBJECT

    /// Jobs that release `startedSemaphore`, block on `releaseSemaphore`, and record their result.
    struct BlockingJobs {
        JobRunner::Task makeTask(int result) {
            return [this, result](const JobControl&) {
                startedSemaphore.release();
                releaseSemaphore.acquire();
                return [this, result] { results.push_back(result); };
            };
        }
        void releaseAndWait() {
            releaseSemaphore.release(8);
            waitUntil([&] { return !runner.isBusy(); }, "the jobs");
        }

        std::counting_semaphore<> startedSemaphore{0};
        std::counting_semaphore<> releaseSemaphore{0};
        std::vector<int> results;
        JobRunner runner;
    };

private slots:
    void completesOnlyRunningAndLatestJobs() {
        BlockingJobs jobs;
        jobs.runner.startJobReplacingQueued(jobs.makeTask(1), {});
        jobs.startedSemaphore.acquire();
        for (const int result : {2, 3, 4})
            jobs.runner.startJobReplacingQueued(jobs.makeTask(result), {});
        jobs.releaseAndWait();
        QCOMPARE(jobs.results, (std::vector{1, 4}));
    }

    void stopDeliversResultAndCancelDiscardsIt() {
        for (const bool discardsResults : {false, true}) {
            BlockingJobs jobs;
            jobs.runner.startJob({}, jobs.makeTask(1), {});
            jobs.startedSemaphore.acquire();
            (jobs.runner.*
             (discardsResults ? &JobRunner::cancelAndDiscardResults : &JobRunner::requestStop))();
            jobs.runner.startJob({}, jobs.makeTask(2), {});
            jobs.releaseAndWait();
            QCOMPARE(jobs.results, (discardsResults ? std::vector{2} : std::vector{1, 2}));
        }
    }

    void deliversResultsInOrderOfSubmission() {
        JobRunner runner;
        std::vector<int> results;
        std::vector<int> expectedResults;
        for (int index = 0; index < 200; ++index) {
            expectedResults.push_back(index);
            runner.startJob({},
                            [&results, index](const JobControl&) {
                                return [&results, index] { results.push_back(index); };
                            },
                            {});
        }
        waitUntil([&] { return !runner.isBusy(); }, "the jobs");
        QCOMPARE(results, expectedResults);
    }
};

MSCRED_REGISTER_SUITE(JobRunners)

}  // namespace mscred::ui

#include "job_runner_test.moc"
