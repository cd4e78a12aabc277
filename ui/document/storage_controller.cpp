#include "ui/document/storage_controller.h"

#include <QStandardPaths>
#include <algorithm>

#include "core/evaluation/plant_simulator.h"
#include "core/io/export.h"
#include "core/io/units_file.h"
#include "core/project/column_numbering.h"
#include "core/report/exports.h"
#include "core/workflows/alarm_overrides.h"
#include "core/workflows/failure.h"
#include "core/workflows/output_paths.h"
#include "ui/document/pdf_report.h"
#include "ui/document/remedies.h"
#include "ui/style/widgets.h"

namespace mscred::ui {
namespace {

QString formatDataChangedWarning(const Project& project, const Dataset& dataset) {
    if (haveSameContents(project.files, dataset.files)) return {};
    return QString(
               "The data in %1 has changed since this project was saved, so scores and events "
               "may differ. Ranges and notes keep their %2.")
        .arg(formatPath(dataset.files.front().path),
             project.rowTimestamps.empty() ? "row numbers" : "times");
}

QString describeOtherData(const Model& model, const Dataset& dataset) {
    return QString(
               "%1, is open. %2 has its sensors, but not the rows that it was trained on. Its "
               "scores are valid only for the same machine in the same service.")
        .arg(toQString(formatModelSummary(model)),
             formatPath(dataset.files.front().path.filename()));
}

auto getExporter(ExportFormat format) {
    constexpr std::array kExporters{writeHtmlReport, writePdfReport, writeEventsCsv, writeScoresCsv,
                                    writeJsonExport};
    return kExporters[std::to_underlying(format)];
}

bool haveSameRows(const Series& firstSeries, const Series& secondSeries) {
    const auto isEqualOrBothNan = [](double a, double b) {
        return a == b || (std::isnan(a) && std::isnan(b));
    };
    return std::ranges::equal(firstSeries.sensors[0].values, secondSeries.sensors[0].values,
                              isEqualOrBothNan);
}

}  // namespace

StorageController::StorageController(Document& document, ComputeController& computeController)
    : document_(document), computeController_(computeController) {
    connect(&computeController, &ComputeController::modelLoaded, this,
            [this](const Path& path) { modelPath_ = path; });
}

JobRunner::ErrorHandler StorageController::makeErrorHandler(const QString& title) {
    return [this, title](const std::exception_ptr& exception) {
        emit errorOccurred({title, describeException(exception)});
    };
}

JobRunner::ErrorHandler StorageController::makeImportErrorHandler(
    const Paths& paths, const ImportOptions& options,
    std::function<void(const ImportOptions&)> retryCallback) {
    return [this, paths, options,
            retryCallback = std::move(retryCallback)](const std::exception_ptr& exception) {
        const Diagnostic diagnostic = classifyFailure(exception).diagnostic;
        ErrorMessage errorMessage{"Cannot open the data", describeDiagnostic(diagnostic)};
        if (const auto choices = listOptionChoices(diagnostic); !choices.empty()) {
            errorMessage.title = "How should this file be read?";
            for (const OptionChoice& choice : choices) {
                ImportOptions resolvedOptions = options;
                setImportOption(resolvedOptions, diagnostic.fields.at("option"), choice.value);
                errorMessage.recoveryActions.push_back(
                    {formatChoiceCaption(choice),
                     [retryCallback, resolvedOptions] { retryCallback(resolvedOptions); }});
            }
        } else {
            errorMessage.recoveryActions.push_back({"Import options…", [this, paths, options] {
                                                        emit importOptionsRequested(paths, options);
                                                    }});
        }
        emit errorOccurred(errorMessage);
    };
}

void StorageController::startReadJob(JobRunner::Task task, JobRunner::ErrorHandler onError) {
    readRunner_.cancelAndDiscardResults();
    readRunner_.startJob("Opening", std::move(task), std::move(onError));
}

void StorageController::openData(const Paths& paths, const ImportOptions& options) {
    startReadJob(
        [this, paths, options](const JobControl& job) {
            return [this, dataset = std::make_shared<const Dataset>(paths, options, job)] {
                applyLoadedData(dataset);
            };
        },
        makeImportErrorHandler(paths, options, [this, paths](const ImportOptions& revisedOptions) {
            openData(paths, revisedOptions);
        }));
}

void StorageController::openDemo() {
    // The demo is written to a file, so that projects and reports can refer to it by path.
    const Path dataDirectory =
        toPath(QStandardPaths::writableLocation(QStandardPaths::AppDataLocation));
    startReadJob(
        [this, dataDirectory](const JobControl& job) {
            const Path path = dataDirectory / "demo.csv";
            std::filesystem::create_directories(dataDirectory);
            const Series demo = simulatePlant().series;
            exportSeries(demo, path);
            writeFileAtomically(getUnitsFilePath(path), serialiseUnits(demo, path));
            return [this, dataset = std::make_shared<const Dataset>(
                              Paths{path}, ImportOptions{}, job)] { applyLoadedData(dataset); };
        },
        makeErrorHandler("Cannot open the demo"));
}

void StorageController::applyLoadedData(const std::shared_ptr<const Dataset>& dataset) {
    const auto openWithoutModel = [this, dataset] {
        startProject(dataset,
                     createDefaultProjectState(dataset->series, dataset->quality.samplingInterval));
    };
    const ProjectState& previous = document_.getState();
    if (!previous.model) return openWithoutModel();
    const auto openWithModel = [this, dataset, previous] {
        startProject(dataset, createStateWithPreviousModel(
                                  dataset->series, dataset->quality.samplingInterval, previous));
    };
    switch (classifyModelApplicability(previous.model, dataset->series)) {
        case ModelApplicability::TrainingData: return openWithModel();
        case ModelApplicability::Incompatible:
            emit statusMessagePosted(
                "The model was closed: at least half of its sensors are missing from this data.");
            return openWithoutModel();
        case ModelApplicability::OtherData: break;
    }
    emit errorOccurred(
        {"Apply the open model to this data?",
         describeOtherData(*previous.model, *dataset),
         {{"Open without a model", openWithoutModel}, {"Apply the model", openWithModel}}});
}

void StorageController::startProject(const std::shared_ptr<const Dataset>& dataset,
                                     ProjectState state) {
    projectPath_.clear();
    document_.openDataset(dataset, std::move(state));
    if (dataset->files.size() == 1) emit recentFileAdded(dataset->files.front().path);
    if (document_.getState().model) computeController_.startScoring();
}

void StorageController::reimportData(const ImportOptions& options) {
    const Paths paths = document_.getDataset()->getPaths();
    startReadJob(
        [this, paths, options](const JobControl& job) {
            return [this, dataset = std::make_shared<const Dataset>(paths, options, job)] {
                Project project = createSnapshot();
                // If only the timestamps are parsed differently, ranges and annotations keep their
                // row indices.
                if (haveSameRows(dataset->series, document_.getDataset()->series))
                    project.rowTimestamps.clear();
                applyLoadedProject(dataset, project, {});
                document_.markModified();
            };
        },
        makeImportErrorHandler(paths, options, [this](const ImportOptions& revisedOptions) {
            reimportData(revisedOptions);
        }));
}

void StorageController::openProject(const Path& path, const Paths& relocatedPaths) {
    startReadJob(
        [this, path, relocatedPaths](const JobControl& job) -> JobRunner::CompletionHandler {
            const Project project = loadProject(path);
            Paths paths = relocatedPaths;
            for (const DataFile& file :
                 relocatedPaths.empty() ? project.files : std::vector<DataFile>{}) {
                if (!std::filesystem::exists(file.path))
                    return [this, path, file] { emit dataMissing(path, file.path); };
                paths.push_back(file.path);
            }
            const auto dataset = std::make_shared<const Dataset>(
                paths, resolveImportOptions(project, paths.front(), job), job);
            return [this, path, project, dataset, wasRelocated = !relocatedPaths.empty()] {
                projectPath_ = project.autosaveSource.value_or(std::filesystem::absolute(path));
                applyLoadedProject(dataset, project, formatDataChangedWarning(project, *dataset));
                if (wasRelocated || project.autosaveSource) document_.markModified();
                if (project.layout) emit layoutLoaded(*project.layout);
                if (project.autosaveSource) return emit autosaveOpened(path);
                document_.markModelSaved(project.state.model);
                emit recentFileAdded(projectPath_);
            };
        },
        makeErrorHandler("Cannot open the project"));
}

void StorageController::applyLoadedProject(const std::shared_ptr<const Dataset>& dataset,
                                           const Project& project, QString warning) {
    auto [state, droppedRangeCount] = restoreProjectState(project, dataset->series, dataset->files);
    if (droppedRangeCount > 0) {
        warning += QString(
                       " Ranges or notes that now lie outside the data were removed (%1); the "
                       "saved project file keeps them until it is overwritten.")
                       .arg(droppedRangeCount);
    }
    document_.openDataset(dataset, std::move(state));
    const auto& model = document_.getState().model;
    if (model && !haveSameContents(project.files, dataset->files) &&
        classifyModelApplicability(model, dataset->series) == ModelApplicability::OtherData) {
        return emit errorOccurred(
            {"Apply the project's model to the changed data?",
             (warning + "\n\n" + describeOtherData(*model, *dataset)).trimmed(),
             {{"Apply the model", [this] { computeController_.startScoring(); }}}});
    }
    if (model) computeController_.startScoring();
    if (!warning.isEmpty()) emit errorOccurred({"The data has changed", warning.trimmed()});
}

Project StorageController::createSnapshot() const {
    const Dataset& dataset = *document_.getDataset();
    return createProject(dataset.files, dataset.options, document_.getState(), dataset.series);
}

void StorageController::markModelWritten(const std::shared_ptr<const Model>& model) {
    document_.markModelSaved(model);
    computeController_.releaseCheckpoint(model);
}

void StorageController::startWriteJob(const Path& path, const Paths& protectedPaths,
                                      std::function<void(const JobControl&)> writeCallback,
                                      std::function<void()> onSuccess) {
    Paths inputs = document_.getDataset() ? document_.getDataset()->getPaths() : Paths{};
    inputs.insert(inputs.end(), protectedPaths.begin(), protectedPaths.end());
    writeRunner_.startJob(
        "Writing " + formatPath(path.filename()),
        [this, path, inputs, writeCallback = std::move(writeCallback),
         onSuccess = std::move(onSuccess)](const JobControl& job) {
            checkOutputPaths(inputs, {path});
            writeCallback(job);
            return [this, path, onSuccess] {
                emit statusMessagePosted("Wrote " + formatPath(path));
                if (onSuccess) onSuccess();
            };
        },
        makeErrorHandler("Nothing was written"));
}

void StorageController::writeOutputFile(const Path& path,
                                        std::function<void(const JobControl&)> writeCallback) {
    startWriteJob(path, {projectPath_, modelPath_}, std::move(writeCallback), {});
}

void StorageController::saveProject(const Path& path, const WorkspaceLayout& layout,
                                    std::function<void()> onSuccess) {
    Project project = createSnapshot();
    project.layout = layout;
    startWriteJob(
        path, {modelPath_},
        [project, path](const JobControl&) { mscred::saveProject(project, path); },
        [this, path, dataset = document_.getDataset(), revision = document_.getRevision(),
         model = project.state.model, onSuccess = std::move(onSuccess)] {
            if (dataset == document_.getDataset()) {
                projectPath_ = path;
                document_.markSaved(revision);
            }
            markModelWritten(model);
            emit recentFileAdded(path);
            if (onSuccess) onSuccess();
        });
}

void StorageController::saveModel(const Path& path, std::function<void()> onSuccess) {
    const auto model = document_.getState().model;
    const auto save = [path, model, rule = document_.getState().thresholdRule](const JobControl&) {
        saveModelWithOverrides(*model, {rule}, path);
    };
    startWriteJob(path, {projectPath_}, save, [this, model, onSuccess = std::move(onSuccess)] {
        markModelWritten(model);
        if (onSuccess) onSuccess();
    });
}

void StorageController::exportResults(ExportFormat format, const Path& path) {
    if (!document_.getScores())
        return emit errorOccurred({"Nothing was written", "There are no scores yet."});
    writeOutputFile(
        path, [format, path, dataset = document_.getDataset(), scores = document_.getScores(),
               state = document_.getState()](const JobControl& job) {
            const ReportData reportData(dataset->series, scores->detection, state.thresholdRule,
                                        dataset->files, state.trainingNotices, state.annotations);
            getExporter(format)(reportData, path, job);
        });
}

}  // namespace mscred::ui
