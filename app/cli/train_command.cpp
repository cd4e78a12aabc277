#include "app/cli/commands.h"

namespace mscred {

void addTrainCommand(CLI::App& app, Console& console) {
    struct Arguments {
        DataSource source;
        TrainingPlan plan;
        std::filesystem::path modelPath;
        ReplacePolicy policy = ReplacePolicy::SameKindOnly;
    };
    const auto arguments = std::make_shared<Arguments>();
    auto& [source, plan, modelPath, policy] = *arguments;
    CLI::App& command = *app.add_subcommand(
        "train",
        "Train a model of normal operation, on all rows unless --train-rows or --normal is given");
    addFileOption(command, "--model", modelPath, "The model file to write")->required();
    addReplaceFlag(command, policy);
    addTrainingOptions(command, plan);
    addDataOptions(command, source);
    command.callback([&, arguments] {
        console.printSummary(
            trainToFile(source, plan, modelPath, policy, console.makeWorkflowContext()),
            {{OutputKind::Model, modelPath}});
    });
}

}  // namespace mscred
