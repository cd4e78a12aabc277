#include "core/detector/signature/row_score_mapper.h"

#include <algorithm>
#include <cmath>

namespace mscred {

ScoreTable RowScoreMapper::push(const StepBatch& batch, ScoreTable stepScores) {
    return mapRows(batch, std::move(stepScores), false);
}

ScoreTable RowScoreMapper::finish(const StepBatch& batch, ScoreTable stepScores) {
    return mapRows(batch, std::move(stepScores), true);
}

ScoreTable RowScoreMapper::mapRows(const StepBatch& batch, ScoreTable stepScores, bool isLast) {
    for (int64_t row = 0; row < batch.rowCount; ++row)
        pendingRowSteps_.push_back(batch.getStep(row));
    const Interval<StepIndex> steps{nextStep_, nextStep_ + std::ssize(stepScores.scores)};
    nextStep_ = steps.end;

    int64_t rowCount = 0;
    bool isIdentity = true;
    for (const StepIndex step : pendingRowSteps_) {
        if (step >= steps.end && !isLast) break;
        isIdentity &= step == steps.first + rowCount++;
    }
    const auto gatherRows = [&](std::vector<float>& values, int64_t columnCount, float noScore) {
        std::vector<float> gathered(rowCount * columnCount, noScore);
        for (int64_t row = 0; row < rowCount; ++row) {
            const StepIndex step = pendingRowSteps_[row];
            if (step == kNoStep || step >= steps.end) continue;
            std::copy_n(&values[(step - steps.first) * columnCount], columnCount,
                        &gathered[row * columnCount]);
        }
        values = std::move(gathered);
    };
    if (!isIdentity || rowCount != steps.getLength()) {
        gatherRows(stepScores.scores, 1, NAN);
        gatherRows(stepScores.scaleErrors, scaleCount_, NAN);
        gatherRows(stepScores.contributions, sensorCount_, 0);
    }
    pendingRowSteps_.erase(pendingRowSteps_.begin(), pendingRowSteps_.begin() + rowCount);
    return stepScores;
}

}  // namespace mscred
