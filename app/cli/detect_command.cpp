#include "app/cli/commands.h"

namespace mscred {

void addDetectCommand(CLI::App& app, Console& console) {
    struct Arguments {
        DataSource source;
        DetectionPlan plan;
        DetectionOutputs outputs;
        ReplacePolicy policy = ReplacePolicy::SameKindOnly;
    };
    const auto arguments = std::make_shared<Arguments>();
    auto& [source, plan, outputs, policy] = *arguments;
    CLI::App& command = *app.add_subcommand("detect", "Find anomalies with a trained model");
    addFileOption(command, "--model", plan.modelPath, "The model file to use")->required();
    addFileOption(command, "--scores", outputs.scoresPath,
                  "Write each row's score to this CSV file");
    addFileOption(command, "--events", outputs.eventsPath, "Write the events to this CSV file");
    addFileOption(command, "--report", outputs.reportPath, "Write a report to this HTML file");
    addFileOption(command, "--json", outputs.jsonPath, "Write events and scores to this JSON file");
    addAnalysisOptions(command, outputs);
    addReplaceFlag(command, policy);
    command.add_flag_callback(
        "--allow-missing", [&plan] { plan.options.missingSensors = MissingSensors::Exclude; },
        "Score the data even if some of the model's sensors are missing");
    addAlarmOptions(command, plan.alarms);
    addComputeOptions(command, plan.options.compute);
    addDataOptions(command, source);
    command.callback([&, arguments] {
        console.printSummary(
            detectToFiles(source, plan, outputs, policy, console.makeWorkflowContext()),
            outputs.listFiles());
    });
}

}  // namespace mscred
