#pragma once

#include "core/detector/expected/deviation_scorer.h"
#include "core/detector/input_stage.h"
#include "core/detector/preprocess/preprocessor.h"
#include "core/detector/signature/row_score_mapper.h"
#include "core/detector/signature/step_scorer.h"

namespace mscred {

struct DetectionOptions {
    ComputeOptions compute;
    MissingSensors missingSensors = MissingSensors::Reject;
    /// Whether the distance and the residual are also scored separately. See ScoreTerm.
    bool separatesTerms = false;
};

/// What one batch of rows produced in each stage.
struct PipelineOutput : InputBatch {
    PreprocessedSeries preprocessed;
    /// For each scored ScoreTerm, the rows whose results have become final. They follow those of
    /// the previous output.
    std::vector<ScoreTable> rowScores;
    /// The steps whose expected values and deviations have become final.
    DeviationTable deviations;
};

/// Resamples, preprocesses and scores rows as they arrive. The results do not depend on how the
/// rows are divided into batches, and the memory does not grow with the number of batches.
class DetectionPipeline {
public:
    /// `leadingRows` are the first rows to be pushed; all later rows must have the same sensors.
    /// `model` must outlive the pipeline. Throws InputError where the sensors do not fit the model.
    DetectionPipeline(const Model& model, const SeriesView& leadingRows,
                      const DetectionOptions& options);

    /// Throws InputError, BackendError and CancelledError.
    PipelineOutput push(const SeriesView& rows, const JobControl& job = {});
    /// As push(), for the last rows, of which there may be none. Every remaining row becomes final.
    PipelineOutput finish(const SeriesView& rows, const JobControl& job = {});

    const InputStage& getInputStage() const { return inputStage_; }
    const SensorBinding& getBinding() const { return inputStage_.getBinding(); }
    const WindowScorer& getWindowScorer() const { return windowScorer_; }
    /// The time spent in resampling and preprocessing.
    double getPreprocessingSeconds() const { return preprocessingSeconds_; }

private:
    PipelineOutput processRows(const SeriesView& rows, bool isLast, const JobControl& job);

    InputStage inputStage_;
    ThreadPool pool_;
    Preprocessor preprocessor_;
    WindowScorer windowScorer_;
    std::vector<StepScorer> stepScorers_;  ///< One for each term.
    std::vector<RowScoreMapper> rowMappers_;
    std::optional<DeviationScorer> deviationScorer_;
    double preprocessingSeconds_ = 0;
};

}  // namespace mscred
