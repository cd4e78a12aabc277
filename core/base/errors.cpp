#include "core/base/errors.h"

namespace mscred {
namespace {

Diagnostic addBackendFields(Diagnostic diagnostic, std::string_view backendName) {
    diagnostic.fields.emplace("backend", backendName);
    if (backendName != "cpu") diagnostic.fields.insert({{"option", "backend"}, {"value", "cpu"}});
    return diagnostic;
}

}  // namespace

InputError prefixErrorMessage(std::string_view prefix, const InputError& cause) {
    Diagnostic diagnostic = cause.getDiagnostic();
    diagnostic.message.insert(0, prefix);
    return InputError(std::move(diagnostic));
}

BackendError::BackendError(std::string code, std::string_view backendName, std::string message)
    : DiagnosticError(addBackendFields({std::move(code), std::move(message)}, backendName)) {}

}  // namespace mscred
