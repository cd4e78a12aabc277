#include "core/detector/batch_detection.h"

#include "core/detector/signature/score_terms.h"
#include "core/timeseries/limits.h"
#include "core/timeseries/sampling_interval.h"

namespace mscred {
namespace {

/// Returns a JobControl that maps a batch's progress to that of the whole series.
JobControl makeBatchJob(const JobControl& job, double startFraction, double endFraction) {
    return {job.stopToken,
            [&job, startFraction, endFraction](std::string_view activity, double part) {
                job.reportProgress(activity, std::lerp(startFraction, endFraction, part));
            }};
}

void appendOutput(Detection& detection, NetworkInput& input, PipelineOutput output) {
    detection.operating.appendBatch(output.operating);
    input.stepAxis.appendRows(output.steps);
    input.preprocessed.appendBatch(std::move(output.preprocessed));
    const auto getTable = [&](ScoreTerm term) -> ScoreTable& {
        return output.rowScores[std::to_underlying(term)];
    };
    appendValues(detection.scores, std::move(getTable(ScoreTerm::Combined).scores));
    appendValues(detection.scaleErrors, std::move(getTable(ScoreTerm::Combined).scaleErrors));
    appendValues(detection.contributions, std::move(getTable(ScoreTerm::Combined).contributions));
    for (const auto column :
         {&DeviationTable::observed, &DeviationTable::expected, &DeviationTable::bands,
          &DeviationTable::ratios, &DeviationTable::maxRatios})
        appendValues(detection.deviations.*column, std::move(output.deviations.*column));
    if (output.rowScores.size() == 1) return;
    appendValues(detection.distanceScores, std::move(getTable(ScoreTerm::Distance).scores));
    appendValues(detection.residualScores, std::move(getTable(ScoreTerm::Residual).scores));
}

/// Sizes the large tables for `rowCount` rows, so that appending does not reallocate them.
void reserveTables(Detection& detection, NetworkInput& input, int64_t rowCount) {
    detection.contributions.reserve(rowCount * detection.getSensorCount());
    input.preprocessed.values.reserve(rowCount * detection.getSensorCount());
    if (!detection.hasDeviations()) return;
    for (const auto column : {&DeviationTable::observed, &DeviationTable::expected,
                              &DeviationTable::bands, &DeviationTable::ratios})
        (detection.deviations.*column).reserve(rowCount * detection.getSensorCount());
}

void combineScores(Detection& detection) {
    detection.signatureScores = detection.scores;
    detection.deviationScores.assign(detection.getRowCount(), NAN);
    for (int64_t row = 0; row < detection.getRowCount() && detection.hasDeviations(); ++row) {
        const std::optional<StepIndex> step = detection.findDeviationStep(row);
        if (!step) continue;
        const float score =
            detection.convertRatioToScore(detection.deviations.maxRatios[step->getValue()]);
        detection.deviationScores[row] = score;
        detection.scores[row] = std::fmax(detection.scores[row], score);
    }
}

void addUnitConversions(Detection& detection, const SensorBinding& binding) {
    const Model& model = *detection.model;
    for (int sensor = 0; sensor < detection.getSensorCount(); ++sensor) {
        const UnitConversion toDataUnit = binding.unitConversions[sensor].getInverse();
        const auto [low, high] = model.normalRanges[sensor];
        detection.normalRanges.push_back(
            {toDataUnit.convertValue(low), toDataUnit.convertValue(high)});
        if (!model.expectedValues.isFitted()) continue;
        detection.standardisedToDataUnits.push_back(
            {toDataUnit.factor * model.expectedValues.scale[sensor],
             toDataUnit.convertValue(model.expectedValues.offset[sensor])});
    }
}

void requireScoredRows(const Detection& detection, const DetectionPipeline& pipeline,
                       const SeriesView& series) {
    const InputStage& inputStage = pipeline.getInputStage();
    const Resampler& resampler = inputStage.getResampler();
    if (resampler.getCounts().hasUndersampledValues() && detection.countScoredRows() == 0) {
        const SeriesView modelled = inputStage.selectModelledRows(series, detection.operating);
        throw InputError(describeInsufficientRate(estimateMedianSamplingInterval(modelled),
                                                  resampler.getSamplingInterval()));
    }
    if (pipeline.getWindowScorer().getWindowCount() > 0 || detection.countScoredRows() > 0) return;
    // A file in which the machine hardly ran has a valid result: its rows are off.
    if (std::ranges::contains(detection.operating.modes, OperatingMode::Off)) return;
    if (std::ranges::contains(detection.operating.modes, OperatingMode::Unknown))
        throw InputError(inputStage.getOperatingStage().listNotices().back());
    throw InputError(makeDiagnostic(
        "too-few-rows",
        "Too few rows: this model needs at least {count} consecutive time steps without a gap.",
        {{"count", detection.model->config.getHistoryLength()}}));
}

}  // namespace

Detection scoreSeries(const SeriesView& series, std::shared_ptr<const Model> model,
                      const DetectionOptions& options, const JobControl& job,
                      int64_t batchValueCount) {
    job.reportProgress("Preparing", 0);
    Detection detection;
    detection.model = std::move(model);
    // In doubles for each value: two float tables for the signatures, and four for the deviations.
    checkFreeMemory(series.rowCount, detection.getSensorCount() *
                                         (detection.model->expectedValues.isFitted() ? 3 : 1));
    DetectionPipeline pipeline(*detection.model, series, options);
    const auto input = std::make_shared<NetworkInput>();

    const int64_t batchRowCount = ceilDiv(batchValueCount, detection.getSensorCount());
    for (int64_t firstRow = 0; firstRow < series.rowCount; firstRow += batchRowCount) {
        const int64_t endRow = std::min(firstRow + batchRowCount, series.rowCount);
        const SeriesView rows = series.sliceRows(firstRow, endRow - firstRow);
        const JobControl batchJob =
            makeBatchJob(job, 1.0 * firstRow / series.rowCount, 1.0 * endRow / series.rowCount);
        const bool isLast = endRow == series.rowCount;
        appendOutput(detection, *input,
                     isLast ? pipeline.finish(rows, batchJob) : pipeline.push(rows, batchJob));
        if (!isLast) reserveTables(detection, *input, series.rowCount);
    }
    detection.input = input;
    combineScores(detection);
    requireScoredRows(detection, pipeline, series);

    detection.trainedRows = findTrainedRows(series, *detection.model);
    addUnitConversions(detection, pipeline.getBinding());
    detection.notices = pipeline.getInputStage().listNotices();
    if (Backend* backend = pipeline.getWindowScorer().getBackend()) {
        detection.backendName = backend->getName();
        detection.stageTimes = backend->collectStageTimes();
    }
    detection.stageTimes[Stage::Load] += pipeline.getPreprocessingSeconds();
    return detection;
}

NetworkInput computeNetworkInput(const SeriesView& series, const Model& model,
                                 std::vector<Diagnostic>& notices, const JobControl& job) {
    job.reportProgress("Preparing", 0);
    InputStage inputStage(model, series, MissingSensors::Reject);
    ThreadPool pool;
    const auto [operating, steps] = inputStage.finish(series, pool, job);
    NetworkInput input{Preprocessor(model.preprocessing, model.config).push(steps, pool, job)};
    input.stepAxis.appendRows(steps);
    notices.append_range(inputStage.listNotices());
    return input;
}

}  // namespace mscred
