#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QTimer>
#include <QToolButton>

#include "core/report/text_formatting.h"
#include "ui/panels/panels.h"
#include "ui/plots/matrix_plot.h"
#include "ui/style/icons.h"
#include "ui/style/widgets.h"

namespace mscred::ui {
namespace {

class SignaturePanel : public QWidget {
public:
    explicit SignaturePanel(ApplicationContext& context)
        : context_(context), plot_(new MatrixPlot(context)) {
        auto* toolLayout = new QHBoxLayout;
        toolLayout->setSpacing(2);
        const auto addButton = [&](IconId iconId, const char* name, const QString& toolTipText,
                                   const QKeySequence& shortcut) {
            auto* button = assignObjectName(new QToolButton, name);
            button->setIcon(makeIcon(iconId));
            button->setShortcut(shortcut);
            button->setAccessibleName(toolTipText);
            button->setToolTip(toolTipText + " (" + shortcut.toString() + ")");
            button->setFocusPolicy(Qt::TabFocus);
            button->setAutoRepeat(iconId != IconId::Play);
            toolLayout->addWidget(button);
            return button;
        };
        const auto* previousButton =
            addButton(IconId::Previous, "stepBack", "Previous row", Qt::ALT | Qt::Key_Left);
        playButton_ = addButton(IconId::Play, "play", "Play or pause", Qt::CTRL | Qt::Key_Space);
        const auto* nextButton =
            addButton(IconId::Next, "stepForward", "Next row", Qt::ALT | Qt::Key_Right);
        connect(previousButton, &QToolButton::clicked, this,
                [this] { context_.viewState.moveCursorBy(-1); });
        connect(nextButton, &QToolButton::clicked, this,
                [this] { context_.viewState.moveCursorBy(1); });
        connect(playButton_, &QToolButton::clicked, this,
                [this] { setPlaying(!playbackTimer_.isActive()); });
        connect(&playbackTimer_, &QTimer::timeout, this, &SignaturePanel::advanceCursor);
        connect(&context.document, &Document::datasetOpened, this, [this] { setPlaying(false); });

        QLabel* hoverLabel = assignObjectName(makeLabel(), "hoveredCell");
        hoverLabel->setWordWrap(false);
        hoverLabel->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
        plot_->onHover = [hoverLabel](const QString& text) { hoverLabel->setText(text); };
        scaleComboBox_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
        toolLayout->addSpacing(6);
        toolLayout->addWidget(scaleComboBox_);
        toolLayout->addSpacing(6);
        toolLayout->addWidget(hoverLabel, 1);
        toolLayout->addWidget(makeTopContributorsCheckBox());
        auto* mainLayout = new QVBoxLayout;
        mainLayout->setSpacing(2);
        mainLayout->addLayout(toolLayout);
        mainLayout->addWidget(plot_);
        fillWithCard(*this, mainLayout, 4);

        connect(scaleComboBox_, &QComboBox::currentIndexChanged, this, [this](int index) {
            plot_->setScale(index < 1 ? MatrixPlot::kAllScales : index - 1);
        });
        connect(&context.document, &Document::scoresChanged, this, &SignaturePanel::populateScales);
        connect(&context.viewState, &ViewState::eventExplained, this, [this] {
            scaleComboBox_->setCurrentIndex(1 + context_.viewState.getExplanation().dominantScale);
        });
    }

private:
    /// The check box is visible only if the event has too many contributors for legible labels.
    QCheckBox* makeTopContributorsCheckBox() {
        auto* checkBox =
            assignObjectName(new QCheckBox(QString("Top %1").arg(kDisplayedContributorCount)),
                             "topContributorsOnly");
        checkBox->setToolTip("Show only the event's largest contributors");
        checkBox->setChecked(true);
        const auto applyFilter = [this, checkBox] {
            const std::optional<Event>& event = context_.viewState.getSelectedEvent();
            const bool isApplicable =
                event && event->contributors.size() > kDisplayedContributorCount;
            checkBox->setVisible(isApplicable);
            plot_->setTopContributorsOnly(isApplicable && checkBox->isChecked());
        };
        connect(checkBox, &QCheckBox::toggled, this, applyFilter);
        connect(&context_.viewState, &ViewState::selectedEventChanged, this, applyFilter);
        return checkBox;
    }

    void setPlaying(bool isPlaying) {
        constexpr int kTimerIntervalMilliseconds = 60;
        if (isPlaying) {
            playbackTimer_.start(kTimerIntervalMilliseconds);
        } else {
            playbackTimer_.stop();
        }
        playButton_->setIcon(makeIcon(isPlaying ? IconId::Pause : IconId::Play));
    }

    /// The step is proportional to the visible interval, so playback crosses it in about the same
    /// time at any zoom level.
    void advanceCursor() {
        constexpr double kTimerTicksPerView = 400;
        const Timeline& timeline = context_.document.getDataset()->timeline;
        context_.viewState.moveCursorBy(
            std::ceil(context_.viewState.getVisibleInterval().getLength() /
                      timeline.getRowSpacing() / kTimerTicksPerView));
        if (context_.viewState.getCursorRow() == timeline.getRowCount() - 1) setPlaying(false);
    }

    void populateScales() {
        const auto& scores = context_.document.getScores();
        scaleComboBox_->clear();
        scaleComboBox_->addItem("Observed, each scale");
        scaleComboBox_->setEnabled(scores != nullptr);
        if (!scores) return;
        const Model& model = *scores->detection.model;
        const SignatureSpec& spec = model.config.shape.signature;
        for (int scale = 0; scale < spec.scaleCount; ++scale)
            scaleComboBox_->addItem(toQString(formatStepsWithDuration(
                {&spec.scaleLengths[scale], 1}, model.resampling.samplingInterval)));
        scaleComboBox_->setCurrentIndex(scaleComboBox_->count() - 1);
    }

    ApplicationContext& context_;
    MatrixPlot* plot_;
    QToolButton* playButton_ = nullptr;
    QComboBox* scaleComboBox_ = assignObjectName(new QComboBox, "scale");
    QTimer playbackTimer_;
};

}  // namespace

QWidget* makeSignaturePanel(ApplicationContext& context) {
    return new SignaturePanel(context);
}

}  // namespace mscred::ui
