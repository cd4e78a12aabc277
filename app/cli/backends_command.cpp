#include "app/cli/commands.h"
#include "core/report/json.h"

namespace mscred {

void addBackendsCommand(CLI::App& app, Console& console) {
    CLI::App& command = *app.add_subcommand(
        "backends", "List the backends, with the reason for each unavailable one");
    const CLI::Option* jsonFlag = command.add_flag("--json")->description("Print JSON");
    command.callback([jsonFlag, &console] {
        OrderedJson json;
        TextTable table;
        for (const auto& [name, isAvailable, detail] : listBackends()) {
            json.push_back({{"name", name}, {"available", isAvailable}, {"detail", detail}});
            table.push_back({name, isAvailable ? "available" : "unavailable", detail});
        }
        *jsonFlag ? console.printResult(dumpJson(json)) : console.printTable(table);
    });
}

}  // namespace mscred
