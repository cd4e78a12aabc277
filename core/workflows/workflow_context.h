#pragma once

#include <span>

#include "core/base/job_control.h"

namespace mscred {

/// Connects a workflow to its front end.
struct WorkflowContext {
    JobControl job;
    std::function<void(const Diagnostic& notice)> onNotice;

    void reportNotices(std::span<const Diagnostic> notices) const {
        for (const Diagnostic& notice : notices) onNotice(notice);
    }
};

}  // namespace mscred
