#pragma once

#include <exception>
#include <functional>
#include <string>

namespace mscred::binding {

/// Returns null, or the message of the exception, which stays valid until the thread's next error.
inline const char* captureErrorMessage(const std::function<void()>& operation) {
    thread_local std::string message;
    try {
        operation();
        return nullptr;
    } catch (const std::exception& error) {
        message = error.what();
        return message.c_str();
    }
}

}  // namespace mscred::binding
