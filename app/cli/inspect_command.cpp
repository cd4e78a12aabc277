#include <format>

#include "app/cli/commands.h"
#include "core/io/model/model_file.h"

namespace mscred {
namespace {

void printInspection(const std::vector<LabelledValue>& properties, const TextTable& sensorTable,
                     Console& console) {
    TextTable propertyTable;
    for (const auto& [label, value] : properties) propertyTable.push_back({label, value});
    console.printTable(propertyTable);
    console.printResult("");
    console.printTable(sensorTable);
}

void inspectModel(const std::filesystem::path& path, bool printsJson, Console& console) {
    const Model model = loadModel(path);
    if (printsJson) return console.printResult(formatModelJson(model));
    printInspection(listModelProperties(model), makeNormalRangeTable(model), console);
}

void inspectData(const DataSource& source, bool printsJson, Console& console) {
    const WorkflowContext context = console.makeWorkflowContext();
    const Series series = loadSeries(source, context);
    const DataQuality quality = assessQuality(series, context.job);
    if (printsJson) return console.printResult(formatDataJson(series, quality));
    std::vector<LabelledValue> properties = listDataProperties(series, quality);
    const char* label = "Read as";
    for (const auto& [key, value] : serialiseImportOptions(series.resolvedOptions))
        properties.emplace_back(std::exchange(label, ""), std::format("--{} {}", key, value));
    printInspection(properties, makeSensorQualityTable(series, quality), console);
}

}  // namespace

void addInspectCommand(CLI::App& app, Console& console) {
    CLI::App& command = *app.add_subcommand(
        "inspect", "Show a data file's detected format and quality, or a model's properties");
    const auto source = std::make_shared<DataSource>();
    const CLI::Option* jsonFlag = command.add_flag("--json")->description("Print JSON");
    addThreadsOption(command);
    addDataOptions(command, *source);
    command.get_option("DATA")->description(
        "A model file, or data files as for the other commands");
    command.callback([source, jsonFlag, &console] {
        const bool printsJson = jsonFlag->count() > 0;
        if (source->files.size() == 1 && isModelFile(source->files.front()))
            inspectModel(source->files.front(), printsJson, console);
        else
            inspectData(*source, printsJson, console);
    });
}

}  // namespace mscred
