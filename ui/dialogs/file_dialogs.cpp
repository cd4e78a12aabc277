#include "ui/dialogs/file_dialogs.h"

#include <QFileDialog>
#include <QSettings>

#include "ui/dialogs/prompts.h"

namespace mscred::ui {
namespace {

/// GTK matches patterns case-sensitively, so the suffix "csv" becomes "*.[cC][sS][vV]".
QString formatNameFilter(const FileType& type) {
    QStringList patterns;
    for (const QString& suffix : type.suffixes) {
        QString pattern = "*.";
        for (const QChar character : suffix) {
            pattern += character.isLetter()
                           ? QString("[%1%2]").arg(character.toLower(), character.toUpper())
                           : QString(character);
        }
        patterns.append(pattern);
    }
    return QString("%1 (%2)").arg(type.description, patterns.join(' '));
}

QFileDialog* createFileDialog(QWidget& parent, const QString& title, const QStringList& filters) {
    auto* dialog = new QFileDialog(&parent, title, QSettings().value("folder").toString());
    dialog->setOption(QFileDialog::HideNameFilterDetails);
    dialog->setNameFilters(filters);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    QObject::connect(dialog, &QDialog::accepted, dialog,
                     [dialog] { QSettings().setValue("folder", dialog->directory().path()); });
    return dialog;
}

}  // namespace

void showOpenDialog(QWidget& parent, const QString& title, const FileType& type,
                    FileSelection selection, std::function<void(const QStringList&)> onSelected) {
    QFileDialog* dialog =
        createFileDialog(parent, title, {formatNameFilter(type), "All files (*)"});
    dialog->setFileMode(selection == FileSelection::Multiple ? QFileDialog::ExistingFiles
                                                             : QFileDialog::ExistingFile);
    QObject::connect(dialog, &QFileDialog::filesSelected, &parent, std::move(onSelected),
                     Qt::QueuedConnection);
    dialog->open();
}

void showSaveDialog(QWidget& parent, const QString& title, const QString& suggestedName,
                    std::function<void(const QString&)> onSelected) {
    const QString suffix = QFileInfo(suggestedName).suffix();
    QFileDialog* dialog =
        createFileDialog(parent, title, {formatNameFilter({"." + suffix + " files", {suffix}})});
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->selectFile(suggestedName);
    // The dialog confirms only the name as typed. QFileDialog::setDefaultSuffix would change that
    // name after GTK's confirmation, so the suffix is appended, and confirmed, here.
    const auto completeName = [&parent, suffix,
                               onSelected = std::move(onSelected)](const QString& typedPath) {
        if (QFileInfo(typedPath).fileName().contains('.')) return onSelected(typedPath);
        const QString path = typedPath + '.' + suffix;
        if (!QFileInfo::exists(path)) return onSelected(path);
        confirmReplacement(&parent, QFileInfo(path).fileName(),
                           [onSelected, path] { onSelected(path); });
    };
    QObject::connect(dialog, &QFileDialog::fileSelected, &parent, completeName,
                     Qt::QueuedConnection);
    dialog->open();
}

}  // namespace mscred::ui
