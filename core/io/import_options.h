#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/errors.h"

namespace mscred {

/// Overrides for the properties that the import detects. An empty string selects automatic
/// detection. getImportOptionDescriptors() documents the values, and joinList() formats lists.
struct ImportOptions {
    std::string dataset;
    std::string encoding;
    std::string delimiter;
    std::string decimal;
    std::string headerLine;
    std::string dataLine;
    std::string badRows;
    std::string layout;
    std::string timeColumn;
    std::string timeFormat;
    std::string clockChanges;
    std::string rowOrder;
    std::string duplicates;
    std::string align;
    std::string tagColumn;
    std::string valueColumn;
    std::string labelColumn;
    std::string ignore;
    std::string keep;
    std::string missing;

    bool operator==(const ImportOptions&) const = default;
};

struct ImportOptionDescriptor {
    /// The option name on the command line (--key) and in project files.
    std::string_view key;
    std::string_view label;  ///< The label in the import dialog.
    std::string_view help;
    std::string ImportOptions::* field;
    std::vector<std::string_view> choices;  ///< The predefined values.
    bool allowsFreeText = false;            ///< Whether values outside `choices` are valid.
};

std::span<const ImportOptionDescriptor> getImportOptionDescriptors();

/// Throws InputError if `key` is unknown or `value` is invalid for that option.
void setImportOption(ImportOptions& options, std::string_view key, std::string_view value);

using KeyValuePairs = std::vector<std::pair<std::string, std::string>>;

/// Returns a (key, value) pair for each non-empty option.
KeyValuePairs serialiseImportOptions(const ImportOptions& options);
ImportOptions parseImportOptions(const KeyValuePairs& pairs);

/// Joins `names` with commas; a name that contains a comma is quoted as in CSV.
std::string joinList(std::span<const std::string> names);
std::vector<std::string> splitList(std::string_view list);

/// A value of an import option that resolves an ambiguity.
struct OptionChoice {
    std::string value;
    std::string description;  ///< The result of this choice, such as "3 April 2024".
};

/// Throws InputError for a file that has more than one valid interpretation. `choices` are stored
/// in the fields of `cause`, together with the key `option`.
[[noreturn]] void throwAmbiguousInput(Diagnostic cause, std::string_view option,
                                      const std::vector<OptionChoice>& choices);

/// Returns the choices that throwAmbiguousInput() stored, or nothing for any other diagnostic.
std::vector<OptionChoice> listOptionChoices(const Diagnostic& diagnostic);

/// Throws InputError with the code "invalid-option-value": the value of `option` is the cause.
[[noreturn]] void throwInvalidOptionValue(std::string_view option, std::string message);

}  // namespace mscred
