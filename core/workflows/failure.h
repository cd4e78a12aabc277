#pragma once

#include <exception>

#include "core/base/diagnostic.h"

namespace mscred {

/// Why a workflow threw, in the terms in which a front end chooses an exit status or a remedy.
struct Failure {
    enum class Kind { InvalidInput, Backend, OutOfMemory, Cancelled, Other };

    Kind kind = Kind::Other;
    /// The exception's own, or one with the code "out-of-memory", "cancelled" or "system-error".
    Diagnostic diagnostic;
};

/// `exception` must point to a std::exception.
Failure classifyFailure(const std::exception_ptr& exception);

}  // namespace mscred
