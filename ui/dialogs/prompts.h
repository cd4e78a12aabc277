#pragma once

#include <QStringList>

#include "ui/document/error_message.h"
#include "ui/document/results.h"

class QWidget;

namespace mscred::ui {

// Each function opens a dialog and returns immediately, which avoids nested event loops.

void showErrorMessage(QWidget* parent, const ErrorMessage& errorMessage);
void showListDialog(QWidget* parent, const QString& title, const QStringList& items);
void showAboutDialog(QWidget* parent);
/// The default button is Cancel, so that a second press of Enter replaces nothing.
void confirmReplacement(QWidget* parent, const QString& fileName,
                        std::function<void()> onConfirmed);

struct RangeSelection {
    RowRange rows;
    bool isExcluded = false;
};

void showRangeDialog(QWidget* parent, const std::shared_ptr<const Dataset>& dataset,
                     const RangeSelection& initialRange,
                     std::function<void(const RangeSelection&)> onAccepted);

}  // namespace mscred::ui
