#include "core/io/hdf5/hdf5_subprocess.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <memory>

#include "core/base/errors.h"
#include "core/io/hdf5/hdf5.h"

namespace mscred::hdf5 {
namespace {

/// A progress report or the final status, which the child process sends before its result.
struct ChildMessage {
    enum Kind { Progress, Result, InputFailure, OutOfMemory };

    Kind kind = Result;
    Diagnostic error;
    std::string activity;
    double fraction = 0;

    void transferFields(PipeArchive& archive) { archive.transfer(kind, error, activity, fraction); }
};

struct PipeClosedError : std::exception {};

/// Sets a CPU time limit (5 s, plus 1 s for each 200 kB of `fileBytes`) far above the time that a
/// valid file needs. The parent reports a crash as an error, so signal handlers, core dumps and
/// stderr are disabled.
void configureChildProcess(uintmax_t fileBytes) {
    const rlim_t cpuTimeoutSeconds = 5 + fileBytes / 200'000;
    const rlimit cpuLimit{cpuTimeoutSeconds, cpuTimeoutSeconds + 1};
    setrlimit(RLIMIT_CPU, &cpuLimit);
    prctl(PR_SET_DUMPABLE, 0);
    for (const int signalNumber : {SIGSEGV, SIGBUS, SIGFPE, SIGABRT}) signal(signalNumber, SIG_DFL);
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
}

ChildMessage captureOutcome(const std::function<void()>& operation) {
    try {
        operation();
        return {ChildMessage::Result};
    } catch (const InputError& error) {
        return {ChildMessage::InputFailure, error.getDiagnostic()};
    } catch (const std::bad_alloc&) {
        return {ChildMessage::OutOfMemory};
    } catch (const std::exception& error) {
        return {ChildMessage::InputFailure, InputError(error.what()).getDiagnostic()};
    }
}

/// Is noexcept so that an exception terminates the child process instead of unwinding into the
/// stack frames inherited from the parent.
[[noreturn]] void runChildProcess(  // NOLINT(bugprone-exception-escape)
    std::FILE* pipe, const std::function<void(const JobControl&)>& readFile,
    const std::function<void(PipeArchive&)>& transferResult) noexcept {
    PipeArchive archive(pipe, true);
    const auto reportProgress = [&](std::string_view activity, double fraction) {
        ChildMessage{ChildMessage::Progress, {}, std::string(activity), fraction}.transferFields(
            archive);
        std::fflush(pipe);
    };
    ChildMessage outcome = captureOutcome([&] { readFile({{}, reportProgress}); });
    outcome.transferFields(archive);
    if (outcome.kind == ChildMessage::Result) transferResult(archive);
    std::fflush(pipe);
    _exit(0);
}

void receiveChildMessages(std::FILE* pipe, const JobControl& job,
                          const std::function<void(PipeArchive&)>& transferResult) {
    PipeArchive archive(pipe, false);
    for (ChildMessage message;;) {
        message.transferFields(archive);
        switch (message.kind) {
            case ChildMessage::Progress:
                job.reportProgress(message.activity, message.fraction);
                break;
            case ChildMessage::Result: return transferResult(archive);
            case ChildMessage::InputFailure: throw InputError(message.error);
            case ChildMessage::OutOfMemory: throw std::bad_alloc();
        }
    }
}

/// Owns a forked child process and this process's end of the pipe from child to parent.
class ChildProcess {
public:
    ChildProcess() {
        // Prevents a fork while another thread is inside the HDF5 library, whose locks would then
        // stay held in the child.
        const LibraryLock lock;
        int pipeDescriptors[2];
        checkSystemCall(pipe2(pipeDescriptors, O_CLOEXEC) == 0);
        fcntl(pipeDescriptors[0], F_SETPIPE_SZ, 1 << 20);
        processId_ = fork();
        close(pipeDescriptors[isChildProcess() ? 0 : 1]);
        pipe_.reset(isChildProcess() ? fdopen(pipeDescriptors[1], "w")
                                     : fdopen(pipeDescriptors[0], "r"));
        checkSystemCall(processId_ >= 0);
    }
    ~ChildProcess() {
        killProcess();
        waitpid(processId_, nullptr, 0);
    }

    bool isChildProcess() const { return processId_ == 0; }
    std::FILE* getPipe() const { return pipe_.get(); }
    void killProcess() const { ::kill(processId_, SIGKILL); }

    /// Waits for the child to exit. A SIGKILL that this class did not send is attributed to the
    /// kernel's out-of-memory killer.
    bool wasKilledByOomKiller() const {
        siginfo_t exitInfo{};
        waitid(P_PID, processId_, &exitInfo, WEXITED | WNOWAIT);
        return exitInfo.si_code == CLD_KILLED && exitInfo.si_status == SIGKILL;
    }

private:
    static void checkSystemCall(bool succeeded) {
        if (!succeeded)
            throw std::system_error(errno, std::generic_category(),
                                    "Cannot start the HDF5 reader process");
    }

    pid_t processId_ = -1;
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> pipe_{nullptr, std::fclose};
};

}  // namespace

void PipeArchive::transferBytes(void* bytes, size_t byteCount) {
    if (byteCount == 0) return;
    if ((isSender_ ? std::fwrite(bytes, byteCount, 1, pipe_)
                   : std::fread(bytes, byteCount, 1, pipe_)) != 1)
        throw PipeClosedError();
}

void PipeArchive::transferValue(Diagnostic& diagnostic) {
    std::vector<std::pair<std::string, std::string>> fields(diagnostic.fields.begin(),
                                                            diagnostic.fields.end());
    transfer(diagnostic.code, diagnostic.message);
    transferEach(fields, [&](auto& field) { transfer(field.first, field.second); });
    diagnostic.fields = {fields.begin(), fields.end()};
}

void readInSubprocess(const std::filesystem::path& file, const JobControl& job,
                      const std::function<void(const JobControl&)>& readFile,
                      const std::function<void(PipeArchive&)>& transferResult) {
    std::error_code ignoredError;
    const uintmax_t fileBytes = std::filesystem::file_size(file, ignoredError);
    const ChildProcess child;
    if (child.isChildProcess()) {
        configureChildProcess(fileBytes);
        runChildProcess(child.getPipe(), readFile, transferResult);
    }
    const std::stop_callback killOnCancel(job.stopToken, [&] { child.killProcess(); });
    try {
        receiveChildMessages(child.getPipe(), job, transferResult);
    } catch (const PipeClosedError&) {
        job.throwIfCancelled();
        if (child.wasKilledByOomKiller()) throw std::bad_alloc();
        throw InputError(
            "The file is damaged: the HDF5 library crashed or exceeded its CPU time limit while "
            "reading it.");
    }
}

}  // namespace mscred::hdf5
