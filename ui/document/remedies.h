#pragma once

#include <QString>
#include <exception>

#include "core/base/diagnostic.h"

// The core states only the cause of an error. These functions add the remedy, in terms of the
// application's controls.

namespace mscred::ui {

/// Returns the message of `diagnostic`, followed by the remedy that its code and fields imply.
QString describeDiagnostic(const Diagnostic& diagnostic);
QString describeException(const std::exception_ptr& exception);

/// Returns the Model panel's label for the training setting `key`, such as "learning-rate", or an
/// empty string if the panel has no such field.
QString getSettingLabel(std::string_view key);

}  // namespace mscred::ui
