#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QHeaderView>
#include <QLabel>
#include <QTreeWidget>

#include "core/report/text_formatting.h"
#include "ui/panels/panels.h"
#include "ui/plots/diagnostic_plots.h"
#include "ui/style/widgets.h"

namespace mscred::ui {
namespace {

using RuleKind = ThresholdRule::Kind;

/// A spin box that shows four significant digits, without trailing zeros.
class AdaptiveSpinBox : public QDoubleSpinBox {
public:
    AdaptiveSpinBox() {
        setDecimals(9);
        setStepType(AdaptiveDecimalStepType);
        setKeyboardTracking(false);
        setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    }

    QString textFromValue(double value) const override {
        const double rounded = roundToSignificantDigits(value, 4);
        return locale()
            .toString(rounded, 'f', QLocale::FloatingPointShortest)
            .remove(locale().groupSeparator());
    }
};

class AlarmPanel : public QWidget {
public:
    explicit AlarmPanel(ApplicationContext& context)
        : document_(context.document), viewState_(context.viewState) {
        ruleComboBox_->addItems({"Calibrated", "False-alarm rate", "Paper's rule", "Manual"});
        ruleComboBox_->setToolTip(
            "How the threshold is set. Changing it never retrains or rescores.");
        logScaleCheckBox_->setChecked(viewState_.getDisplayOptions().isLogarithmic);
        scaleErrorsCheckBox_->setToolTip(
            "Show the reconstruction error of each scale beside the score");
        pcaCheckBox_->setToolTip("Compare with PCA's T² and Q, fitted on the same rows");
        auto* checkBoxLayout = new QHBoxLayout;
        for (QCheckBox* checkBox : {logScaleCheckBox_, scaleErrorsCheckBox_, pcaCheckBox_})
            checkBoxLayout->addWidget(checkBox);
        auto* ruleRow = new QHBoxLayout;
        ruleRow->addWidget(ruleComboBox_, 3);
        ruleRow->addWidget(valueSpinBox_, 2);

        configureFlatList(*metricsTable_);
        metricsTable_->setHeaderLabels({"Against labels", "MSCRED", "PCA"});
        metricsTable_->setSelectionMode(QAbstractItemView::NoSelection);
        metricsTable_->setFocusPolicy(Qt::NoFocus);
        metricsTable_->header()->setStretchLastSection(false);
        metricsTable_->header()->setDefaultSectionSize(fontMetrics().horizontalAdvance("MSCRED") +
                                                       12);
        metricsTable_->header()->setSectionResizeMode(0, QHeaderView::Stretch);
        metricsTable_->headerItem()->setToolTip(
            0, "Computed on rows outside the training ranges, without point adjustment");
        auto* histogram = new HistogramPlot(context);
        histogram->setMinimumHeight(105);
        auto* mainLayout = new QVBoxLayout;
        mainLayout->setSpacing(4);
        mainLayout->addLayout(ruleRow);
        mainLayout->addLayout(checkBoxLayout);
        mainLayout->addWidget(histogram, 1);
        mainLayout->addWidget(summaryLabel_);
        mainLayout->addWidget(metricsTable_, 2);
        fillWithCard(*this, mainLayout);

        connect(ruleComboBox_, &QComboBox::activated, this, &AlarmPanel::applyRuleKind);
        connect(valueSpinBox_, &QDoubleSpinBox::valueChanged, this, &AlarmPanel::applyRuleValue);
        connect(pcaCheckBox_, &QCheckBox::clicked, this, [this](bool isChecked) {
            document_.updateState([&](ProjectState& state) { state.comparePca = isChecked; });
        });
        for (const QCheckBox* checkBox : {logScaleCheckBox_, scaleErrorsCheckBox_}) {
            connect(checkBox, &QCheckBox::clicked, this, [this] {
                viewState_.setDisplayOptions({viewState_.getDisplayOptions().tool,
                                              logScaleCheckBox_->isChecked(),
                                              scaleErrorsCheckBox_->isChecked()});
            });
        }
        connect(&viewState_, &ViewState::displayOptionsChanged, this, [this] {
            logScaleCheckBox_->setChecked(viewState_.getDisplayOptions().isLogarithmic);
            scaleErrorsCheckBox_->setChecked(viewState_.getDisplayOptions().showsScaleErrors);
        });
        connect(&document_, &Document::thresholdChanged, this, &AlarmPanel::showRule);
        connectSignals(
            this, [this] { showMetrics(); }, document_, &Document::alarmsChanged,
            &Document::pcaChanged);
    }

private:
    void applyRuleKind(int index) {
        constexpr double kDefaultFalseAlarmRate = 0.01;
        const auto kind = static_cast<RuleKind>(index);
        if (kind == document_.getState().thresholdRule.kind) return;
        const double value = kind == RuleKind::Manual           ? document_.getThreshold()
                             : kind == RuleKind::FalseAlarmRate ? kDefaultFalseAlarmRate
                                                                : 0;
        document_.updateState([&](ProjectState& state) { state.thresholdRule = {kind, value}; });
    }

