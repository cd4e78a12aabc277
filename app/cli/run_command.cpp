#include "app/cli/commands.h"

namespace mscred {

void addRunCommand(CLI::App& app, Console& console) {
    struct Arguments {
        DataSource source;
        TrainingPlan plan;
        std::filesystem::path outputDirectory;
        DetectionOutputs outputs;
        ReplacePolicy policy = ReplacePolicy::SameKindOnly;
    };
    const auto arguments = std::make_shared<Arguments>();
    auto& [source, plan, outputDirectory, outputs, policy] = *arguments;
    CLI::App& command = *app.add_subcommand("run", "Train, find anomalies and write a report");
    command
        .add_option("--out", outputDirectory,
                    "The output directory for model.h5, scores.csv, events.csv and report.html")
        ->type_name("DIR")
        ->required();
    addAnalysisOptions(command, outputs);
    addReplaceFlag(command, policy);
    addTrainingOptions(command, plan);
    addDataOptions(command, source);
    command.callback([&, arguments] {
        console.printSummary(trainAndDetect(source, plan, outputDirectory, outputs, policy,
                                            console.makeWorkflowContext()),
                             outputs.listFiles());
    });
}

}  // namespace mscred
