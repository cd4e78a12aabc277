#pragma once

#include <QWidget>

#include "ui/document/application_context.h"

namespace mscred::ui {

class FileDialogController;

// Each panel updates itself from the ApplicationContext's signals. The context must outlive it.

QWidget* makeWelcomePage(FileDialogController& fileDialogs);
/// Returns the searchable sensor list, with a data-quality summary.
QWidget* makeSensorPanel(ApplicationContext& context);
/// Returns the list of normal and excluded row ranges.
QWidget* makeRangeList(ApplicationContext& context);
/// Returns the editor of the training ranges and settings.
QWidget* makeModelPanel(ApplicationContext& context);
/// Returns a label that identifies the model in use and the data that it was trained on.
QWidget* makeModelSummary(ApplicationContext& context);
QWidget* makeTrainingPanel(ApplicationContext& context);
/// Returns the backend selector, which shows the reason for each unavailable backend.
QWidget* makeBackendComboBox(ApplicationContext& context);
QWidget* makeBackendPanel(ApplicationContext& context, FileDialogController& fileDialogs);
QWidget* makeSignaturePanel(ApplicationContext& context);
QWidget* makeAlarmPanel(ApplicationContext& context);
QWidget* makeEventPanel(ApplicationContext& context);
QWidget* makeContributorPanel(ApplicationContext& context);

/// Returns the display name of `stage`, such as "ConvLSTM".
inline QString formatStageTitle(Stage stage) {
    if (stage == Stage::ConvLstm) return "ConvLSTM";
    const QString name = QString::fromStdString(std::string(getStageName(stage)));
    return name.first(1).toUpper() + name.sliced(1);
}

}  // namespace mscred::ui
