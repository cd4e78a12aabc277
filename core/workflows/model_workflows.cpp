#include "core/workflows/model_workflows.h"

#include <algorithm>
#include <format>

#include "core/io/model/column_migration.h"
#include "core/io/model/model_file.h"
#include "core/io/model/tensor_export.h"
#include "core/io/model/weights_file.h"
#include "core/report/exports.h"
#include "core/report/text_formatting.h"
#include "core/workflows/checkpoints.h"
#include "core/workflows/detection_summary.h"

namespace mscred {
namespace {

/// Creates a directory, and removes it on destruction if it is new and still empty.
class OutputDirectoryGuard {
public:
    explicit OutputDirectoryGuard(const std::filesystem::path& path) {
        std::error_code error;
        if (std::filesystem::create_directories(path, error)) createdPath_ = path;
        if (error)
            throw InputError(std::format("Cannot create {}: {}.", path.string(), error.message()));
    }
    ~OutputDirectoryGuard() {
        std::error_code ignoredError;
        if (!createdPath_.empty()) std::filesystem::remove(createdPath_, ignoredError);
    }
    OutputDirectoryGuard(const OutputDirectoryGuard&) = delete;
    OutputDirectoryGuard& operator=(const OutputDirectoryGuard&) = delete;

private:
    std::filesystem::path createdPath_;
};

std::vector<std::filesystem::path> listInputs(const DataSource& source,
                                              const std::filesystem::path& extraInput) {
    std::vector<std::filesystem::path> inputs = source.files;
    inputs.push_back(extraInput);
    return inputs;
}

std::vector<Output> listTrainingOutputs(const std::filesystem::path& modelPath) {
    return {{OutputKind::Model, modelPath}, {OutputKind::Checkpoint, getCheckpointPath(modelPath)}};
}

struct TrainedModel {
    TrainingResult result;
    std::string summary;
};

TrainedModel executeTrainingPlan(const Series& series, const TrainingPlan& plan,
                                 const OutputSet& outputs, const WorkflowContext& context) {
    TrainingRequest request = plan.request;
    request.settings.normalRows = resolveNormalRows(plan.normalRows, series);
    if (!plan.initialWeightsPath.empty())
        request.initialParameters = loadWeights(plan.initialWeightsPath, request.settings);

    const Stopwatch stopwatch;
    TrainingResult result =
        trainModel(series, request, context.job, outputs.getPath(OutputKind::Checkpoint));
    context.reportNotices(result.notices);
    result.model = applyAlarmOverrides(std::move(result.model), plan.alarms);
    std::string summary =
        std::format("Trained on {} with {} in {}. Model: {}",
                    formatCount(std::ssize(result.model.sensorNames), "sensor"), result.backend,
                    formatApproximateDuration(stopwatch.getElapsedSeconds()),
                    outputs.getPath(OutputKind::Model).string());
    return {std::move(result), std::move(summary)};
}

void stageModel(const Model& model, OutputSet& outputs) {
    outputs.stageFile(OutputKind::Model).writeBytes(serialiseModel(model));
}

/// Saves the model unless it would be mixed with the detection outputs of another run; the
/// checkpoint then preserves the training. Throws CancelledError if the training was stopped.
void saveTrainedModel(const TrainingResult& result, OutputSet& outputs,
                      const WorkflowContext& context) {
    stageModel(result.model, outputs);
    const bool isSaved = outputs.commitUnlessOthersExist();
    if (result.isCancelled) {
        context.onNotice(makeDiagnostic(
            "training-resumable",
            isSaved ? "The best model so far is in {path}."
                    : "{path} and the other outputs of the earlier run are unchanged.",
            {{"path", outputs.getPath(OutputKind::Model).string()}}));
        throw CancelledError();
    }
    if (isSaved) removeCheckpoint(outputs.getPath(OutputKind::Checkpoint));
}

/// Stages each export for which `outputs` has a path, and returns the summary of the detection.
std::string stageExports(const DataSource& source, ReportData reportData, bool comparesWithPca,
                         OutputSet& outputs, const JobControl& job) {
    const Detection& detection = reportData.detection;
    std::string summary = describeDetection(reportData);
    if (comparesWithPca) {
        summary += '\n' + describePcaComparison(compareWithPca(reportData.series, detection,
                                                               detection.trainedRows, job));
    }
    if (outputs.contains(OutputKind::Expected) && !detection.model->expectedValues.isFitted())
        summary += "\nThis model has no expected values, so their columns are empty.";
    if (outputs.contains(OutputKind::Report))
        summary += "\nReport: " + outputs.getPath(OutputKind::Report).string();

    if (outputs.contains(OutputKind::Report) || outputs.contains(OutputKind::Json))
        reportData.files = identifyFiles(source.files, job);
    for (const auto& [kind, serialise] : {std::pair{OutputKind::Scores, &serialiseScoresCsv},
                                          {OutputKind::Expected, &serialiseExpectedCsv},
                                          {OutputKind::Terms, &serialiseTermsCsv},
                                          {OutputKind::Events, &serialiseEventsCsv},
                                          {OutputKind::Json, &serialiseJson},
                                          {OutputKind::Report, &serialiseHtmlReport}}) {
        if (outputs.contains(kind)) serialise(reportData, outputs.stageFile(kind), job);
    }
    return summary;
}

}  // namespace

std::vector<Output> DetectionOutputs::listFiles() const {
    return {{OutputKind::Scores, scoresPath}, {OutputKind::Expected, expectedPath},
            {OutputKind::Terms, termsPath},   {OutputKind::Events, eventsPath},
            {OutputKind::Json, jsonPath},     {OutputKind::Report, reportPath}};
}

std::string trainToFile(const DataSource& source, const TrainingPlan& plan,
                        const std::filesystem::path& modelPath, ReplacePolicy policy,
                        const WorkflowContext& context) {
    OutputSet outputs(listInputs(source, plan.initialWeightsPath), listTrainingOutputs(modelPath),
                      policy);
    [[maybe_unused]] const auto deviceStartup = initialiseDeviceAsync(plan.request.compute.backend);
    const auto [result, summary] =
        executeTrainingPlan(loadSeries(source, context), plan, outputs, context);
    saveTrainedModel(result, outputs, context);
    return summary;
}

std::string detectToFiles(const DataSource& source, const DetectionPlan& plan,
                          const DetectionOutputs& detectionOutputs, ReplacePolicy policy,
                          const WorkflowContext& context) {
    OutputSet outputs(listInputs(source, plan.modelPath), detectionOutputs.listFiles(), policy);
    [[maybe_unused]] const auto deviceStartup = initialiseDeviceAsync(plan.options.compute.backend);
    const auto model =
        std::make_shared<Model>(applyAlarmOverrides(loadModel(plan.modelPath), plan.alarms));
    const Series series = loadSeries(source, context);

    DetectionOptions options = plan.options;
    options.separatesTerms = outputs.contains(OutputKind::Terms);
    const Detection detection = detectAnomalies(series, model, options, context.job);
    context.reportNotices(detection.notices);
    std::string summary = stageExports(source, {series, detection, model->thresholdRule},
                                       detectionOutputs.comparesWithPca, outputs, context.job);
    outputs.commit(context.job);
    return summary;
}

std::string trainAndDetect(const DataSource& source, const TrainingPlan& plan,
                           const std::filesystem::path& outputDirectory,
                           DetectionOutputs detectionOutputs, ReplacePolicy policy,
                           const WorkflowContext& context) {
    const OutputDirectoryGuard directoryGuard(outputDirectory);
    detectionOutputs.scoresPath = outputDirectory / "scores.csv";
    detectionOutputs.eventsPath = outputDirectory / "events.csv";
    detectionOutputs.reportPath = outputDirectory / "report.html";
    std::vector<Output> outputList = listTrainingOutputs(outputDirectory / "model.h5");
    outputList.append_range(detectionOutputs.listFiles());
    OutputSet outputs(listInputs(source, plan.initialWeightsPath), outputList, policy);
    [[maybe_unused]] const auto deviceStartup = initialiseDeviceAsync(plan.request.compute.backend);
    const Series series = loadSeries(source, context);

    auto [result, summary] = executeTrainingPlan(series, plan, outputs, context);
    // A concurrent run that created the directory and then failed has removed it.
    std::filesystem::create_directories(outputDirectory);
    saveTrainedModel(result, outputs, context);
    if (plan.normalRows.selectsAllRows()) {
        context.onNotice(result.notices.emplace_back(makeDiagnostic(
            "all-rows-normal",
            "Every row was taken as normal, so only the most extreme rows can raise an alarm.",
            {{"option", "train-rows,normal"}})));
    }

    const auto model = std::make_shared<Model>(std::move(result.model));
    const DetectionOptions options{.compute = plan.request.compute,
                                   .separatesTerms = outputs.contains(OutputKind::Terms)};
    const Detection detection = detectAnomalies(series, model, options, context.job);
    for (const Diagnostic& notice : detection.notices)
        if (!std::ranges::contains(result.notices, notice)) context.onNotice(notice);

    // The model is staged again, because a concurrent run may have replaced it in the meantime.
    stageModel(*model, outputs);
    summary +=
        '\n' + stageExports(source, {series, detection, model->thresholdRule, {}, result.notices},
                            detectionOutputs.comparesWithPca, outputs, context.job);
    outputs.commit(context.job);
    removeCheckpoint(outputs.getPath(OutputKind::Checkpoint));
    return summary;
}

void exportTensorsToFile(const DataSource& source, const std::filesystem::path& modelPath,
                         std::optional<int64_t> row, const std::filesystem::path& outputPath,
                         ReplacePolicy policy, const WorkflowContext& context) {
    OutputSet outputs(listInputs(source, modelPath), {{OutputKind::Tensors, outputPath}}, policy);
    const auto storedModel = std::make_shared<const Model>(loadModel(modelPath));
    const Series series = loadSeries(source, context);
    const std::shared_ptr<const Model> model = migrateModelColumns(storedModel, series);
    std::vector<Diagnostic> notices;
    const auto input = std::make_shared<const NetworkInput>(
        computeNetworkInput(series, *model, notices, context.job));
    context.reportNotices(notices);
    serialiseTensors(model, input, series.getRowCount(), row,
                     outputs.stageFile(OutputKind::Tensors));
    outputs.commit(context.job);
}

}  // namespace mscred
