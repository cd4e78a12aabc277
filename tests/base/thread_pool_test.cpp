#include "core/base/thread_pool.h"

#include <stdexcept>

#include "tests/support/suites.h"

namespace mscred::testing {

class ThreadPoolTest : public QObject {
    Q_OBJECT

private slots:
    void runsEachTaskOnceWithExclusiveWorkerIndex() {
        ThreadPool pool(5);
        std::vector<std::atomic<bool>> isWorkerBusy(pool.getWorkerCount());
        std::atomic<int> conflictCount = 0;
        for (int taskCount = 0; taskCount < 200; ++taskCount) {
            std::vector<int> runCounts(taskCount);
            pool.runTasks(taskCount, [&](int64_t index, int workerIndex) {
                if (isWorkerBusy.at(workerIndex).exchange(true)) ++conflictCount;
                ++runCounts.at(index);
                std::this_thread::yield();
                isWorkerBusy[workerIndex] = false;
            });
            QCOMPARE(runCounts, std::vector<int>(taskCount, 1));
        }
        QCOMPARE(conflictCount, 0);
    }

    void rethrowsTaskExceptionAndRemainsUsable() {
        ThreadPool pool(3);
        const auto throwingTask = [](int64_t index, int /*workerIndex*/) {
            if (index % 7 == 6) throw std::range_error("task");
        };
        QVERIFY_THROWS_EXCEPTION(std::range_error, pool.runTasks(50, throwingTask));
        std::atomic<int64_t> sum = 0;
        pool.runTasks(50, [&](int64_t index, int /*workerIndex*/) { sum += index; });
        QCOMPARE(sum, 49 * 50 / 2);
    }
};

MSCRED_REGISTER_SUITE(ThreadPoolTest)

}  // namespace mscred::testing

#include "thread_pool_test.moc"
