#include "app/cli/commands.h"

namespace mscred {

void addTensorsCommand(CLI::App& app, Console& console) {
    struct Arguments {
        DataSource source;
        std::filesystem::path modelPath;
        std::optional<int64_t> row;
        std::filesystem::path outputPath;
        ReplacePolicy policy = ReplacePolicy::SameKindOnly;
    };
    const auto arguments = std::make_shared<Arguments>();
    auto& [source, modelPath, row, outputPath, policy] = *arguments;
    CLI::App& command = *app.add_subcommand(
        "tensors", "Write the preprocessed input tensors of a model's network, for Python");
    addFileOption(command, "--model", modelPath, "The model file whose preprocessing is applied")
        ->required();
    addFileOption(command, "--out", outputPath, "The HDF5 file to write")->required();
    command.add_option("--row", row,
                       "The row whose signature matrices are written; by default the last row");
    addReplaceFlag(command, policy);
    addThreadsOption(command);
    addDataOptions(command, source);
    command.callback([&, arguments] {
        exportTensorsToFile(source, modelPath, row, outputPath, policy,
                            console.makeWorkflowContext());
    });
}

}  // namespace mscred
