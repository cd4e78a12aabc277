#include "core/base/atomic_file.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <QTemporaryDir>
#include <csignal>
#include <fstream>

#include "core/base/errors.h"
#include "tests/support/scoped_resource_limit.h"
#include "tests/support/suites.h"

namespace mscred::testing {

namespace fs = std::filesystem;

/// Models, projects, reports and tables are all saved through AtomicFile.
class AtomicFileTest : public QObject {
    Q_OBJECT

    std::unique_ptr<QTemporaryDir> directory_;
    fs::path path_;

    std::string readContents() const {
        std::ifstream file(path_);
        return {std::istreambuf_iterator<char>(file), {}};
    }

    ptrdiff_t countDirectoryEntries() const {
        return std::distance(fs::directory_iterator(path_.parent_path()), {});
    }

    /// Runs `function` in a child process, and returns the status from waitpid().
    static int runInChildProcess(const std::function<int()>& function) {
        const pid_t child = fork();
        if (child == 0) _exit(function());
        int status = -1;
        waitpid(child, &status, 0);
        return status;
    }

private slots:
    void init() {
        directory_ = std::make_unique<QTemporaryDir>();
        path_ = directory_->filePath("model.h5").toStdString();
        writeFileAtomically(path_, "earlier");
    }

    void replacesFileAndPreservesPermissions() {
        const fs::perms ownerOnly = fs::perms::owner_read | fs::perms::owner_write;
        fs::permissions(path_, ownerOnly);
        writeFileAtomically(path_, "later");
        QCOMPARE(readContents(), "later");
        QCOMPARE(fs::status(path_).permissions(), ownerOnly);
        QCOMPARE(countDirectoryEntries(), 1);
    }

    void followsSymlink() {
        const fs::path link = path_.parent_path() / "link";
        fs::create_symlink(path_, link);
        writeFileAtomically(link, "later");
        QVERIFY(fs::is_symlink(link));
        QCOMPARE(readContents(), "later");
    }

    void discardsUncommittedWrites() {
        AtomicFile(path_).writeBytes("half");
        QCOMPARE(readContents(), "earlier");
        QCOMPARE(countDirectoryEntries(), 1);
    }

    void commitsSetOfFiles() {
        AtomicFile first(path_.parent_path() / "scores.csv");
        AtomicFile second(path_);
        second.writeBytes("later");
        QCOMPARE(fs::file_size(second.getTemporaryPath()), uintmax_t{5});
        QCOMPARE(readContents(), "earlier");
        AtomicFile::commitAll(std::array{&first, &second});
        QCOMPARE(readContents(), "later");
        QCOMPARE(countDirectoryEntries(), 2);
    }

    void keepsEveryTargetIfOneFileCannotBeLinked() {
        const fs::path directory = path_.parent_path() / "removed";
        fs::create_directory(directory);
        {
            AtomicFile first(path_);
            AtomicFile second(directory / "scores.csv");
            fs::remove_all(directory);
            QVERIFY_THROWS_EXCEPTION(std::system_error,
                                     AtomicFile::commitAll(std::array{&first, &second}));
        }
        QCOMPARE(readContents(), "earlier");
        QCOMPARE(countDirectoryEntries(), 1);
    }

    void preservesFileOnSigkill() {
        const int status = runInChildProcess([&] {
            AtomicFile file(path_);
            file.writeBytes("half");
            return raise(SIGKILL);
        });
        QVERIFY(WIFSIGNALED(status));
        QCOMPARE(readContents(), "earlier");
        QCOMPARE(countDirectoryEntries(), 1);
    }

    void rejectsReadOnlyFile() {
        fs::permissions(path_.parent_path(), fs::perms::all);
        fs::permissions(path_, fs::perms::owner_read | fs::perms::others_read);
        const int status = runInChildProcess([&] {
            constexpr uid_t kNobodyUid = 65'534;
            // The root user bypasses file permissions, so the child process drops its privileges.
            if (geteuid() == 0 && setuid(kNobodyUid) != 0) return 2;
            try {
                writeFileAtomically(path_, "later");
            } catch (const InputError&) {
                return 0;
            }
            return 1;
        });
        QCOMPARE(status, 0);
        QCOMPARE(readContents(), "earlier");
    }

    void appendsToRedirectedStdout() {
        const int status = runInChildProcess([&] {
            dup2(open(path_.c_str(), O_WRONLY | O_APPEND), STDOUT_FILENO);
            writeFileAtomically(kStandardOutputPath, ", later");
            return 0;
        });
        QCOMPARE(status, 0);
        QCOMPARE(readContents(), "earlier, later");
    }

    void reportsWriteErrorWithPath() {
        const int status = runInChildProcess([&] {
            const ScopedResourceLimit fileSizeLimit = ScopedResourceLimit::limitFileSize(4096);
            try {
                writeFileAtomically(path_, std::string(10'000, 'x'));
            } catch (const std::system_error& error) {
                return std::string_view(error.what()).contains("model.h5") ? 0 : 1;
            }
            return 2;
        });
        QCOMPARE(status, 0);
        QCOMPARE(readContents(), "earlier");
        QCOMPARE(countDirectoryEntries(), 1);
    }

    void rejectsMissingDirectory() {
        QVERIFY_THROWS_EXCEPTION(InputError, AtomicFile(path_.parent_path() / "absent" / "file"));
    }
};

MSCRED_REGISTER_SUITE(AtomicFileTest)

}  // namespace mscred::testing

#include "atomic_file_test.moc"
