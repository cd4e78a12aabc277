#include <QScopeGuard>
#include <format>

#include "core/base/thread_limit.h"
#include "core/base/thread_pool.h"
#include "core/io/export.h"
#include "tests/io/sample_files.h"

namespace mscred::testing {

class ThreadLimit : public QObject {
    Q_OBJECT

    static int64_t countThreads() {
        return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/task"));
    }

    /// Writes a file that is large enough for the import and the export to use a thread pool.
    static std::filesystem::path writeLargeFile() {
        std::string text = "time,a,b\n";
        for (int row = 0; row < 200'000; ++row)
            text += std::format("{},{}.25,{}.5\n", 1'700'000'000 + row, row % 97, row % 89);
        return writeTemporaryFile(text);
    }

private slots:
    void capsPoolSize() {
        const auto limitGuard = qScopeGuard([] { setThreadLimit(0); });
        setThreadLimit(3);
        QCOMPARE(ThreadPool(8).getWorkerCount(), 3);
        QCOMPARE(ThreadPool(2).getWorkerCount(), 2);
        QCOMPARE(ThreadPool().getWorkerCount(), std::min(3, getUsableCoreCount()));
        const auto getThreadId = [] { return std::this_thread::get_id(); };
        QVERIFY(std::async(getLaunchPolicy(), getThreadId).get() == getThreadId());
    }

    void limitsImportAndExport() {
        const auto limitGuard = qScopeGuard([] { setThreadLimit(0); });
        const std::filesystem::path input = writeLargeFile();
        for (const int limit : {1, 2}) {
            setThreadLimit(limit);
            const int64_t initialCount = countThreads();
            int64_t peakCount = 0;
            const JobControl job{{}, [&](std::string_view, double) {
                                     peakCount = std::max(peakCount, countThreads());
                                 }};
            exportSeries(importSeries({input}, {}, job), writeTemporaryFile(""), job);
            // A joined thread can remain listed briefly, so only a limit of 1 gives an exact count.
            if (limit == 1) QCOMPARE_LE(peakCount, initialCount);
            if (limit == 2 && getUsableCoreCount() > 1) QCOMPARE_GT(peakCount, initialCount);
        }
    }
};

MSCRED_REGISTER_SUITE(ThreadLimit)

}  // namespace mscred::testing

#include "thread_limit_test.moc"
