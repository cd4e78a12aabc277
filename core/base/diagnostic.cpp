#include "core/base/diagnostic.h"

namespace mscred {

Diagnostic makeDiagnostic(std::string_view code, std::string_view pattern,
                          std::initializer_list<DiagnosticField> fields) {
    Diagnostic diagnostic{std::string(code)};
    for (const DiagnosticField& field : fields) diagnostic.fields.emplace(field.name, field.value);
    for (size_t open = pattern.find('{'); open != std::string_view::npos;
         open = pattern.find('{')) {
        const size_t close = pattern.find('}', open);
        diagnostic.message += pattern.substr(0, open);
        diagnostic.message +=
            diagnostic.fields.at(std::string(pattern.substr(open + 1, close - open - 1)));
        pattern.remove_prefix(close + 1);
    }
    diagnostic.message += pattern;
    return diagnostic;
}

}  // namespace mscred
