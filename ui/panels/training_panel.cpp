#include <QBoxLayout>
#include <QLabel>

#include "core/report/text_formatting.h"
#include "ui/panels/panels.h"
#include "ui/plots/bar_chart.h"
#include "ui/plots/diagnostic_plots.h"
#include "ui/style/widgets.h"

namespace mscred::ui {
namespace {

QString formatTrainingStatus(const ApplicationContext& context) {
    const TrainingProgress& progress = context.computeController.getTrainingProgress();
    if (context.computeController.isTraining() && progress.epochLosses.empty()) return "Starting…";
    if (context.computeController.isTraining()) {
        return QString("Epoch %1 of %2 on %3, about %4 left")
            .arg(progress.epochLosses.size())
            .arg(progress.epochCount)
            .arg(toQString(progress.backend),
                 toQString(formatApproximateDuration(std::ceil(progress.remainingSeconds))));
    }
    if (!context.document.getState().model) return "No model yet";
    QString bestEpochText =
        QString("Kept epoch %1 of %2").arg(progress.bestEpoch).arg(progress.epochLosses.size());
    if (progress.backend.empty()) return bestEpochText;
    const bool wasStopped = std::ssize(progress.epochLosses) < progress.epochCount;
    return bestEpochText + toQString((wasStopped ? ", stopped after " : ", after ") +
                                     formatApproximateDuration(progress.elapsedSeconds) + " on " +
                                     progress.backend);
}

std::vector<BarChart::Bar> makeStageBars(const ApplicationContext& context) {
    StageTimes times = context.computeController.getTrainingProgress().stageTimes;
    if (times.getTotalSeconds() == 0 || !context.document.getDataset()) return {};
    times[Stage::Load] += context.document.getDataset()->loadSeconds;
    std::vector<BarChart::Bar> bars;
    bars.reserve(kStages.size());
    for (const Stage stage : kStages) {
        bars.push_back({formatStageTitle(stage),
                        {{times[stage], static_cast<int>(stage)}},
                        toQString(formatApproximateDuration(times[stage])),
                        toQString(formatPercentage(times[stage] / times.getTotalSeconds()))});
    }
    return bars;
}

}  // namespace

QWidget* makeTrainingPanel(ApplicationContext& context) {
    QLabel* statusLabel = assignObjectName(makeLabel(), "trainingStatus");
    auto* stageChart =
        new BarChart("stages", "Stage times", "The time of each stage will appear here.");
    auto* lossLayout = new QVBoxLayout;
    lossLayout->setSpacing(2);
    lossLayout->addWidget(statusLabel);
    lossLayout->addWidget(new LossPlot(context));
    auto* mainLayout = new QHBoxLayout;
    mainLayout->addLayout(lossLayout, 3);
    mainLayout->addWidget(stageChart, 2);
    QWidget* panel = makeCard(mainLayout, 6);
    QObject::connect(&context.computeController, &ComputeController::progressChanged, panel,
                     [&context, statusLabel, stageChart] {
                         statusLabel->setText(formatTrainingStatus(context));
                         stageChart->setBars(makeStageBars(context));
                         QStringList propertyLines;
                         if (const auto& model = context.document.getState().model) {
                             for (const LabelledValue& item : listModelProperties(*model))
                                 propertyLines << toQString(item.label + ": " + item.value);
                         }
                         statusLabel->setToolTip(propertyLines.isEmpty()
                                                     ? QString()
                                                     : escapeToolTip(propertyLines.join('\n')));
                     });
    return panel;
}

}  // namespace mscred::ui
