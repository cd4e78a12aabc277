#include <QBoxLayout>
#include <QLabel>
#include <QListWidget>
#include <QPushButton>

#include "core/report/text_formatting.h"
#include "ui/dialogs/prompts.h"
#include "ui/panels/panels.h"
#include "ui/style/theme.h"
#include "ui/style/widgets.h"

namespace mscred::ui {
namespace {

class RangeList : public QWidget {
public:
    explicit RangeList(ApplicationContext& context) : document_(context.document) {
        auto* addButton = makeButton("Add…", "addRange");
        auto* removeButton = makeButton("Remove", "removeRange");
        addButton->setToolTip(
            "Enter the first and last row of a range. You can also drag on a trend.");
        auto* headerLayout = new QHBoxLayout;
        headerLayout->addWidget(makeLabel("Train on", "heading"), 1);
        headerLayout->addWidget(addButton);
        headerLayout->addWidget(removeButton);
        auto* mainLayout = new QVBoxLayout(this);
        mainLayout->setContentsMargins({});
        mainLayout->setSpacing(3);
        mainLayout->addLayout(headerLayout);
        mainLayout->addWidget(list_);
        mainLayout->addWidget(totalLabel_);
        list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);

        connect(addButton, &QPushButton::clicked, this, [this] { editRange(-1); });
        connect(removeButton, &QPushButton::clicked, this,
                [this] { setRanges(copyRangesWithout(list_->currentRow())); });
        connect(list_, &QListWidget::itemActivated, this,
                [this] { editRange(list_->currentRow()); });
        connect(list_, &QListWidget::currentRowChanged, removeButton,
                [removeButton](int row) { removeButton->setEnabled(row >= 0); });
        connect(&document_, &Document::trainingInputsChanged, this, &RangeList::refreshList);
        removeButton->setEnabled(false);
    }

private:
    /// `index` counts the normal ranges first, then the excluded ones. A negative index returns all
    /// rows.
    RangeSelection getRange(int index) const {
        const TrainingRanges& trainingRanges = document_.getState().trainingRanges;
        const int normalRangeCount = static_cast<int>(trainingRanges.normal.size());
        if (index < 0) return {{0, document_.getDataset()->series.getRowCount() - 1}};
        return index < normalRangeCount
                   ? RangeSelection{trainingRanges.normal[index]}
                   : RangeSelection{trainingRanges.excluded[index - normalRangeCount], true};
    }

    TrainingRanges copyRangesWithout(int index) const {
        TrainingRanges trainingRanges = document_.getState().trainingRanges;
        const RangeSelection range = getRange(index);
        if (index >= 0)
            std::erase(range.isExcluded ? trainingRanges.excluded : trainingRanges.normal,
                       range.rows);
        return trainingRanges;
    }

    void setRanges(const TrainingRanges& ranges) {
        document_.updateState([&](ProjectState& state) { state.trainingRanges = ranges; });
    }

    void editRange(int index) {
        showRangeDialog(
            this, document_.getDataset(), getRange(index),
            [this, index, dataset = document_.getDataset()](const RangeSelection& range) {
                if (dataset != document_.getDataset()) return;
                TrainingRanges trainingRanges = copyRangesWithout(index);
                trainingRanges.addRange(range.rows, range.isExcluded);
                setRanges(trainingRanges);
            });
    }

    void refreshList() {
        const TrainingRanges& trainingRanges = document_.getState().trainingRanges;
        const Timeline& timeline = document_.getDataset()->timeline;
        list_->clear();
        for (int index = 0;
             index < std::ssize(trainingRanges.normal) + std::ssize(trainingRanges.excluded);
             ++index) {
            const auto [rows, isExcluded] = getRange(index);
            const std::string kind = isExcluded                   ? "Excluded"
                                     : trainingRanges.isSuggested ? "Normal (suggested)"
                                                                  : "Normal";
            auto* item =
                new QListWidgetItem(toQString(kind + ", " + timeline.formatRangeDuration(rows) +
                                              "\nfrom " + timeline.formatRowTime(rows.first)),
                                    list_);
            QPixmap swatch(4, 2 * fontMetrics().height());
            swatch.fill(isExcluded ? getTheme().muted : getTheme().training);
            list_->setIconSize(swatch.size());
            item->setIcon(swatch);
            item->setToolTip(
                toQString("To " + timeline.formatRowTime(rows.last) + ". Double-click to edit."));
        }
        list_->setCurrentRow(list_->count() - 1, QItemSelectionModel::ClearAndSelect);
        list_->setFixedHeight(std::min(list_->count(), 3) * list_->sizeHintForRow(0) + 2);
        list_->setVisible(list_->count() > 0);
        const int64_t rowCount =
            countRowsInRanges(selectTrainingRows(document_.getState(), timeline.getRowCount()));
        const int64_t faultRowCount =
            countRowsInRanges(
                selectTrainingRows({.trainingRanges = trainingRanges}, timeline.getRowCount())) -
            rowCount;
        totalLabel_->setText(toQString(
            formatCount(rowCount, "row") + ", " +
            (rowCount == timeline.getRowCount()
                 ? "the whole file"
                 : formatPercentage(static_cast<double>(rowCount) / timeline.getRowCount()) +
                       " of the data") +
            (faultRowCount > 0 ? ", without " + formatCount(faultRowCount, "row") + " marked Real"
                               : "")));
    }

    Document& document_;
    QListWidget* list_ = assignObjectName(new QListWidget, "ranges");
    QLabel* totalLabel_ = assignObjectName(makeLabel({}, "muted"), "trainingRowCount");
};

}  // namespace

QWidget* makeRangeList(ApplicationContext& context) {
    return new RangeList(context);
}

}  // namespace mscred::ui
