#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QScopedValueRollback>
#include <QTreeView>

#include "ui/models/event_table_model.h"
#include "ui/panels/panels.h"
#include "ui/style/widgets.h"

namespace mscred::ui {
namespace {

class EventPanel : public QWidget {
public:
    explicit EventPanel(ApplicationContext& context)
        : document_(context.document),
          viewState_(context.viewState),
          model_(new EventTableModel(context.document, this)) {
        configureFlatList(*table_);
        table_->setModel(model_);
        table_->sortByColumn(EventTableModel::Start, Qt::AscendingOrder);
        table_->setSortingEnabled(true);
        table_->header()->setMinimumSectionSize(24);
        table_->header()->setResizeContentsPrecision(20);
        table_->header()->setMaximumSectionSize(20 * fontMetrics().height());
        // The last column is stretched, so this is its minimum width.
        table_->setColumnWidth(EventTableModel::Annotation, 3 * fontMetrics().height());
        placeholderLabel_->setAlignment(Qt::AlignCenter);
        earlierReviews_->setAlignment(Qt::AlignTop);
        earlierReviews_->setMaximumHeight(3 * fontMetrics().lineSpacing());

        auto* annotationLayout = new QHBoxLayout;
        annotationLayout->setSpacing(4);
        annotationLayout->addWidget(
            makeDispositionButton(EventDisposition::Real, "Real", Qt::ALT | Qt::Key_1));
        annotationLayout->addWidget(
            makeDispositionButton(EventDisposition::False, "False", Qt::ALT | Qt::Key_2));
        annotationLayout->addWidget(makeDispositionButton(EventDisposition::Maintenance,
                                                          "Maintenance", Qt::ALT | Qt::Key_3));
        annotationLayout->addWidget(noteEdit_, 1);
        auto* mainLayout = new QVBoxLayout;
        mainLayout->setSpacing(4);
        mainLayout->addWidget(table_, 1);
        mainLayout->addWidget(placeholderLabel_, 1);
        mainLayout->addWidget(earlierReviews_);
        mainLayout->addLayout(annotationLayout);
        fillWithCard(*this, mainLayout);

        connect(table_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
                &EventPanel::selectCurrentEvent);
        connect(table_, &QTreeView::pressed, this, &EventPanel::selectCurrentEvent);
        connect(noteEdit_, &QLineEdit::textEdited, this, [this](const QString& text) {
            editAnnotation(
                [&](EventAnnotation& annotation) { annotation.note = text.toStdString(); });
        });
        connect(model_, &EventTableModel::modelReset, this, &EventPanel::showEvents);
        connect(&document_, &Document::scoresChanged, this, [this] { areColumnsResized_ = false; });
        connect(&viewState_, &ViewState::selectedEventChanged, this,
                &EventPanel::showSelectedEvent);
        connect(&document_, &Document::annotationsChanged, this, &EventPanel::showReview);
    }

private:
    QPushButton* makeDispositionButton(EventDisposition disposition, const char* caption,
                                       const QKeySequence& shortcut) {
        QPushButton* button =
            makeButton(caption, std::string(getDispositionName(disposition)).c_str());
        button->setCheckable(true);
        button->setShortcut(shortcut);
        button->setToolTip(shortcut.toString());
        connect(button, &QPushButton::clicked, this, [this, disposition](bool checked) {
            editAnnotation([&](EventAnnotation& annotation) {
                annotation.disposition = checked ? disposition : EventDisposition::None;
            });
        });
        dispositionButtons_.emplace_back(disposition, button);
        return button;
    }

    void editAnnotation(const std::function<void(EventAnnotation&)>& edit) {
        const Event event = viewState_.getSelectedEvent().value();
        EventAnnotation annotation = document_.getEventReview(event).current;
        edit(annotation);
        document_.updateState([&](ProjectState& state) {
            setEventAnnotation(state.annotations, annotation, event, document_.getScoredModel(),
                               document_.getAlarms().eventRanges,
                               document_.getAlarms().concurrentEvents);
        });
    }

    void selectCurrentEvent() {
        const QModelIndexList rows = table_->selectionModel()->selectedRows();
        if (!isUpdatingWidgets_ && !rows.isEmpty())
            viewState_.selectEvent(model_->getEvent(rows.front().row()));
    }

    void showEvents() {
        const bool hasEvents = model_->rowCount({}) > 0;
        table_->setVisible(hasEvents);
        placeholderLabel_->setVisible(!hasEvents);
        placeholderLabel_->setText(document_.getScores()
                                       ? "No events at this threshold. Drag the threshold line "
                                         "down in the score plot to find weaker events."
                                       : "Train or load a model to find events.");

        if (hasEvents && !std::exchange(areColumnsResized_, true)) resizeColumns();
        showSelectedEvent();
    }

    /// Runs once per scoring, so that the column widths stay fixed while the threshold is dragged.
    void resizeColumns() {
        constexpr std::array kTypicalTexts{"00",       "Start",       "0 h 00 min", "00.00",
                                           "Severity", "Contributor", "Deviation"};
        for (int column = 0; column < EventTableModel::Annotation; ++column) {
            const int contentWidth =
                static_cast<QAbstractItemView*>(table_)->sizeHintForColumn(column);
            const int minWidth = fontMetrics().horizontalAdvance(kTypicalTexts.at(column));
            table_->setColumnWidth(column, std::max(contentWidth + 5, minWidth + 9));
        }
    }

    void showSelectedEvent() {
        const QScopedValueRollback guard(isUpdatingWidgets_, true);
        const std::optional<Event>& selectedEvent = viewState_.getSelectedEvent();
        const bool isListed =
            selectedEvent && model_->rowCount({}) == std::ssize(document_.getAlarms().events);
        table_->setCurrentIndex(
            model_->index(isListed ? model_->findTableRow(*selectedEvent) : -1, 0));
        showReview();
    }

    void showReview() {
        const bool hasSelection = viewState_.getSelectedEvent() && document_.getScores();
        const EventReview review =
            hasSelection ? document_.getEventReview(*viewState_.getSelectedEvent()) : EventReview{};
        for (const auto& [disposition, button] : dispositionButtons_) {
            button->setEnabled(hasSelection);
            button->setChecked(disposition == review.current.disposition);
        }
        noteEdit_->setEnabled(hasSelection);
        noteEdit_->setPlaceholderText(hasSelection ? "Add a note" : "Select an event to review it");
        if (noteEdit_->text() != toQString(review.current.note))
            noteEdit_->setText(toQString(review.current.note));

        earlierReviews_->setVisible(!review.earlier.empty());
        if (review.earlier.empty()) return;
        const QString history =
            toQString(formatEarlierAnnotations(review, document_.getDataset()->series));
        earlierReviews_->setText((review.isReopened() ? "This event has changed. " : "") + history);
        earlierReviews_->setToolTip(escapeToolTip(history));
    }

    Document& document_;
    ViewState& viewState_;
    EventTableModel* model_;
    bool isUpdatingWidgets_ = false;
    bool areColumnsResized_ = false;
    QTreeView* table_ = assignObjectName(new QTreeView, "events");
    QLabel* placeholderLabel_ = makeLabel({}, "muted");
    QLabel* earlierReviews_ = assignObjectName(makeLabel({}, "warning"), "earlierReviews");
    QLineEdit* noteEdit_ = assignObjectName(new QLineEdit, "note");
    std::vector<std::pair<EventDisposition, QPushButton*>> dispositionButtons_;
};

}  // namespace

QWidget* makeEventPanel(ApplicationContext& context) {
    return new EventPanel(context);
}

}  // namespace mscred::ui
