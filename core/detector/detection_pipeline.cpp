#include "core/detector/detection_pipeline.h"

#include "core/detector/signature/score_terms.h"

namespace mscred {
namespace {

int getTermCount(const DetectionOptions& options) {
    return options.separatesTerms ? std::ssize(kScoreTerms) : 1;
}

}  // namespace

DetectionPipeline::DetectionPipeline(const Model& model, const SeriesView& leadingRows,
                                     const DetectionOptions& options)
    : inputStage_(model, leadingRows, options.missingSensors),
      pool_(options.compute.threadCount),
      preprocessor_(model.preprocessing, model.config),
      windowScorer_(model, options.compute, getTermCount(options)),
      stepScorers_(getTermCount(options), StepScorer(model)),
      rowMappers_(getTermCount(options), RowScoreMapper(model.config.shape.signature.scaleCount,
                                                        model.config.shape.network.sensorCount)) {
    // Both scores begin at the same step of a series.
    const StepIndex firstScoredStep(model.config.getHistoryLength() - 1 +
                                    model.config.scoring.smoothingRadius);
    if (model.expectedValues.isFitted())
        deviationScorer_.emplace(model.expectedValues, firstScoredStep);
}

PipelineOutput DetectionPipeline::push(const SeriesView& rows, const JobControl& job) {
    return processRows(rows, false, job);
}

PipelineOutput DetectionPipeline::finish(const SeriesView& rows, const JobControl& job) {
    return processRows(rows, true, job);
}

PipelineOutput DetectionPipeline::processRows(const SeriesView& rows, bool isLast,
                                              const JobControl& job) {
    const Stopwatch stopwatch;
    PipelineOutput output{isLast ? inputStage_.finish(rows, pool_, job)
                                 : inputStage_.push(rows, pool_, job)};
    const StepBatch& steps = output.steps;
    output.preprocessed = preprocessor_.push(steps, pool_, job);
    if (deviationScorer_) {
        output.deviations = isLast ? deviationScorer_->finish(steps, pool_, job)
                                   : deviationScorer_->push(steps, pool_, job);
    }
    preprocessingSeconds_ += stopwatch.getElapsedSeconds();

    std::vector<WindowErrors> termErrors = windowScorer_.push(output.preprocessed, pool_, job);
    for (size_t term = 0; term < termErrors.size(); ++term) {
        StepScorer& scorer = stepScorers_[term];
        RowScoreMapper& mapper = rowMappers_[term];
        WindowErrors& errors = termErrors[term];
        output.rowScores.push_back(
            isLast ? mapper.finish(steps, scorer.finish(std::move(errors), steps.segments, pool_))
                   : mapper.push(steps, scorer.push(std::move(errors), steps.segments, pool_)));
    }
    return output;
}

}  // namespace mscred
