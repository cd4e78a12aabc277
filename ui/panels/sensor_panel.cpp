#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QSortFilterProxyModel>
#include <QTreeView>
#include <ranges>

#include "core/report/data_summary.h"
#include "ui/dialogs/prompts.h"
#include "ui/models/sensor_table_model.h"
#include "ui/panels/panels.h"
#include "ui/style/widgets.h"

namespace mscred::ui {
namespace {

class SensorPanel : public QWidget {
public:
    explicit SensorPanel(ApplicationContext& context)
        : context_(context), model_(new SensorTableModel(context.document, this)) {
        filterModel_->setSourceModel(model_);
        filterModel_->setFilterCaseSensitivity(Qt::CaseInsensitive);
        searchEdit_->setPlaceholderText("Search sensors");
        searchEdit_->setClearButtonEnabled(true);
        connect(searchEdit_, &QLineEdit::textChanged, this, [this](const QString& text) {
            filterModel_->setFilterFixedString(text.trimmed());
            context_.viewState.setSensorFilter(text);
        });
        auto* searchLayout = new QHBoxLayout;
        searchLayout->addWidget(searchEdit_);
        searchLayout->addWidget(makeCheckAllButton("All", "checkAll", true));
        searchLayout->addWidget(makeCheckAllButton("None", "checkNone", false));

        auto* sensorView = assignObjectName(new QTreeView, "sensors");
        configureFlatList(*sensorView);
        sensorView->setModel(filterModel_);
        sensorView->setTextElideMode(Qt::ElideMiddle);
        sensorView->header()->setStretchLastSection(false);
        sensorView->header()->setSectionResizeMode(SensorTableModel::Name, QHeaderView::Stretch);
        sensorView->header()->setSectionResizeMode(SensorTableModel::Quality,
                                                   QHeaderView::ResizeToContents);
        sensorView->header()->setResizeContentsPrecision(100);
        connect(sensorView->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
                [this](const QModelIndex& index) {
                    if (index.isValid())
                        emit context_.viewState.scrollToSensorRequested(
                            filterModel_->mapToSource(index).row());
                });

        connect(noticesButton_, &QPushButton::clicked, this,
                [this] { showListDialog(this, "Notices about the data", collectNotices()); });
        auto* summaryLayout = new QHBoxLayout;
        summaryLayout->addWidget(summaryLabel_, 1);
        summaryLayout->addWidget(noticesButton_);
        auto* mainLayout = new QVBoxLayout;
        mainLayout->addLayout(searchLayout);
        mainLayout->addWidget(sensorView);
        mainLayout->addLayout(summaryLayout);
        fillWithCard(*this, mainLayout);

        connect(&context.document, &Document::datasetOpened, searchEdit_, &QLineEdit::clear);
        connect(&context.document, &Document::scoresChanged, this, &SensorPanel::updateSummary);
    }

private:
    QPushButton* makeCheckAllButton(const QString& caption, const char* name, bool isModelled) {
        QPushButton* button = makeButton(caption, name);
        button->setToolTip(
            QString("%1 every sensor that is listed").arg(isModelled ? "Include" : "Exclude"));
        connect(button, &QPushButton::clicked, this, [this, isModelled] {
            std::vector<int> listedSensors(filterModel_->rowCount());
            for (int row = 0; row < filterModel_->rowCount(); ++row)
                listedSensors[row] = filterModel_->mapToSource(filterModel_->index(row, 0)).row();
            model_->setSensorsModelled(listedSensors, isModelled);
        });
        return button;
    }

    QStringList collectNotices() const {
        constexpr int kMaxGapCount = 100;
        const Document& document = context_.document;
        const Dataset& dataset = *document.getDataset();
        QStringList notices;
        const auto& scores = document.getScores();
        for (const std::string& notice :
             mergeNotices(dataset.series, document.getState().trainingNotices,
                          scores ? &scores->detection : nullptr))
            notices << toQString(notice);
        for (const Gap& gap : dataset.quality.gaps | std::views::take(kMaxGapCount))
            notices << toQString(describeGap(dataset.series, dataset.quality, gap));
        return notices;
    }

    void updateSummary() {
        if (!context_.document.getDataset()) return;
        const Dataset& dataset = *context_.document.getDataset();
        summaryLabel_->setText(toQString(describeDataSize(dataset.series, dataset.quality) + "\n" +
                                         describeTimeDefects(dataset.series, dataset.quality))
                                   .trimmed());
        const auto noticeCount = collectNotices().size();
        noticesButton_->setText(toQString(formatCount(noticeCount, "notice")));
        noticesButton_->setVisible(noticeCount > 0);
    }

    ApplicationContext& context_;
    SensorTableModel* model_;
    QSortFilterProxyModel* filterModel_ = new QSortFilterProxyModel(this);
    QLineEdit* searchEdit_ = assignObjectName(new QLineEdit, "search");
    QLabel* summaryLabel_ = assignObjectName(makeLabel({}, "muted"), "dataSummary");
    QPushButton* noticesButton_ = makeButton({}, "dataNotices");
};

}  // namespace

QWidget* makeSensorPanel(ApplicationContext& context) {
    return new SensorPanel(context);
}

}  // namespace mscred::ui
