#pragma once

#include "core/detector/score_table.h"
#include "core/detector/signature/window_scorer.h"

namespace mscred {

/// The pipeline stage that turns the errors of windows into the scores of time steps.
///
/// Look-ahead: DetectorConfig::getLookAhead() steps, or up to the end of a segment. State: the
/// window errors of those steps, and of one smoothing radius before them.
class StepScorer {
public:
    /// `model` must outlive it.
    explicit StepScorer(const Model& model) : model_(model) {}

    /// `errors` belong to the next steps, which `segments` overlap. Returns the steps whose scores
    /// have become final, from the first that has not yet been returned.
    ScoreTable push(WindowErrors errors, std::span<const Segment> segments, ThreadPool& pool);
    /// As push(), for the last steps. Returns all remaining ones.
    ScoreTable finish(WindowErrors errors, std::span<const Segment> segments, ThreadPool& pool);

private:
    void appendErrors(WindowErrors errors, std::span<const Segment> segments);
    void extendFirstWindowBackwards(StepIndex firstWindowEnd);
    ScoreTable scoreStepsUpTo(StepIndex endStep, ThreadPool& pool);
    void scoreInterval(const Segment& segment, const Interval<StepIndex>& steps,
                       ScoreTable& table) const;
    StepIndex getFirstWindowEnd(const Segment& segment) const {
        const StepIndex firstStep = model_.config.bridgesGaps ? StepIndex() : segment.first;
        return firstStep + model_.config.getHistoryLength() - 1;
    }

    const Model& model_;
    WindowErrors errors_;
    Interval<StepIndex> bufferedSteps_;  ///< The steps of errors_.
    std::vector<Segment> segments_;      ///< Those that overlap the steps not yet returned.
    StepIndex nextStep_;                 ///< The first step not yet returned.
};

}  // namespace mscred
