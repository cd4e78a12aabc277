#pragma once

// The entry points of a test module that is loaded with dlopen(), like the CUDA module.

#pragma GCC visibility push(default)
extern "C" {
void mscredThrowBackendError(const char* message);
/// Throws std::length_error from inside the module's copy of libstdc++.
void mscredThrowLengthError();
/// Increments `*catchCount` and rethrows if `callback` throws CancelledError.
void mscredInvokeCallback(void (*callback)(), int* catchCount);
}
#pragma GCC visibility pop
