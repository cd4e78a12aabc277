#include <QComboBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QRegularExpressionValidator>
#include <QScopedValueRollback>
#include <QScrollArea>
#include <QScrollBar>
#include <QSpinBox>
#include <QToolButton>
#include <format>
#include <ranges>

#include "core/report/text_formatting.h"
#include "ui/document/remedies.h"
#include "ui/panels/panels.h"
#include "ui/style/widgets.h"

namespace mscred::ui {
namespace {

/// An optional integer setting. The spin box value minimum - 1 stands for "auto" (unset).
struct IntegerField {
    const char* key;  ///< For getSettingLabel(), and the object name.
    std::optional<int> TrainingSettings::* setting;
    int minimum;
    int maximum;
    int (*getResolvedValue)(const DetectorConfig&);
};

constexpr IntegerField kIntegerFields[] = {
    {"width", &TrainingSettings::width, 1, kMaxWidth,
     [](const DetectorConfig& config) { return config.shape.network.width; }},
    {"steps", &TrainingSettings::sequenceLength, 1, kMaxSequenceLength,
     [](const DetectorConfig& config) { return config.shape.network.sequenceLength; }},
    {"stride", &TrainingSettings::frameStride, 1, kMaxScaleLength,
     [](const DetectorConfig& config) { return config.shape.frameStride; }},
    {"batch", &TrainingSettings::batchSize, 1, kMaxBatchSize,
     [](const DetectorConfig& config) { return config.training.batchSize; }},
    {"epochs", &TrainingSettings::epochCount, 1, kMaxEpochCount,
     [](const DetectorConfig& config) { return config.training.epochCount; }},
    {"fill-limit", &TrainingSettings::fillLimit, 0, 100'000,
     [](const DetectorConfig&) { return kDefaultFillLimit; }}};

class ModelPanel : public QWidget {
public:
    explicit ModelPanel(ApplicationContext& context) : document_(context.document) {
        presetComboBox_->addItems({"Default", "As in the paper"});
        connect(presetComboBox_, &QComboBox::currentIndexChanged, this, &ModelPanel::applySettings);
        auto* presetForm = new QFormLayout;
        presetForm->addRow(getSettingLabel("preset"), presetComboBox_);

        QWidget* advancedWidget = makeAdvancedForm();
        auto* expandButton = assignObjectName(new QToolButton, "advanced");
        expandButton->setText("Advanced settings");
        expandButton->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
        expandButton->setArrowType(Qt::RightArrow);
        expandButton->setIconSize({10, 10});
        connect(expandButton, &QToolButton::clicked, this, [this, expandButton, advancedWidget] {
            advancedWidget->setVisible(advancedWidget->isHidden());
            expandButton->setArrowType(advancedWidget->isHidden() ? Qt::RightArrow : Qt::DownArrow);
            QScrollBar* scrollBar = findChild<QScrollArea*>()->verticalScrollBar();
            if (advancedWidget->isVisible())
                connect(
                    scrollBar, &QScrollBar::rangeChanged, expandButton,
                    [scrollBar, expandButton] { scrollBar->setValue(expandButton->y()); },
                    Qt::SingleShotConnection);
        });

        auto* mainLayout = new QVBoxLayout;
        mainLayout->addWidget(makeRangeList(context));
        mainLayout->addLayout(presetForm);
        mainLayout->addWidget(scaleSummaryLabel_);
        mainLayout->addWidget(errorLabel_);
        mainLayout->addWidget(expandButton);
        mainLayout->addWidget(advancedWidget);
        mainLayout->addStretch(1);
        advancedWidget->hide();
        fillWithCard(*this, wrapInScrollArea(mainLayout), 2);
        connect(&document_, &Document::datasetOpened, this, &ModelPanel::showSettings);
        connect(&document_, &Document::trainingInputsChanged, this,
                &ModelPanel::showResolvedConfig);
    }

private:
    QWidget* makeAdvancedForm() {
        auto* container = new QWidget;
        auto* form = new QFormLayout(container);
        form->setContentsMargins({});
        form->setVerticalSpacing(3);
        const auto addRow = [&](const char* key, QWidget* field) {
            field->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
            form->addRow(getSettingLabel(key), field);
        };
        scalesEdit_->setValidator(
            new QRegularExpressionValidator(QRegularExpression(R"((\d{1,5}([, ]+|$))*)"), this));
        connect(scalesEdit_, &QLineEdit::textEdited, this, &ModelPanel::applySettings);
        addRow("scales", scalesEdit_);
        for (const IntegerField& field : kIntegerFields) {
            QSpinBox* spinBox =
                integerSpinBoxes_.emplace_back(assignObjectName(new QSpinBox, field.key));
            spinBox->setRange(field.minimum - 1, field.maximum);
            connect(spinBox, &QSpinBox::valueChanged, this, &ModelPanel::applySettings);
            addRow(field.key, spinBox);
        }
        samplingIntervalSpinBox_->setRange(0, 1e7);
        samplingIntervalSpinBox_->setDecimals(3);
        learningRateSpinBox_->setRange(0, 1);
        learningRateSpinBox_->setDecimals(6);
        learningRateSpinBox_->setSingleStep(1e-4);
        seedSpinBox_->setMaximum(std::numeric_limits<int>::max());
        for (QDoubleSpinBox* doubleSpinBox : {samplingIntervalSpinBox_, learningRateSpinBox_})
            connect(doubleSpinBox, &QDoubleSpinBox::valueChanged, this, &ModelPanel::applySettings);
        connect(seedSpinBox_, &QSpinBox::valueChanged, this, &ModelPanel::applySettings);
        addRow("time-step", samplingIntervalSpinBox_);
        addRow("learning-rate", learningRateSpinBox_);
        addRow("seed", seedSpinBox_);
        return container;
    }

