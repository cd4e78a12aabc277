#include "tests/toolchain/throwing_module.h"

#include <string>

#include "core/base/errors.h"

void mscredThrowBackendError(const char* message) {
    throw mscred::BackendError(message);
}

void mscredThrowLengthError() {
    std::string text;
    text.reserve(text.max_size() + 1);
}

void mscredInvokeCallback(void (*callback)(), int* catchCount) {
    try {
        callback();
    } catch (const mscred::CancelledError&) {
        ++*catchCount;
        throw;
    }
}
