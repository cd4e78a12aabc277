#include "app/cli/commands.h"

namespace mscred {

void addGenerateCommand(CLI::App& app, Console& console) {
    struct Arguments {
        SimulationOptions options;
        std::filesystem::path outputPath;
        ReplacePolicy policy = ReplacePolicy::SameKindOnly;
    };
    const auto arguments = std::make_shared<Arguments>();
    auto& [options, outputPath, policy] = *arguments;
    CLI::App& command = *app.add_subcommand(
        "generate", "Simulate a pump station, with labelled faults in the second half");
    addFileOption(command, "OUT", outputPath, "The CSV or HDF5 file to write")->required();
    command.add_option("--sensors", options.sensorCount, "Number of sensors, six per pump")
        ->capture_default_str();
    command.add_option("--rows", options.rowCount, "Number of rows, one per minute")
        ->capture_default_str();
    command.add_option("--seed", options.seed, "Seed of the random number generator");
    command.add_flag("--switching", options.isSwitching, "Simulate pumps that start and stop");
    command.add_flag_callback(
        "--no-faults", [&options] { options.hasFaults = false; }, "Inject no faults");
    addReplaceFlag(command, policy);
    addThreadsOption(command);
    command.callback([&, arguments] {
        generateToFile(options, outputPath, policy, console.makeWorkflowContext());
    });
}

}  // namespace mscred
