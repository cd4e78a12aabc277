#pragma once

#include <concepts>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>

namespace mscred {

/// A notice or the cause of an error. Front ends act on `code` and `fields`, never on `message`.
///
/// The message states the cause and names no option or control. Where a setting is the remedy, the
/// field "option" names it by its key, such as "time-column", and "value" may suggest a value. Each
/// front end words that remedy in its own terms.
struct Diagnostic {
    std::string code;  ///< A stable identifier in kebab case, such as "unit-converted".
    std::string message;
    std::map<std::string, std::string, std::less<>> fields;

    bool operator==(const Diagnostic&) const = default;
};

struct DiagnosticField {
    DiagnosticField(std::string_view fieldName, std::string_view text)
        : name(fieldName), value(text) {}
    DiagnosticField(std::string_view fieldName, std::integral auto number)
        : name(fieldName), value(std::to_string(number)) {}

    std::string_view name;
    std::string value;
};

/// The message is `pattern` with each {name} replaced by the value of that field. Values are
/// inserted as they are, so braces in them remain text.
Diagnostic makeDiagnostic(std::string_view code, std::string_view pattern,
                          std::initializer_list<DiagnosticField> fields = {});

}  // namespace mscred
