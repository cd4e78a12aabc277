#pragma once

#include "app/cli/console.h"
#include "app/cli/options.h"

namespace mscred {

// Each function registers one subcommand, whose callback executes it and throws on failure.
void addBackendsCommand(CLI::App& app, Console& console);
void addBenchCommand(CLI::App& app, Console& console);
void addConvertCommand(CLI::App& app, Console& console);
void addDetectCommand(CLI::App& app, Console& console);
void addGenerateCommand(CLI::App& app, Console& console);
void addInspectCommand(CLI::App& app, Console& console);
void addRunCommand(CLI::App& app, Console& console);
void addTensorsCommand(CLI::App& app, Console& console);
void addTrainCommand(CLI::App& app, Console& console);

}  // namespace mscred
