// Imports one file and prints the duration, peak memory, longest interval between progress reports
// and cancellation latency as JSON. import_speed.py runs it.

#include <chrono>
#include <fstream>
#include <print>
#include <thread>

#include "core/base/stage_times.h"
#include "core/io/import.h"

namespace mscred {
namespace {

/// Requests a stop after `delaySeconds`, and returns the seconds from then until the import
/// returns, or 0 if it finished first.
double measureCancellationLatency(const char* file, double delaySeconds) {
    std::stop_source stopSource;
    const Stopwatch stopwatch;
    const std::jthread cancellationThread([&] {
        std::this_thread::sleep_for(std::chrono::duration<double>(delaySeconds));
        stopSource.request_stop();
    });
    try {
        importSeries({file}, {}, {stopSource.get_token()});
    } catch (const CancelledError&) {
        return stopwatch.getElapsedSeconds() - delaySeconds;
    }
    return 0;
}

/// Reads VmHWM, because getrusage() includes the parent's memory from before exec.
int64_t readPeakResidentBytes() {
    std::ifstream status("/proc/self/status");
    for (std::string word; status >> word && word != "VmHWM:";) {
    }
    int64_t kilobytes = 0;
    status >> kilobytes;
    return kilobytes * 1024;
}

void measureImport(const char* file) {
    const Stopwatch stopwatch;
    double lastProgressSeconds = 0;
    double maxProgressIntervalSeconds = 0;
    const auto recordProgress = [&](std::string_view, double) {
        maxProgressIntervalSeconds = std::max(maxProgressIntervalSeconds,
                                              stopwatch.getElapsedSeconds() - lastProgressSeconds);
        lastProgressSeconds = stopwatch.getElapsedSeconds();
    };
    Series series = importSeries({file}, {}, {.onProgress = recordProgress});
    recordProgress("", 1);
    const int64_t peakResidentBytes = readPeakResidentBytes();
    const int64_t rowCount = series.getRowCount();
    const size_t tableBytes =
        (rowCount * series.sensors.size() + series.times.size()) * sizeof(double);
    series = {};
    std::println(
        R"({{"rows": {}, "seconds": {}, "table_bytes": {}, "peak_bytes": {}, "max_progress_interval": {}, "cancel_seconds": {}}})",
        rowCount, lastProgressSeconds, tableBytes, peakResidentBytes, maxProgressIntervalSeconds,
        measureCancellationLatency(file, lastProgressSeconds / 2));
}

}  // namespace
}  // namespace mscred

int main(int argc, char** argv) {
    try {
        if (argc != 2) throw mscred::InputError("Usage: import_benchmark FILE");
        mscred::measureImport(argv[1]);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
