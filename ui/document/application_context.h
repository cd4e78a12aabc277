#pragma once

#include "ui/document/autosave.h"
#include "ui/document/view_state.h"

namespace mscred::ui {

/// The application's state and controllers. Panels communicate through it, and never refer to each
/// other.
struct ApplicationContext {
    Document document;
    ViewState viewState{document};
    ComputeController computeController{document};
    StorageController storage{document, computeController};
    Autosave autosave{document, computeController, storage};

    /// Returns the runners of the jobs that the user can stop, in descending order of priority.
    std::array<JobRunner*, 3> getJobRunners() {
        return {&storage.getReadRunner(), &computeController.getJobRunner(),
                &storage.getWriteRunner()};
    }
};

/// Connects each of the `changeSignals` of `sender` to `slot`, for the lifetime of `receiver`.
template <typename Sender, typename Slot, typename... Signals>
void connectSignals(QObject* receiver, const Slot& slot, Sender& sender, Signals... changeSignals) {
    (QObject::connect(&sender, changeSignals, receiver, slot), ...);
}

}  // namespace mscred::ui
