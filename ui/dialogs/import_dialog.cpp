#include "ui/dialogs/import_dialog.h"

#include <QComboBox>
#include <QFontDatabase>
#include <QFormLayout>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QTabBar>
#include <QTabWidget>
#include <QTableWidget>
#include <ranges>
#include <set>

#include "core/report/text_formatting.h"
#include "core/workflows/failure.h"
#include "ui/document/error_message.h"
#include "ui/document/remedies.h"
#include "ui/style/widgets.h"

namespace mscred::ui {
namespace {

using Role = SourceColumn::Role;

constexpr int kPreviewRowCount = 40;
constexpr int kPreviewSensorCount = 200;
constexpr std::array kRoleNames{"Sensor", "Time", "Label", "Tag", "Value", "Excluded"};

QTableWidget* makePreviewTable(const char* name) {
    auto* table = assignObjectName(new QTableWidget, name);
    table->setEditTriggers(QAbstractItemView::NoEditTriggers);
    table->verticalHeader()->hide();
    table->verticalHeader()->setDefaultSectionSize(table->fontMetrics().height() + 8);
    table->horizontalHeader()->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
    table->horizontalHeader()->setHighlightSections(false);
    table->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
    return table;
}

void setListMembership(std::string& list, const std::vector<std::string>& selectedNames,
                       bool isMember) {
    const std::set<std::string_view> selectedNameSet(selectedNames.begin(), selectedNames.end());
    std::vector<std::string> names = splitList(list);
    std::erase_if(names, [&](const std::string& name) { return selectedNameSet.contains(name); });
    if (isMember) names.insert(names.end(), selectedNames.begin(), selectedNames.end());
    list = joinList(names);
}

}  // namespace

struct ImportDialog::PreviewResult {
    std::vector<std::string> lines;
    std::vector<std::string> datasets;
    ImportPreview preview;
    std::exception_ptr failure;
};

ImportDialog::ImportDialog(const std::vector<std::filesystem::path>& files, ImportOptions options,
                           QWidget* parent)
    : QDialog(parent),
      file_(files.front()),
      options_(std::move(options)),
      summaryLabel_(assignObjectName(makeLabel("Reading…", "heading"), "importSummary")),
      errorLabel_(assignObjectName(makeLabel({}, "warning"), "importError")),
      choiceButtonLayout_(new QHBoxLayout),
      tabs_(new QTabWidget),
      previewTable_(makePreviewTable("importTable")),
      roleTable_(makePreviewTable("importColumns")),
      rawTextView_(new QPlainTextEdit),
      noticeView_(assignObjectName(new QPlainTextEdit, "importNotices")),
      openButton_(makeButton("Open", "importOpen", "primary")) {
    setObjectName("importDialog");
    const std::string titleSuffix =
        files.size() > 1 ? " and " + formatCount(std::ssize(files) - 1, "more file") : "";
    setWindowTitle(toQString("Open " + file_.filename().string() + titleSuffix));
    setAttribute(Qt::WA_DeleteOnClose);
    resize(1060, 620);

    rawTextView_->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    rawTextView_->setLineWrapMode(QPlainTextEdit::NoWrap);
    for (QPlainTextEdit* text : {rawTextView_, noticeView_}) text->setReadOnly(true);
    noticeView_->setFixedHeight(5 * fontMetrics().height());
    noticeView_->setPlaceholderText("Nothing was dropped or changed.");
    tabs_->setDocumentMode(true);
    tabs_->tabBar()->setDrawBase(false);
    tabs_->addTab(previewTable_, "Parsed table");
    tabs_->addTab(makeColumnsPage(), "Columns");
    tabs_->addTab(rawTextView_, "File text");

    auto* cancelButton = makeButton("Cancel", "importCancel");
    auto* buttonLayout = new QHBoxLayout;
    buttonLayout->addStretch();
    buttonLayout->addWidget(cancelButton);
    buttonLayout->addWidget(openButton_);
    openButton_->setDefault(true);
    openButton_->setMinimumWidth(90);
    connect(cancelButton, &QPushButton::clicked, this, &QDialog::reject);
    connect(openButton_, &QPushButton::clicked, this, &QDialog::accept);

    auto* previewLayout = new QVBoxLayout;
    previewLayout->addWidget(summaryLabel_);
    previewLayout->addWidget(errorLabel_);
    previewLayout->addLayout(choiceButtonLayout_);
    previewLayout->addWidget(tabs_, 1);
    previewLayout->addWidget(noticeView_);
    previewLayout->addLayout(buttonLayout);
    auto* mainLayout = new QHBoxLayout(this);
    mainLayout->addWidget(makeOptionsForm());
    mainLayout->addLayout(previewLayout, 1);
    errorLabel_->hide();
    previewTable_->setFocus();
    reloadPreview();
}

QWidget* ImportDialog::makeOptionsForm() {
    auto* form = new QFormLayout;
    form->setVerticalSpacing(5);
    for (const ImportOptionDescriptor& descriptor : getImportOptionDescriptors()) {
        QComboBox* field = optionComboBoxes_.emplace_back(new QComboBox);
        field->setObjectName(toQString(descriptor.key));
        field->setToolTip(escapeToolTip(toQString(descriptor.help)));
        field->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        field->setEditable(true);
        field->setInsertPolicy(QComboBox::NoInsert);
        field->setCompleter(nullptr);
        const auto applyOption = [this, field, &descriptor] {
            const std::string value = field->currentText().toStdString();
            if (value != options_.*descriptor.field) setOption(std::string(descriptor.key), value);
        };
        connect(field, &QComboBox::activated, this, applyOption);
        connect(field->lineEdit(), &QLineEdit::editingFinished, this, applyOption);
        form->addRow(toQString(descriptor.label), field);
    }
    auto* pageLayout = new QVBoxLayout;
    pageLayout->addWidget(makeLabel(
        "Detected values are shown in grey. Select or type a value to override one.", "muted"));
    pageLayout->addLayout(form);
    pageLayout->addStretch();
    QWidget* card = makeCard(wrapInScrollArea(pageLayout), 2);
    card->setFixedWidth(25 * fontMetrics().height());
    return card;
}

QWidget* ImportDialog::makeColumnsPage() {
    roleTable_->setColumnCount(2);
    roleTable_->setHorizontalHeaderLabels({"Column", "Used as"});
    roleTable_->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    roleTable_->setSelectionBehavior(QAbstractItemView::SelectRows);
    auto* buttonLayout = new QHBoxLayout;
    buttonLayout->addWidget(new QLabel("Use the selected columns as"));
    for (const Role role : {Role::Sensor, Role::Time, Role::Label, Role::Excluded}) {
        const char* name = kRoleNames[std::to_underlying(role)];
        QPushButton* button = makeButton(name, name);
        connect(button, &QPushButton::clicked, this,
                [this, role] { setSelectedColumnsRole(role); });
        buttonLayout->addWidget(button);
    }
    buttonLayout->addStretch();
    auto* page = new QWidget;
    auto* pageLayout = new QVBoxLayout(page);
    pageLayout->setContentsMargins({});
    pageLayout->addWidget(roleTable_);
    pageLayout->addLayout(buttonLayout);
    return page;
}

void ImportDialog::setOption(const std::string& key, const std::string& value) {
    try {
        setImportOption(options_, key, value);
        reloadPreview();
    } catch (const InputError&) {
        jobRunner_.cancelAndDiscardResults();
        showFailure(std::current_exception());
    }
}

void ImportDialog::setSelectedColumnsRole(Role role) {
    std::vector<std::string> selectedNames;
    for (const QModelIndex& index : roleTable_->selectionModel()->selectedRows())
        selectedNames.push_back(columns_[index.row()].name);
    if (selectedNames.empty()) return;
    setListMembership(options_.keep, selectedNames, role == Role::Sensor);
    if (role == Role::Time && options_.timeColumn == "none") options_.timeColumn.clear();
    setListMembership(options_.timeColumn, selectedNames, role == Role::Time);
    setListMembership(options_.ignore, selectedNames, role == Role::Excluded);
    if (std::ranges::contains(selectedNames, options_.labelColumn)) options_.labelColumn.clear();
    if (role == Role::Label) options_.labelColumn = selectedNames.back();
    reloadPreview();
}

void ImportDialog::reloadPreview() {
    openButton_->setEnabled(false);
    jobRunner_.cancelAndDiscardResults();
    jobRunner_.startJobReplacingQueued(
        [this, file = file_, options = options_](const JobControl& job) {
            auto previewResult = std::make_shared<PreviewResult>(PreviewResult{
                readPreviewLines(file, options, kPreviewRowCount), listDatasets(file, job)});
            try {
                previewResult->preview = previewImport(file, options, job);
            } catch (const InputError&) {
                previewResult->failure = std::current_exception();
            }
            return [this, previewResult] { showPreview(*previewResult); };
        },
        [this](const std::exception_ptr& failure) { showFailure(failure); });
}

void ImportDialog::showPreview(const PreviewResult& previewResult) {
    constexpr size_t kMaxLineLength = 2000;
    const Series& series = previewResult.preview.series;
    QStringList lines;
    for (const std::string& line : previewResult.lines)
        lines << toQString(line.substr(0, kMaxLineLength));
    rawTextView_->setPlainText(lines.join('\n'));
    tabs_->setTabVisible(tabs_->indexOf(rawTextView_), !lines.isEmpty());
    QStringList notices;
    for (const Diagnostic& notice : series.notices) notices << toQString(notice.message);
    noticeView_->setPlainText(notices.join('\n'));
    noticeView_->setVisible(!previewResult.failure);
    if (!previewResult.failure) columns_ = series.sourceColumns;
    showOptions(previewResult);
    showTable(series);
    if (previewResult.failure) return showFailure(previewResult.failure);

    if (!errorLabel_->isHidden() && tabs_->currentWidget() == rawTextView_)
        tabs_->setCurrentWidget(previewTable_);
    showFailure(nullptr);
    summaryLabel_->setText(toQString(formatCount(std::ssize(series.sensors), "sensor") + ", " +
                                     (previewResult.preview.isComplete ? "" : "more than ") +
                                     formatCount(series.getRowCount(), "row") +
                                     (series.hasTimes() ? ", with times" : ", no times") +
                                     (series.labels.empty() ? "" : " and labels")));
}

void ImportDialog::showOptions(const PreviewResult& previewResult) {
    for (const auto& [field, descriptor] :
         std::views::zip(optionComboBoxes_, getImportOptionDescriptors())) {
        QComboBox& comboBox = *field;
        const QString currentText =
            comboBox.hasFocus() ? comboBox.currentText() : toQString(options_.*descriptor.field);
        comboBox.clear();
        comboBox.addItem({});
        for (const std::string_view choice : descriptor.choices)
            comboBox.addItem(toQString(choice));
        if (descriptor.field == &ImportOptions::dataset) {
            for (const std::string& name : previewResult.datasets)
                comboBox.addItem(toQString(name));
        } else if (descriptor.key.ends_with("column")) {
            for (const SourceColumn& column : columns_) comboBox.addItem(toQString(column.name));
        }
        comboBox.setEditText(currentText);
        comboBox.lineEdit()->setPlaceholderText(
            toQString(previewResult.preview.series.resolvedOptions.*descriptor.field));
    }
}

void ImportDialog::showTable(const Series& series) {
    previewTable_->setColumnCount(0);
    previewTable_->setRowCount(
        static_cast<int>(std::min<int64_t>(series.getRowCount(), kPreviewRowCount)));
    const auto addColumn = [&](const std::string& title, const auto& text) {
        const int column = previewTable_->columnCount();
        previewTable_->setColumnCount(column + 1);
        previewTable_->setHorizontalHeaderItem(column, new QTableWidgetItem(toQString(title)));
        for (int row = 0; row < previewTable_->rowCount(); ++row)
            previewTable_->setItem(row, column, new QTableWidgetItem(text(row)));
    };
    addColumn(series.hasTimes() ? "Time" : "Row",
              [&](int row) { return toQString(series.formatRowTime(row)); });
    if (!series.labels.empty())
        addColumn("Label", [&](int row) { return QString::number(series.labels[row]); });
    for (const Sensor& sensor : series.sensors | std::views::take(kPreviewSensorCount)) {
        addColumn(sensor.unit.empty() ? sensor.name : sensor.name + " [" + sensor.unit + "]",
                  [&](int row) {
                      const double value = sensor.values[row];
                      return std::isnan(value) ? QString("missing")
                                               : QString::number(value, 'g', 15);
                  });
    }
    previewTable_->horizontalHeader()->setResizeContentsPrecision(5);
    previewTable_->resizeColumnsToContents();

    roleTable_->setRowCount(static_cast<int>(columns_.size()));
    for (int row = 0; const SourceColumn& column : columns_) {
        roleTable_->setItem(row, 0, new QTableWidgetItem(toQString(column.name)));
        roleTable_->setItem(row++, 1,
                            new QTableWidgetItem(kRoleNames[std::to_underlying(column.role)]));
    }
}

void ImportDialog::showFailure(const std::exception_ptr& failure) {
    while (const std::unique_ptr<QLayoutItem> item{choiceButtonLayout_->takeAt(0)})
        delete item->widget();
    openButton_->setEnabled(!failure);
    errorLabel_->setVisible(static_cast<bool>(failure));
    if (!failure) return;
    if (!rawTextView_->document()->isEmpty()) tabs_->setCurrentWidget(rawTextView_);
    const Diagnostic diagnostic = classifyFailure(failure).diagnostic;
    const std::vector<OptionChoice> choices = listOptionChoices(diagnostic);
    summaryLabel_->setText(choices.empty() ? "The file cannot be read with these import options"
                                           : "The file's format is ambiguous");
    errorLabel_->setText(describeDiagnostic(diagnostic));
    for (const OptionChoice& choice : choices) {
        QPushButton* button = makeButton(formatChoiceCaption(choice), choice.value.c_str());
        connect(
            button, &QPushButton::clicked, this,
            [this, key = diagnostic.fields.at("option"), choice] { setOption(key, choice.value); },
            Qt::QueuedConnection);
        choiceButtonLayout_->addWidget(button);
    }
    choiceButtonLayout_->addStretch();
}

}  // namespace mscred::ui
