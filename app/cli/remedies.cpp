#include "app/cli/remedies.h"

#include <format>

#include "core/base/strings.h"
#include "core/io/import_options.h"

namespace mscred {
namespace {

struct Remedy {
    std::string_view code;
    std::string_view pattern;  ///< {} stands for the diagnostic's options, which it then requires.
};

/// Applies to every code that kRemedies does not list.
constexpr std::string_view kDefaultRemedy = "Use {}.";
constexpr std::string_view kCpuRemedy = "To run on the CPU, use {}.";

constexpr Remedy kRemedies[]{
    {"all-rows-normal", "Specify the normal rows with {}."},
    {"backend-failed", kCpuRemedy},
    {"backend-unavailable", kCpuRemedy},
    {"insufficient-memory", kCpuRemedy},
    {"invalid-option-value", "Check {}."},
    {"output-exists", "Choose another path, or use {}."},
    {"pca-without-normal-rows", "Include the training rows in the data, or omit --pca."},
    {"sensors-missing", "To score without the missing sensors, use {}."},
    {"training-resumable", "The same command resumes training."},
    {"units-path-occupied", "Rename that file, or choose another output path."},
};

std::string getField(const Diagnostic& diagnostic, std::string_view name) {
    const auto field = diagnostic.fields.find(name);
    return field == diagnostic.fields.end() ? std::string() : field->second;
}

/// Returns `value` as one shell word. It may be a name from the user's file, and the user may paste
/// it, so that any special character must lose its meaning.
std::string quoteShellWord(std::string_view value) {
    const auto isPlain = [](char character) {
        return isLetter(character) || isDigit(character) ||
               std::string_view("_-.,:/+=").contains(character);
    };
    if (!value.empty() && std::ranges::all_of(value, isPlain)) return std::string(value);
    std::string quoted = "'";
    for (const char character : value) {
        if (character == '\'') quoted += R"('\')";
        quoted += character;
    }
    return quoted + '\'';
}

/// Returns, for example, "--delimiter, --header-line or --bad-rows drop".
std::string formatOptions(const Diagnostic& diagnostic) {
    const std::vector<std::string> keys = splitList(getField(diagnostic, "option"));
    std::string text;
    for (const std::string& key : keys) {
        if (!text.empty()) text += &key == &keys.back() ? " or " : ", ";
        text += "--" + key;
    }
    const std::string value = getField(diagnostic, "value");
    return text.empty() || value.empty() ? text : std::format("{} {}", text, quoteShellWord(value));
}

std::string formatChoices(std::string_view key, std::span<const OptionChoice> choices) {
    std::string text = "Choose with:";
    for (const auto& [value, description] : choices) {
        text += std::format("\n  --{} {}", key, quoteShellWord(value));
        if (!description.empty()) text += std::format("  ({})", description);
    }
    return text;
}

std::string formatRemedy(const Diagnostic& diagnostic) {
    if (const std::vector<OptionChoice> choices = listOptionChoices(diagnostic); !choices.empty())
        return formatChoices(getField(diagnostic, "option"), choices);
    const std::string options = formatOptions(diagnostic);
    const Remedy* remedy = std::ranges::find(kRemedies, diagnostic.code, &Remedy::code);
    const std::string_view pattern =
        remedy == std::end(kRemedies) ? kDefaultRemedy : remedy->pattern;
    if (options.empty() && pattern.contains("{}")) return {};
    return std::vformat(pattern, std::make_format_args(options));
}

}  // namespace

std::string formatDiagnostic(const Diagnostic& diagnostic) {
    const std::string remedy = formatRemedy(diagnostic);
    return remedy.empty() ? diagnostic.message : std::format("{} {}", diagnostic.message, remedy);
}

}  // namespace mscred
