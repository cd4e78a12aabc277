#include "ui/dialogs/prompts.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSpinBox>

#include "ui/style/widgets.h"

namespace mscred::ui {
namespace {

QDialog* openDialog(QWidget* parent, const QString& title, QFormLayout* form,
                    QDialogButtonBox::StandardButtons standardButtons) {
    auto* dialog = new QDialog(parent);
    auto* buttons = new QDialogButtonBox(standardButtons);
    form->addRow(buttons);
    dialog->setLayout(form);
    dialog->setWindowTitle(title);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    dialog->open();
    return dialog;
}

QMessageBox* makeMessageBox(QWidget* parent, QMessageBox::Icon icon, const QString& title,
                            const QString& text) {
    auto* messageBox = new QMessageBox(icon, title, {}, QMessageBox::NoButton, parent);
    messageBox->setTextFormat(Qt::PlainText);
    messageBox->setTextInteractionFlags(Qt::TextSelectableByMouse);
    messageBox->setText(text);
    messageBox->setAttribute(Qt::WA_DeleteOnClose);
    return messageBox;
}

}  // namespace

void showErrorMessage(QWidget* parent, const ErrorMessage& errorMessage) {
    const auto icon =
        errorMessage.title.endsWith('?') ? QMessageBox::Question : QMessageBox::Warning;
    QMessageBox* messageBox =
        makeMessageBox(parent, icon, errorMessage.title, errorMessage.message);
    for (const ErrorMessage::RecoveryAction& recoveryAction : errorMessage.recoveryActions) {
        const QPushButton* button =
            messageBox->addButton(escapeMnemonics(recoveryAction.caption), QMessageBox::AcceptRole);
        QObject::connect(button, &QPushButton::clicked, parent, recoveryAction.callback,
                         Qt::QueuedConnection);
    }
    messageBox->addButton(errorMessage.recoveryActions.empty() ? QMessageBox::Ok
                                                               : QMessageBox::Cancel);
    messageBox->open();
}

void confirmReplacement(QWidget* parent, const QString& fileName,
                        std::function<void()> onConfirmed) {
    QMessageBox* messageBox =
        makeMessageBox(parent, QMessageBox::Question, "Replace the file?",
                       fileName + " already exists. Replacing it discards its content.");
    QObject::connect(messageBox->addButton("Replace", QMessageBox::DestructiveRole),
                     &QPushButton::clicked, parent, std::move(onConfirmed), Qt::QueuedConnection);
    messageBox->setDefaultButton(messageBox->addButton(QMessageBox::Cancel));
    messageBox->open();
}

void showListDialog(QWidget* parent, const QString& title, const QStringList& items) {
    auto* text = new QPlainTextEdit("• " + items.join("\n• "));
    text->setReadOnly(true);
    text->setMinimumWidth(560);
    auto* form = new QFormLayout;
    form->addRow(text);
    openDialog(parent, title, form, QDialogButtonBox::Close);
}

void showAboutDialog(QWidget* parent) {
    QMessageBox* messageBox =
        makeMessageBox(parent, QMessageBox::NoIcon, "About MSCRED Workbench",
                       "MSCRED Workbench " MSCRED_VERSION
                       "\n\nFinds when, and through which sensors, a plant left normal operation, "
                       "by the method of Zhang et al., AAAI 2019."
                       "\n\nIts source is under the MIT licence. This program uses Qt (LGPL 3) and "
                       "QCustomPlot (GPL 3), so you may share and change it under the GNU General "
                       "Public License, version 3. It comes with no warranty."
                       "\n\nThe icons are Bootstrap Icons (MIT licence).");
    messageBox->setIconPixmap(QIcon(":/mscred.png").pixmap(64));
    messageBox->open();
}

void showRangeDialog(QWidget* parent, const std::shared_ptr<const Dataset>& dataset,
                     const RangeSelection& initialRange,
                     std::function<void(const RangeSelection&)> onAccepted) {
    auto* form = new QFormLayout;
    auto* kindComboBox = assignObjectName(new QComboBox, "rangeKind");
    kindComboBox->addItems({"Normal operation", "Excluded from training"});
    kindComboBox->setCurrentIndex(initialRange.isExcluded ? 1 : 0);
    form->addRow("These rows are", kindComboBox);
    const auto addRowField = [&](const char* label, const char* name, int64_t value) {
        auto* rowSpinBox = assignObjectName(new QSpinBox, name);
        QLabel* timeLabel = makeLabel(toQString(dataset->timeline.formatRowTime(0)), "muted");
        timeLabel->setWordWrap(false);
        QObject::connect(
            rowSpinBox, &QSpinBox::valueChanged, timeLabel, [timeLabel, dataset](int rowIndex) {
                timeLabel->setText(toQString(dataset->timeline.formatRowTime(rowIndex)));
            });
        rowSpinBox->setMaximum(static_cast<int>(dataset->series.getRowCount() - 1));
        rowSpinBox->setValue(static_cast<int>(value));
        auto* fieldLayout = new QHBoxLayout;
        fieldLayout->addWidget(rowSpinBox);
        fieldLayout->addWidget(timeLabel);
        form->addRow(label, fieldLayout);
        return rowSpinBox;
    };
    const QSpinBox* firstRowSpinBox = addRowField("First row", "firstRow", initialRange.rows.first);
    const QSpinBox* lastRowSpinBox = addRowField("Last row", "lastRow", initialRange.rows.last);
    const QDialog* dialog =
        openDialog(parent, "Range", form, QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    QObject::connect(
        dialog, &QDialog::accepted, parent,
        [kindComboBox, firstRowSpinBox, lastRowSpinBox, onAccepted = std::move(onAccepted)] {
            const auto [firstRow, lastRow] =
                std::minmax({firstRowSpinBox->value(), lastRowSpinBox->value()});
            onAccepted({{firstRow, lastRow}, kindComboBox->currentIndex() == 1});
        });
}

}  // namespace mscred::ui