    void applySettings() {
        if (isUpdatingWidgets_) return;
        const TrainingSettings& previous = document_.getState().settings;
        TrainingSettings settings{.preset = static_cast<Preset>(presetComboBox_->currentIndex()),
                                  .runningCondition = previous.runningCondition,
                                  .settlingTime = previous.settlingTime,
                                  .definitions = previous.definitions};
        for (const QString& lengthText :
             scalesEdit_->text().replace(',', ' ').split(' ', Qt::SkipEmptyParts))
            settings.scaleLengths.push_back(lengthText.toInt());
        for (const auto& [spinBox, field] : std::views::zip(integerSpinBoxes_, kIntegerFields)) {
            if (const int value = spinBox->value(); value >= field.minimum)
                settings.*field.setting = value;
        }
        if (samplingIntervalSpinBox_->value() > 0)
            settings.samplingInterval = std::chrono::round<Duration>(
                std::chrono::duration<double>(samplingIntervalSpinBox_->value()));
        if (learningRateSpinBox_->value() > 0)
            settings.learningRate = learningRateSpinBox_->value();
        settings.seed = seedSpinBox_->value();
        document_.updateState([&](ProjectState& state) { state.settings = settings; });
    }

    void showSettings() {
        const QScopedValueRollback guard(isUpdatingWidgets_, true);
        const TrainingSettings& settings = document_.getState().settings;
        presetComboBox_->setCurrentIndex(static_cast<int>(settings.preset));
        scalesEdit_->setText(joinIntegers(settings.scaleLengths));
        for (const auto& [spinBox, field] : std::views::zip(integerSpinBoxes_, kIntegerFields))
            spinBox->setValue((settings.*field.setting).value_or(field.minimum - 1));
        samplingIntervalSpinBox_->setValue(
            toSeconds(settings.samplingInterval.value_or(Duration::zero())));
        samplingIntervalSpinBox_->setEnabled(document_.getDataset()->series.hasTimes());
        learningRateSpinBox_->setValue(settings.learningRate.value_or(0));
        seedSpinBox_->setValue(static_cast<int>(settings.seed));
    }

    static QString joinIntegers(std::span<const int> counts) {
        QStringList texts;
        for (const int count : counts) texts << QString::number(count);
        return texts.join(", ");
    }

    /// Shows the resolved value of each automatic setting, or the reason why the settings are
    /// invalid for training.
    void showResolvedConfig() {
        const auto showAutomaticValue = [](QAbstractSpinBox* field, double value) {
            // Setting the text of a focused field would discard the user's input.
            if (!field->hasFocus()) field->setSpecialValueText(QString("auto: %1").arg(value));
        };
        errorLabel_->clear();
        try {
            const Dataset& dataset = *document_.getDataset();
            const auto [config, stepCount] = estimateTraining(document_.getState(), dataset.series,
                                                              dataset.quality.samplingInterval);
            const auto lengths =
                std::span(config.shape.signature.scaleLengths, config.shape.signature.scaleCount);
            scaleSummaryLabel_->setText(toQString(
                "Scales of " +
                formatStepsWithDuration(lengths, document_.getTrainingSamplingInterval()) +
                " over " + formatCount(config.shape.network.sensorCount, "sensor") + "."));
            scalesEdit_->setPlaceholderText("auto: " + joinIntegers(lengths));
            for (const auto& [spinBox, field] : std::views::zip(integerSpinBoxes_, kIntegerFields))
                showAutomaticValue(spinBox, field.getResolvedValue(config));
            showAutomaticValue(samplingIntervalSpinBox_,
                               toSeconds(document_.getDataset()->quality.samplingInterval));
            showAutomaticValue(learningRateSpinBox_, config.training.learningRate);
            if (const int64_t minimum = config.getMinTrainingLength(); stepCount < minimum) {
                errorLabel_->setText(toQString(
                    std::format("Training needs at least {} of normal data; the ranges contain {}.",
                                formatCount(minimum, "time step"), stepCount)));
            }
        } catch (const InputError& error) {
            errorLabel_->setText(describeDiagnostic(error.getDiagnostic()));
        }
        errorLabel_->setVisible(!errorLabel_->text().isEmpty());
    }

    Document& document_;
    bool isUpdatingWidgets_ = false;
    QComboBox* presetComboBox_ = assignObjectName(new QComboBox, "preset");
    QLabel* scaleSummaryLabel_ = assignObjectName(makeLabel({}, "muted"), "scaleSummary");
    QLabel* errorLabel_ = assignObjectName(makeLabel({}, "warning"), "settingsError");
    QLineEdit* scalesEdit_ = assignObjectName(new QLineEdit, "scales");
    std::vector<QSpinBox*> integerSpinBoxes_;
    QDoubleSpinBox* samplingIntervalSpinBox_ = new QDoubleSpinBox;
    QDoubleSpinBox* learningRateSpinBox_ = new QDoubleSpinBox;
    QSpinBox* seedSpinBox_ = assignObjectName(new QSpinBox, "seed");
};

}  // namespace

QWidget* makeModelPanel(ApplicationContext& context) {
    return new ModelPanel(context);
}

}  // namespace mscred::ui
