#include "app/cli/commands.h"
#include "core/workflows/benchmark_export.h"

namespace mscred {

void addBenchCommand(CLI::App& app, Console& console) {
    struct Arguments {
        BenchmarkRequest request;
        ComputeOptions compute;
        bool printsJson = false;
    };
    const auto arguments = std::make_shared<Arguments>();
    BenchmarkRequest& request = arguments->request;
    CLI::App& command = *app.add_subcommand("bench", "Time training or scoring on random data");
    command.option_defaults()->always_capture_default();
    const std::vector<std::string> taskNames(kBenchmarkTaskNames.begin(),
                                             kBenchmarkTaskNames.end());
    command
        .add_option_function<std::string>(
            "--task",
            [&request](const std::string& name) { request.task = parseBenchmarkTask(name); },
            "train times one Adam iteration, score one batch of windows, and latency one window")
        ->check(CLI::IsMember(taskNames))
        ->default_str("train");
    command.add_option("--sensors", request.shape.network.sensorCount, "Number of sensors")
        ->check(CLI::Range(1, kMaxSensorCount));
    command
        .add_option("--width", request.shape.network.width,
                    "Number of channels in the first encoder level")
        ->check(CLI::Range(1, 256));
    command
        .add_option("--batch", request.batchSize,
                    "Batch size in windows; 0 selects the task's default")
        ->check(CLI::Range(0, 1 << 20));
    command.add_flag("--json", arguments->printsJson, "Print one line of JSON");
    addComputeOptions(command, arguments->compute);
    command.callback([arguments, &request, &console] {
        const BenchmarkResult result =
            runBenchmark(request, arguments->compute, console.makeWorkflowContext().job);
        console.printResult(arguments->printsJson ? formatBenchmarkJson(request, result)
                                                  : describeBenchmark(request, result));
    });
}

}  // namespace mscred
