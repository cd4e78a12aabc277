#pragma once

#include <QStringList>
#include <functional>

class QWidget;

namespace mscred::ui {

// Each function opens a file dialog and returns immediately. Cancelling calls no callback.

struct FileType {
    QString description;
    QStringList suffixes;  ///< Without the dot. They match in any letter case.
};

enum class FileSelection { Single, Multiple };

void showOpenDialog(QWidget& parent, const QString& title, const FileType& type,
                    FileSelection selection, std::function<void(const QStringList&)> onSelected);

/// A name that is typed without a suffix gets that of `suggestedName`. Replacing an existing file
/// is always confirmed first.
void showSaveDialog(QWidget& parent, const QString& title, const QString& suggestedName,
                    std::function<void(const QString&)> onSelected);

}  // namespace mscred::ui
