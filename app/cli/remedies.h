#pragma once

#include "core/base/diagnostic.h"

namespace mscred {

/// Returns the message of a notice or an error, followed by its remedy in terms of command-line
/// options, if it has one.
std::string formatDiagnostic(const Diagnostic& diagnostic);

}  // namespace mscred
