#pragma once

#include <deque>

#include "core/detector/score_table.h"
#include "core/timeseries/step_batch.h"

namespace mscred {

/// The pipeline stage that gives each loaded row the results of its time step.
///
/// State: the step of each row whose score is not yet final. It adds no look-ahead.
class RowScoreMapper {
public:
    RowScoreMapper(int scaleCount, int sensorCount)
        : scaleCount_(scaleCount), sensorCount_(sensorCount) {}

    /// Takes the next rows, from `batch`, and the next final steps. Returns the rows that are now
    /// final, from the first that has not yet been returned.
    ScoreTable push(const StepBatch& batch, ScoreTable stepScores);
    /// As push(), for the last rows. Returns all remaining ones.
    ScoreTable finish(const StepBatch& batch, ScoreTable stepScores);

private:
    ScoreTable mapRows(const StepBatch& batch, ScoreTable stepScores, bool isLast);

    int scaleCount_;
    int sensorCount_;
    std::deque<StepIndex> pendingRowSteps_;
    StepIndex nextStep_;
};

}  // namespace mscred
