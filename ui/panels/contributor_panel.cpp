#include <QBoxLayout>
#include <QLabel>
#include <QListWidget>

#include "core/report/text_formatting.h"
#include "ui/panels/panels.h"
#include "ui/plots/bar_chart.h"
#include "ui/style/widgets.h"

namespace mscred::ui {
namespace {

class ContributorPanel : public QWidget {
public:
    explicit ContributorPanel(ApplicationContext& context)
        : document_(context.document), viewState_(context.viewState) {
        pairList_->setTextElideMode(Qt::ElideMiddle);
        pairList_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
        pairList_->setCursor(Qt::PointingHandCursor);
        auto* mainLayout = new QVBoxLayout;
        mainLayout->setSpacing(4);
        mainLayout->addWidget(titleLabel_);
        mainLayout->addWidget(barChart_, 1);
        mainLayout->addWidget(pairsTitleLabel_);
        mainLayout->addWidget(pairList_);
        fillWithCard(*this, mainLayout);

        barChart_->onClicked = [this](int rank) {
            if (const std::optional<Event>& event = viewState_.getSelectedEvent())
                emit viewState_.scrollToSensorRequested(
                    document_.getScores()->seriesSensorIndices[event->contributors[rank].sensor]);
        };
        connect(pairList_, &QListWidget::clicked, this, [this](const QModelIndex& index) {
            const ChangedPair& pair = viewState_.getExplanation().changedPairs.at(index.row());
            viewState_.selectPair(getSensorName(pair.firstSensor),
                                  getSensorName(pair.secondSensor));
        });
        connect(&viewState_, &ViewState::selectedEventChanged, this,
                &ContributorPanel::refreshContributors);
    }

protected:
    void resizeEvent(QResizeEvent* /*event*/) override { refreshContributors(); }

private:
    const std::string& getSensorName(int sensor) const {
        return document_.getScoredModel().sensorNames[sensor];
    }

    /// Returns "first × second", with the names elided on the right if they exceed the width.
    QString formatPairCaption(const ChangedPair& pair) const {
        const QFontMetrics metrics = fontMetrics();
        const QString first = toQString(getSensorName(pair.firstSensor));
        const QString second = toQString(getSensorName(pair.secondSensor));
        const int availableWidth = width() - 3 * metrics.height();
        const auto elideName = [&](const QString& elidedName, const QString& otherName) {
            return metrics.elidedText(
                elidedName, Qt::ElideRight,
                std::max(availableWidth / 2,
                         availableWidth - metrics.horizontalAdvance(otherName)));
        };
        return elideName(first, second) + " × " + elideName(second, first);
    }

    void refreshContributors() {
        const std::optional<Event>& event = viewState_.getSelectedEvent();
        std::vector<BarChart::Bar> bars;
        if (event) {
            titleLabel_->setText(toQString(
                "Event at " + document_.getDataset()->timeline.formatRowTime(event->rows.first)));
            for (const Contributor& contributor : event->contributors)
                bars.push_back({toQString(getSensorName(contributor.sensor)),
                                {{contributor.relativeContribution}},
                                toQString(formatPercentage(contributor.relativeContribution))});
        }
        barChart_->setBars(std::move(bars));
        pairList_->clear();
        for (const ChangedPair& pair : viewState_.getExplanation().changedPairs) {
            const std::string names =
                getSensorName(pair.firstSensor) + " × " + getSensorName(pair.secondSensor);
            (new QListWidgetItem(formatPairCaption(pair), pairList_))
                ->setToolTip(escapeToolTip(
                    toQString(names + "\nObserved " + formatCompactNumber(pair.observed) +
                              ", expected " + formatCompactNumber(pair.expected))));
        }
        if (pairList_->count() > 0)
            pairList_->setFixedHeight(pairList_->count() * pairList_->sizeHintForRow(0) + 2);
        titleLabel_->setVisible(event.has_value());
        pairsTitleLabel_->setVisible(pairList_->count() > 0);
        pairList_->setVisible(pairList_->count() > 0);
    }

    Document& document_;
    ViewState& viewState_;
    QLabel* titleLabel_ = makeLabel({}, "heading");
    BarChart* barChart_ = new BarChart("contributors", "Contributors",
                                       "Select an event to rank its contributing sensors.");
    QLabel* pairsTitleLabel_ = makeLabel("Pairs that changed most", "heading");
    QListWidget* pairList_ = assignObjectName(new QListWidget, "changedPairs");
};

}  // namespace

QWidget* makeContributorPanel(ApplicationContext& context) {
    return new ContributorPanel(context);
}

}  // namespace mscred::ui
