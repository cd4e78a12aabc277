#include "core/base/host_memory.h"

#include <QTemporaryDir>

#include "core/base/atomic_file.h"
#include "tests/support/suites.h"

namespace mscred::testing {

class HostMemoryTest : public QObject {
    Q_OBJECT

private slots:
    void returnsMinimumOfSystemMemoryAndControlGroupLimits() {
        const QTemporaryDir directory;
        const std::string root = directory.path().toStdString();
        const auto writeFile = [&](const char* relativePath, std::string_view content) {
            const std::filesystem::path path = std::filesystem::path(root) / relativePath;
            create_directories(path.parent_path());
            writeFileAtomically(path, content);
        };
        QCOMPARE(getAvailableHostBytes(root), SIZE_MAX);

        writeFile("proc/meminfo", "MemTotal: 100 kB\nMemAvailable: 50 kB\n");
        writeFile("proc/self/cgroup", "0::/jobs/job 1\n");
        writeFile("sys/fs/cgroup/jobs/job 1/memory.max", "max\n");
        QCOMPARE(getAvailableHostBytes(root), size_t{50 * 1024});

        writeFile("sys/fs/cgroup/jobs/memory.max", "9000\n");
        writeFile("sys/fs/cgroup/jobs/memory.current", "8000\n");
        writeFile("sys/fs/cgroup/jobs/memory.stat",
                  "anon 5000\ninactive_file 2000\nactive_file 500\n");
        QCOMPARE(getAvailableHostBytes(root), size_t{3500});

        writeFile("sys/fs/cgroup/jobs/job 1/memory.max", "1000\n");
        writeFile("sys/fs/cgroup/jobs/job 1/memory.current", "1200\n");
        QCOMPARE(getAvailableHostBytes(root), size_t{0});
    }
};

MSCRED_REGISTER_SUITE(HostMemoryTest)

}  // namespace mscred::testing

#include "host_memory_test.moc"
