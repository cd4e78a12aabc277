#include "app/cli/console.h"

#include <unistd.h>

#include <algorithm>
#include <print>
#include <ranges>
#include <utility>

#include "app/cli/remedies.h"

namespace mscred {
namespace {

/// Counts the UTF-8 code points of `text`.
int64_t countCharacters(std::string_view text) {
    return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

Console::Console() : isTerminal_(isatty(STDERR_FILENO) != 0) {
    sigemptyset(&handledSignals_);
    sigaddset(&handledSignals_, SIGINT);
    sigaddset(&handledSignals_, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &handledSignals_, nullptr);
    signalThread_ =
        std::jthread([this](const std::stop_token& shutdownToken) { watchSignals(shutdownToken); });
}

Console::~Console() {
    signalThread_.request_stop();
    pthread_kill(signalThread_.native_handle(), SIGINT);
    clearProgress();
}

void Console::watchSignals(const std::stop_token& shutdownToken) {
    int signal = 0;
    while (sigwait(&handledSignals_, &signal) == 0 && !shutdownToken.stop_requested()) {
        if (!stopSource_.request_stop()) _exit(128 + signal);
    }
}

WorkflowContext Console::makeWorkflowContext() {
    return {{stopSource_.get_token(), std::bind_front(&Console::printProgress, this)},
            [this](const Diagnostic& notice) { printDiagnostic(formatDiagnostic(notice)); }};
}

void Console::printDiagnostic(std::string_view text) {
    printLine(stderr, text);
}

void Console::printResult(std::string_view text) {
    printLine(stdout, text);
}

void Console::printTable(const TextTable& table) {
    constexpr int kColumnSpacing = 2;
    std::vector<int64_t> columnWidths(table.front().size());
    for (const auto& row : table) {
        for (auto&& [width, cell] : std::views::zip(columnWidths, row))
            width = std::max(width, countCharacters(cell) + kColumnSpacing);
    }
    for (const auto& row : table) {
        std::string line;
        for (const auto& [width, cell] : std::views::zip(columnWidths, row))
            line.append(cell).append(width - countCharacters(cell), ' ');
        std::ranges::replace(line, '\n', ' ');
        printResult(line.substr(0, line.find_last_not_of(' ') + 1));
    }
}

void Console::printSummary(std::string_view text, const std::vector<Output>& outputs) {
    printLine(std::ranges::any_of(outputs, isStandardOutput, &Output::path) ? stderr : stdout,
              text);
}

void Console::printLine(std::FILE* stream, std::string_view text) {
    // Control characters are replaced, so that a sensor name cannot inject escape sequences.
    std::string line(text);
    std::ranges::replace_if(
        line, [](unsigned char byte) { return byte < ' ' && byte != '\n'; }, ' ');
    const std::scoped_lock lock(mutex_);
    clearProgress();
    std::println(stream, "{}", line);
}

void Console::printProgress(std::string_view activity, double fraction) {
    constexpr double kRedrawIntervalSeconds = 0.1;
    if (!isTerminal_) return;
    const std::scoped_lock lock(mutex_);
    if (redrawStopwatch_.getElapsedSeconds() < kRedrawIntervalSeconds) return;
    std::print(stderr, "\r{:3.0f}% {}\033[K", 100 * fraction, activity);
    isProgressVisible_ = true;
    redrawStopwatch_ = {};
}

void Console::clearProgress() {
    if (std::exchange(isProgressVisible_, false)) std::fputs("\r\033[K", stderr);
}

}  // namespace mscred
