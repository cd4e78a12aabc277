#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <format>

#include "core/base/atomic_file.h"
#include "core/report/text_formatting.h"
#include "core/workflows/benchmark_export.h"
#include "ui/file_dialog_controller.h"
#include "ui/panels/panels.h"
#include "ui/plots/bar_chart.h"
#include "ui/style/widgets.h"

namespace mscred::ui {
namespace {

class BackendPanel : public QWidget {
public:
    BackendPanel(ApplicationContext& context, FileDialogController& fileDialogs)
        : context_(context) {
        taskComboBox_->addItems({"Training", "Scoring"});
        sharedAxisCheckBox_->setChecked(true);
        sharedAxisCheckBox_->setToolTip(
            "Use one time axis for all bars. Otherwise each bar is normalised to its backend's "
            "total time.");
        auto* toolLayout = new QHBoxLayout;
        toolLayout->addWidget(taskComboBox_);
        toolLayout->addWidget(runButton_);
        toolLayout->addStretch(1);
        toolLayout->addWidget(sharedAxisCheckBox_);
        toolLayout->addWidget(exportButton_);
        auto* mainLayout = new QVBoxLayout;
        mainLayout->addLayout(toolLayout);
        mainLayout->addWidget(workloadLabel_);
        mainLayout->addWidget(barChart_, 1);
        fillWithCard(*this, mainLayout);

        exportButton_->setEnabled(false);
        connect(taskComboBox_, &QComboBox::currentIndexChanged, this, [this](int task) {
            context_.computeController.setComparedTask(static_cast<BenchmarkTask>(task));
        });
        connect(runButton_, &QPushButton::clicked, &context.computeController,
                &ComputeController::startComparison);
        connect(&context.computeController.getJobRunner(), &JobRunner::busyChanged, runButton_,
                &QWidget::setDisabled);
        connect(&context.computeController, &ComputeController::comparisonChanged, this,
                &BackendPanel::refreshChart);
        connect(sharedAxisCheckBox_, &QCheckBox::toggled, this, &BackendPanel::refreshChart);
        connect(exportButton_, &QPushButton::clicked, this, [this, &fileDialogs] {
            fileDialogs.chooseOutputFile(
                "Export the comparison", "-backends.csv",
                [this](const std::filesystem::path& path) {
                    const auto& [request, rows] = context_.computeController.getComparison();
                    context_.storage.writeOutputFile(
                        path, [path, text = formatComparisonCsv(request, rows)](const JobControl&) {
                            writeFileAtomically(path, text);
                        });
                });
        });
    }

private:
    void refreshChart() {
        const ComparisonResult& comparison = context_.computeController.getComparison();
        std::vector<BarChart::Bar> bars;
        QStringList legend(kStages.size());
        for (const BackendComparison& row : comparison.rows) {
            BarChart::Bar& bar = bars.emplace_back(BarChart::Bar{
                toQString(row.backend), {}, toQString(row.detail), toQString(row.detail)});
            if (!row.result) continue;
            // Stages can overlap on a GPU, so their times are normalised to sum to the wall-clock
            // time.
            const double secondsPerWindow = 1 / row.result->getWindowsPerSecond();
            const StageTimes stageFractions =
                row.result->stages * (1 / row.result->stages.getTotalSeconds());
            for (const Stage stage : kStages) {
                if (stageFractions[stage] <= 0) continue;
                bar.segments.push_back(
                    {stageFractions[stage] *
                         (sharedAxisCheckBox_->isChecked() ? secondsPerWindow : 1),
                     static_cast<int>(stage)});
                bar.toolTipText +=
                    "\n" + formatStageTitle(stage) + ": " +
                    toQString(formatApproximateDuration(stageFractions[stage] * secondsPerWindow));
                legend[static_cast<int>(stage)] = formatStageTitle(stage);
            }
            bar.valueText = QString("%1 · %2× · differs by %3")
                                .arg(toQString(formatApproximateDuration(secondsPerWindow)))
                                .arg(row.speedUp, 0, 'f', row.speedUp < 100 ? 1 : 0)
                                .arg(row.maxAbsoluteDifference, 0, 'g', 2);
        }
        barChart_->setBars(std::move(bars), legend);
        exportButton_->setEnabled(!comparison.rows.empty());
        if (comparison.rows.empty()) return;
        const ModelShape& shape = comparison.request.shape;
        workloadLabel_->setText(toQString(
            std::format("Per window: {}, width {}, scales {}, {}, stride {}",
                        formatCount(shape.network.sensorCount, "sensor"), shape.network.width,
                        formatScaleLengths(shape, "/"),
                        formatCount(shape.network.sequenceLength, "frame"), shape.frameStride)));
    }

    ApplicationContext& context_;
    QComboBox* taskComboBox_ = assignObjectName(new QComboBox, "comparedTask");
    QPushButton* runButton_ = makeButton("Compare", "runComparison");
    QLabel* workloadLabel_ = assignObjectName(makeLabel({}, "muted"), "comparedNetwork");
    QCheckBox* sharedAxisCheckBox_ = new QCheckBox("Shared axis");
    QPushButton* exportButton_ = makeButton("Export…", "exportComparison");
    BarChart* barChart_ =
        new BarChart("comparison", "Backend comparison",
                     "Press Compare to time the same workload on each backend, and to measure the "
                     "largest difference between its results and the cpu backend's.");
};

}  // namespace

QWidget* makeBackendPanel(ApplicationContext& context, FileDialogController& fileDialogs) {
    return new BackendPanel(context, fileDialogs);
}

}  // namespace mscred::ui
