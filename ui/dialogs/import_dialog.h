#pragma once

#include <QDialog>

#include "core/io/import.h"
#include "ui/document/job_runner.h"

class QBoxLayout;
class QComboBox;
class QLabel;
class QPlainTextEdit;
class QTabWidget;
class QTableWidget;

namespace mscred::ui {

/// Previews how a file is parsed, and lets the user override each detected import option.
class ImportDialog : public QDialog {
public:
    ImportDialog(const std::vector<std::filesystem::path>& files, ImportOptions options,
                 QWidget* parent);

    const ImportOptions& getOptions() const { return options_; }

private:
    struct PreviewResult;

    QWidget* makeOptionsForm();
    QWidget* makeColumnsPage();
    void setOption(const std::string& key, const std::string& value);
    void setSelectedColumnsRole(SourceColumn::Role role);
    void reloadPreview();
    void showPreview(const PreviewResult& previewResult);
    void showOptions(const PreviewResult& previewResult);
    void showTable(const Series& series);
    void showFailure(const std::exception_ptr& failure);

    std::filesystem::path file_;
    ImportOptions options_;
    std::vector<SourceColumn> columns_;
    /// One per entry of the import option table, in the same order.
    std::vector<QComboBox*> optionComboBoxes_;
    QLabel* summaryLabel_;
    QLabel* errorLabel_;
    QBoxLayout* choiceButtonLayout_;
    QTabWidget* tabs_;
    QTableWidget* previewTable_;
    QTableWidget* roleTable_;
    QPlainTextEdit* rawTextView_;
    QPlainTextEdit* noticeView_;
    QPushButton* openButton_;
    JobRunner jobRunner_;
};

}  // namespace mscred::ui
