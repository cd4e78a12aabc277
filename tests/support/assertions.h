#pragma once

#include <QTest>

#include "core/base/errors.h"

namespace mscred::testing {

/// Returns the Diagnostic of the Error that `function` throws, or an empty one if it throws none.
template <typename Error = InputError>
Diagnostic captureDiagnostic(const auto& function) {
    try {
        function();
    } catch (const Error& error) {
        return error.getDiagnostic();
    }
    return {};
}

/// Returns the message of the InputError that `function` throws, or an empty string if it throws
/// none.
std::string captureInputError(const auto& function) {
    return captureDiagnostic(function).message;
}

}  // namespace mscred::testing

#define VERIFY_CONTAINS(text, substring)                                                  \
    do {                                                                                  \
        const std::string& actualText = (text);                                           \
        QVERIFY2(actualText.contains(substring), ("Actual text: " + actualText).c_str()); \
    } while (false)
