#include "core/workflows/data_workflows.h"

#include "core/io/export.h"
#include "core/io/import.h"
#include "core/io/units_file.h"
#include "core/workflows/output_paths.h"

namespace mscred {
namespace {

/// Stages the series and, for a CSV file, its units file.
void stageSeries(const Series& series, OutputSet& outputs, const JobControl& job) {
    const std::filesystem::path outputPath = outputs.getPath(OutputKind::Series);
    const std::filesystem::path unitsPath = getUnitsFilePath(outputPath);
    // An earlier units file is rewritten even for data without units, so that it cannot apply to
    // the new CSV file.
    const bool writesUnits =
        !isStreamPath(outputPath) && (needsUnitsFile(series, outputPath) || isUnitsFile(unitsPath));
    if (writesUnits) outputs.addOutput({OutputKind::Units, unitsPath});

    AtomicFile& seriesFile = outputs.stageFile(OutputKind::Series);
    serialiseSeries(series, outputPath, seriesFile, job);
    if (writesUnits) {
        outputs.stageFile(OutputKind::Units)
            .writeBytes(serialiseUnits(series, seriesFile.getTemporaryPath()));
    }
}

}  // namespace

Series loadSeries(const DataSource& source, const WorkflowContext& context) {
    Series series = importSeries(source.files, source.options, context.job);
    context.reportNotices(series.notices);
    return series;
}

void convertToFile(const DataSource& source, const std::filesystem::path& outputPath,
                   ReplacePolicy policy, const WorkflowContext& context) {
    OutputSet outputs(source.files, {{OutputKind::Series, outputPath}}, policy);
    const Series series = loadSeries(source, context);
    stageSeries(series, outputs, context.job);
    outputs.commit(context.job);

    if (!needsUnitsFile(series, outputPath)) return;
    context.onNotice(
        isStreamPath(outputPath)
            ? makeDiagnostic("units-not-written",
                             "A CSV stream cannot contain the sensors' units. Convert to a "
                             "file to keep them.")
            : makeDiagnostic("units-file-written",
                             "The sensors' units are in {file}; keep it beside the CSV file.",
                             {{"file", getUnitsFilePath(outputPath).filename().string()}}));
}

void generateToFile(const SimulationOptions& options, const std::filesystem::path& outputPath,
                    ReplacePolicy policy, const WorkflowContext& context) {
    OutputSet outputs({}, {{OutputKind::Series, outputPath}}, policy);
    const SimulatedPlant plant = simulatePlant(options, context.job);
    stageSeries(plant.series, outputs, context.job);
    outputs.commit(context.job);
    for (const auto& [kind, sensor, rows] : plant.faults) {
        context.onNotice(makeDiagnostic("fault-simulated",
                                        "Rows {first_row} to {last_row}: {fault} in {sensor}",
                                        {{"first_row", rows.first},
                                         {"last_row", rows.last},
                                         {"fault", getFaultName(kind)},
                                         {"sensor", plant.series.sensors[sensor].name}}));
    }
}

}  // namespace mscred
