#include "app/cli/commands.h"

namespace mscred {

void addConvertCommand(CLI::App& app, Console& console) {
    struct Arguments {
        DataSource source;
        ReplacePolicy policy = ReplacePolicy::SameKindOnly;
    };
    const auto arguments = std::make_shared<Arguments>();
    CLI::App& command =
        *app.add_subcommand("convert", "Import data and write it as plain CSV or HDF5");
    CLI::Option* filesOption = command.add_option(
        "FILES", arguments->source.files,
        "The data files, followed by OUT.csv or OUT.h5; several data files are joined in time");
    filesOption->required()->expected(2, CLI::detail::expected_max_vector_size)->type_name("FILE");
    addReplaceFlag(command, arguments->policy);
    addThreadsOption(command);
    addImportOptions(command, arguments->source.options);
    command.callback([arguments, &console] {
        auto& [source, policy] = *arguments;
        const std::filesystem::path outputPath = source.files.back();
        source.files.pop_back();
        convertToFile(source, outputPath, policy, console.makeWorkflowContext());
    });
}

}  // namespace mscred
