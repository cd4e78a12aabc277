#pragma once

#include <csignal>
#include <cstdio>
#include <mutex>
#include <thread>

#include "core/base/stage_times.h"
#include "core/report/file_inspection.h"
#include "core/workflows/output_set.h"
#include "core/workflows/workflow_context.h"

namespace mscred {

/// Terminal output and signal handling. Construct it before any other thread starts, so that only
/// its thread receives SIGINT and SIGTERM. The first signal requests a stop, and the second
/// terminates the process.
class Console {
public:
    Console();
    ~Console();

    /// Returns a context that a signal stops, and that prints progress and notices.
    WorkflowContext makeWorkflowContext();

    /// Prints a line to standard error, whether or not that is a terminal.
    void printDiagnostic(std::string_view text);
    /// Prints a line to standard output.
    void printResult(std::string_view text);
    /// Prints to standard output, with the columns aligned.
    void printTable(const TextTable& table);
    /// Prints to standard output, or to standard error if one of `outputs` is standard output.
    void printSummary(std::string_view text, const std::vector<Output>& outputs);

private:
    void watchSignals(const std::stop_token& shutdownToken);
    void printLine(std::FILE* stream, std::string_view text);
    /// Overwrites the progress line. Prints nothing if standard error is not a terminal.
    void printProgress(std::string_view activity, double fraction);
    void clearProgress();

    const bool isTerminal_;
    bool isProgressVisible_ = false;
    Stopwatch redrawStopwatch_;
    std::mutex mutex_;
    std::stop_source stopSource_;
    sigset_t handledSignals_{};
    std::jthread signalThread_;
};

}  // namespace mscred
