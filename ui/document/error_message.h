#pragma once

#include <QString>
#include <functional>
#include <vector>

#include "core/io/import_options.h"

namespace mscred::ui {

/// The content of a message box: a title, a message and one button per recovery action.
struct ErrorMessage {
    struct RecoveryAction {
        QString caption;
        std::function<void()> callback;
    };

    QString title;
    QString message;
    std::vector<RecoveryAction> recoveryActions = {};
};

inline QString formatChoiceCaption(const OptionChoice& choice) {
    return QString::fromStdString(
        choice.description.empty() ? choice.value : choice.value + ": " + choice.description);
}

}  // namespace mscred::ui
