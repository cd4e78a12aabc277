#pragma once

#include <memory>
#include <stdexcept>

#include "core/base/diagnostic.h"

namespace mscred {

/// An error whose what() is the message of its Diagnostic.
class DiagnosticError : public std::runtime_error {
public:
    explicit DiagnosticError(Diagnostic diagnostic)
        : std::runtime_error(diagnostic.message),
          diagnostic_(std::make_shared<Diagnostic>(std::move(diagnostic))) {}

    const Diagnostic& getDiagnostic() const { return *diagnostic_; }

private:
    std::shared_ptr<const Diagnostic> diagnostic_;  ///< Shared, so that copying cannot throw.
};

/// The user's file, option or request is invalid.
struct InputError : DiagnosticError {
    using DiagnosticError::DiagnosticError;
    /// For a cause that no front end handles specially.
    explicit InputError(std::string message)
        : DiagnosticError({"invalid-input", std::move(message)}) {}
};

/// Returns an error with the code and fields of `cause`, and its message preceded by `prefix`.
InputError prefixErrorMessage(std::string_view prefix, const InputError& cause);

/// A backend cannot start (code "backend-unavailable"), lacks the memory for the job
/// ("insufficient-memory"), or failed while running it ("backend-failed"). The field "backend"
/// names it. If the cpu backend is a remedy, "option" is "backend" and "value" is "cpu".
struct BackendError : DiagnosticError {
    using DiagnosticError::DiagnosticError;
    /// For a failure in the code that all CUDA backends share, where "backend" is "cuda".
    explicit BackendError(std::string message)
        : BackendError("backend-failed", "cuda", std::move(message)) {}
    BackendError(std::string code, std::string_view backendName, std::string message);
};

/// Unwinds a job whose stop token was triggered. It does not indicate a fault.
struct CancelledError : std::runtime_error {
    CancelledError() : std::runtime_error("The job was cancelled") {}
};

}  // namespace mscred
