#include <format>

#include "app/cli/commands.h"
#include "app/cli/remedies.h"
#include "app/cuda_module_directory.h"
#include "core/base/strings.h"
#include "core/workflows/failure.h"

namespace mscred {
namespace {

enum ExitStatus {
    kExitSuccess = 0,
    kExitFailure = 1,
    kExitInvalidInput = 2,
    kExitInterrupted = 130
};

ExitStatus getExitStatus(Failure::Kind kind) {
    if (kind == Failure::Kind::InvalidInput) return kExitInvalidInput;
    return kind == Failure::Kind::Cancelled ? kExitInterrupted : kExitFailure;
}

struct Command {
    void (*addCommand)(CLI::App&, Console&);
    const char* example;  ///< Example arguments, which the command's help shows.
};

constexpr Command kCommands[]{
    {addRunCommand, "plant.csv --train-rows 5000 --out results"},
    {addTrainCommand, "plant.csv --normal 2024-03-04..2024-03-07T12:00 --model pumps.h5"},
    {addDetectCommand, "plant.csv --model pumps.h5 --events events.csv --report report.html"},
    {addInspectCommand, "plant.csv"},
    {addConvertCommand, "plant.csv plant.h5"},
    {addGenerateCommand, "plant.csv --sensors 18 --seed 1"},
    {addTensorsCommand, "plant.csv --model pumps.h5 --out tensors.h5"},
    {addBackendsCommand, "--json"},
    {addBenchCommand, "--task score --sensors 30 --width 8"},
};

/// Validates an integer and strips its leading zeros, because CLI11 parses 0500 as octal and an
/// empty argument as zero. Returns an error message, or an empty string if `text` is valid.
std::string normaliseDecimalInteger(std::string& text) {
    text = std::string(trimWhitespace(text));
    const size_t signLength = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
    if (text.size() == signLength || !std::all_of(text.begin() + signLength, text.end(), isDigit))
        return quoteText(text) + " is not an integer";
    text.erase(signLength,
               std::min(text.find_first_not_of('0', signLength), text.size() - 1) - signLength);
    return {};
}

std::string requireValue(const std::string& text) {
    return text.empty() ? "the value must not be empty" : "";
}

void addCommands(CLI::App& app, Console& console) {
    for (const auto& [addCommand, example] : kCommands) {
        addCommand(app, console);
        CLI::App& command = *app.get_subcommands({}).back();
        command.footer(std::format("Example: mscred {} {}", command.get_name(), example));
        for (CLI::Option* option : command.get_options()) {
            const std::string type = option->get_type_name();
            if (type.starts_with("INT") || type.starts_with("UINT"))
                option->transform(CLI::Validator(normaliseDecimalInteger, ""));
            if (option->get_required()) option->check(requireValue);
        }
    }
}

int runCommandLine(int argc, char** argv, Console& console) {
    CLI::App app("Finds when, and through which sensors, a plant left normal operation.", "mscred");
    app.set_version_flag("--version", MSCRED_VERSION);
    // With a minimum of 1, CLI11's error would not name a misspelt command.
    app.require_subcommand(0, 1);
    addCommands(app, console);
    app.footer(
        "Each command has its own --help.\nExit status: 0 success, with or without anomalies; 2 "
        "invalid input or usage; 1 any other failure; 130 interrupted.");
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? kExitSuccess : kExitInvalidInput;
    }
    if (app.get_subcommands().empty()) {
        console.printDiagnostic(app.help());
        return kExitInvalidInput;
    }
    if (std::fflush(stdout) != 0)
        throw std::system_error(errno, std::generic_category(), "Cannot write standard output");
    return kExitSuccess;
}

}  // namespace
}  // namespace mscred

int main(int argc, char** argv) try {
    using namespace mscred;
    setCudaModuleDirectory(findCudaModuleDirectory());
    Console console;
    try {
        return runCommandLine(argc, argv, console);
    } catch (const std::exception&) {
        const Failure failure = classifyFailure(std::current_exception());
        console.printDiagnostic("mscred: " + formatDiagnostic(failure.diagnostic));
        return getExitStatus(failure.kind);
    }
} catch (...) {
    return EXIT_FAILURE;  // The error message could not be written to standard error.
}
