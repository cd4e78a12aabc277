#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <span>

#include "core/base/stage_times.h"
#include "core/detector/expected/deviation_table.h"
#include "core/detector/model.h"
#include "core/detector/operating/operating_stage.h"
#include "core/detector/preprocess/preprocessed_series.h"
#include "core/detector/score_table.h"
#include "core/timeseries/step_axis.h"
#include "core/timeseries/units.h"

namespace mscred {

/// A whole series as the network reads it.
struct NetworkInput {
    PreprocessedSeries preprocessed;
    StepAxis stepAxis;

    /// Returns the position of a loaded row's step if `historyLength` steps of one segment end
    /// there.
    std::optional<BufferIndex> findPosition(int64_t row, int64_t historyLength) const {
        const std::optional<StepIndex> step = stepAxis.findOwnStep(row);
        if (!step) return std::nullopt;
        const BufferIndex position(step->getValue());  // Every step is present, from the first.
        return preprocessed.hasHistory(position, historyLength) ? std::optional(position)
                                                                : std::nullopt;
    }
};

enum class RowState { Scored, Off, Unscored };

/// Returns "scored", "off" or "unscored".
inline std::string_view getRowStateName(RowState state) {
    return state == RowState::Scored ? "scored" : state == RowState::Off ? "off" : "unscored";
}

/// A model's results for each loaded row of a series. It has no threshold, and does not refer to
/// the series. Sensors are the model's, in the model's order.
///
/// `scores` is the larger of the signature score and the deviation score. `scaleErrors` and
/// `contributions` are those of the signature score.
struct Detection : ScoreTable {
    std::shared_ptr<const Model> model;
    std::shared_ptr<const NetworkInput> input = std::make_shared<NetworkInput>();
    /// For each row; NaN where it has no such score.
    std::vector<float> signatureScores;
    std::vector<float> deviationScores;
    DeviationTable deviations;  ///< For each time step. Empty for a model without expected values.
    /// For each sensor, from the values in `deviations` to the unit of this series.
    std::vector<UnitConversion> standardisedToDataUnits;
    /// The signature score from each ScoreTerm alone. Empty without
    /// DetectionOptions::separatesTerms.
    std::vector<float> distanceScores;
    std::vector<float> residualScores;
    /// The rows of this series on which the model was trained, ascending; empty for new data.
    std::vector<RowRange> trainedRows;
    std::vector<NormalRange> normalRanges;  ///< Model::normalRanges in the units of this series.
    OperatingBatch operating;               ///< Each row's operating mode and calculated values.

    std::vector<Diagnostic> notices;
    std::string backendName;  ///< Empty where no window was scored.
    StageTimes stageTimes;

    int64_t getRowCount() const { return std::ssize(scores); }
    int getSensorCount() const { return model->config.shape.network.sensorCount; }
    int getScaleCount() const { return model->config.shape.signature.scaleCount; }
    const StepAxis& getStepAxis() const { return input->stepAxis; }
    bool isScored(int64_t row) const { return !std::isnan(scores[row]); }
    RowState getRowState(int64_t row) const {
        if (isScored(row)) return RowState::Scored;
        const bool isOff = !operating.modes.empty() && operating.modes[row] == OperatingMode::Off;
        return isOff ? RowState::Off : RowState::Unscored;
    }
    int64_t countScoredRows() const {
        return std::ranges::count_if(scores, [](float score) { return !std::isnan(score); });
    }

    bool hasDeviations() const { return !deviations.maxRatios.empty(); }
    std::span<const float> getSignatureScores() const {
        return hasDeviations() ? signatureScores : scores;
    }
    /// A ratio of 1, the edge of the normal band, is the calibrated threshold.
    float convertRatioToScore(float ratio) const { return ratio * model->calibration.threshold; }
    /// Returns the row's step if it has an entry in `deviations`.
    std::optional<StepIndex> findDeviationStep(int64_t row) const;
    /// In the unit of this series; NaN where the row has no time step or the model no expected
    /// values.
    double getExpectedValue(int64_t row, int sensor) const;
    /// The half-width of the band around the expected value.
    double getNormalBand(int64_t row, int sensor) const;
    /// One sensor's deviation score, or 0.
    float getDeviationScore(int64_t row, int sensor) const;

    std::span<const float> getScaleErrors(int64_t row) const {
        return std::span(scaleErrors).subspan(row * getScaleCount(), getScaleCount());
    }
    std::span<const float> getContributions(int64_t row) const {
        return std::span(contributions).subspan(row * getSensorCount(), getSensorCount());
    }
};

}  // namespace mscred
