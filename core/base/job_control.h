#pragma once

#include <functional>
#include <stop_token>
#include <string_view>

#include "core/base/errors.h"

namespace mscred {

/// Carries the stop token and the progress callback through which another thread cancels and
/// monitors a blocking function.
struct JobControl {
    std::stop_token stopToken;
    std::function<void(std::string_view activity, double fraction)> onProgress;

    void throwIfCancelled() const {
        if (stopToken.stop_requested()) throw CancelledError();
    }

    /// Passes the completed `fraction` (0 to 1) of `activity` to `onProgress`, and then throws
    /// CancelledError if a stop has been requested.
    void reportProgress(std::string_view activity, double fraction) const {
        if (onProgress) onProgress(activity, fraction);
        throwIfCancelled();
    }
};

}  // namespace mscred