    void applyRuleValue(double value) {
        const bool isRate = document_.getState().thresholdRule.kind == RuleKind::FalseAlarmRate;
        document_.updateState([&](ProjectState& state) {
            state.thresholdRule = isRate ? ThresholdRule{RuleKind::FalseAlarmRate, value / 100}
                                         : ThresholdRule{RuleKind::Manual, value};
        });
    }

    void showRule() {
        const bool hasScores = document_.getScores() != nullptr;
        for (QWidget* control :
             std::initializer_list<QWidget*>{ruleComboBox_, valueSpinBox_, logScaleCheckBox_,
                                             scaleErrorsCheckBox_, pcaCheckBox_})
            control->setEnabled(hasScores);
        const ThresholdRule& rule = document_.getState().thresholdRule;
        const bool isRate = rule.kind == RuleKind::FalseAlarmRate;
        const QSignalBlocker signalBlocker(valueSpinBox_);
        ruleComboBox_->setCurrentIndex(static_cast<int>(rule.kind));
        valueSpinBox_->setSuffix(isRate ? " %" : "");
        valueSpinBox_->setRange(isRate ? 1e-4 : 0, isRate ? 99 : 1e12);
        // The value is rounded to the displayed digits. Otherwise losing focus would emit
        // valueChanged() and switch to a manual threshold.
        const double value = isRate ? 100 * rule.value : hasScores ? document_.getThreshold() : 0;
        valueSpinBox_->setValue(roundToSignificantDigits(value, 4));
    }

    void showMetrics() {
        const Alarms& alarms = document_.getAlarms();
        const PcaScores* pca = document_.getPcaScores().value.get();
        pcaCheckBox_->setChecked(document_.getState().comparePca);
        summaryLabel_->setVisible(document_.getScores() != nullptr);
        metricsTable_->setVisible(alarms.metrics.has_value());
        if (!document_.getScores()) return;
        std::string text = formatCount(std::ssize(alarms.events), "event") + ", over " +
                           formatPercentage(alarms.scoredFraction) + " of rows";
        if (pca != nullptr) text += "; PCA: " + std::to_string(pca->alarmRanges.size());
        summaryLabel_->setText(toQString(text));
        if (!alarms.metrics) return;

        const auto fillColumn = [&](int column, const DetectionMetrics& metrics,
                                    double averagePrecision) {
            for (int row = 0;
                 const LabelledValue& item : listMetricValues(metrics, averagePrecision)) {
                if (row == metricsTable_->topLevelItemCount())
                    new QTreeWidgetItem(metricsTable_, {toQString(item.label)});
                metricsTable_->topLevelItem(row)->setText(column, toQString(item.value));
                metricsTable_->topLevelItem(row++)->setToolTip(column, toQString(item.value));
            }
        };
        fillColumn(1, *alarms.metrics, document_.getScores()->averagePrecision);
        if (pca != nullptr && pca->metrics) fillColumn(2, *pca->metrics, pca->averagePrecision);
        metricsTable_->setColumnHidden(2, pca == nullptr);
        // Without PCA, the remaining column takes the width of both, which fits a duration.
        metricsTable_->setColumnWidth(
            1, (pca == nullptr ? 2 : 1) * metricsTable_->header()->defaultSectionSize());
    }

    Document& document_;
    ViewState& viewState_;
    QComboBox* ruleComboBox_ = assignObjectName(new QComboBox, "rule");
    AdaptiveSpinBox* valueSpinBox_ = assignObjectName(new AdaptiveSpinBox, "ruleValue");
    QCheckBox* logScaleCheckBox_ = assignObjectName(new QCheckBox("Log scale"), "logarithmic");
    QCheckBox* scaleErrorsCheckBox_ = assignObjectName(new QCheckBox("Each scale"), "scaleErrors");
    QCheckBox* pcaCheckBox_ = assignObjectName(new QCheckBox("PCA"), "comparePca");
    QLabel* summaryLabel_ = assignObjectName(makeLabel({}, "heading"), "alarmSummary");
    QTreeWidget* metricsTable_ = assignObjectName(new QTreeWidget, "metrics");
};

}  // namespace

QWidget* makeAlarmPanel(ApplicationContext& context) {
    return new AlarmPanel(context);
}

}  // namespace mscred::ui
