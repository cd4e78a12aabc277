#pragma once

#include <cmath>

#include "core/detector/operating/bound_expression.h"
#include "core/timeseries/operating_mode.h"
#include "core/timeseries/series_view.h"
#include "core/timeseries/units.h"

namespace mscred {

/// How the sensors of a series supply OperatingRules::inputs. The vectors are in their order.
struct InputBinding {
    std::vector<int> sensorIndices;  ///< Into SeriesView::sensors; -1 for an absent input.
    std::vector<UnitConversion> unitConversions;  ///< Empty where the units are the model's.
};

/// What OperatingRules give for a batch of rows.
struct OperatingBatch {
    std::vector<OperatingMode> modes;  ///< [rows]; empty without a running condition.
    std::vector<std::vector<double>> calculatedColumns;  ///< [definitions][rows]

    /// Returns `rows` followed by the calculated sensors, which refer to this batch and `rules`.
    SeriesView extendRows(SeriesView rows, const OperatingRules& rules) const;
    void appendBatch(const OperatingBatch& batch);
};

/// The pipeline stage that evaluates calculated sensors and the running condition.
///
/// An input without a value is forward-filled up to its hold limit. A calculated sensor has a value
/// on the rows where one of its inputs has, unless another input's value dates from an off row or
/// before it.
///
/// State: the last value of each input, and the time of the last start. Look-ahead: none.
class OperatingStage {
public:
    /// `rules` must outlive the stage. Throws InputError for an invalid expression.
    OperatingStage(const OperatingRules& rules, InputBinding binding);

    OperatingBatch push(const SeriesView& rows);

    /// States how many rows so far were not in OperatingMode::Running, and why.
    std::vector<Diagnostic> listNotices() const;

private:
    /// The present value of an input or a definition.
    struct SourceState {
        double value = NAN;
        int64_t oldestRow = -1;  ///< The earliest row whose observation the value depends on.
        int64_t newestRow = -1;  ///< The latest such row.
        Time observedTime;       ///< For an input.
    };

    void updateInputs(const SeriesView& rows, int64_t batchRow, Time time);
    SourceState evaluateExpression(BoundExpression& bound);
    OperatingMode classifyRow(double conditionValue, Time time);
    double countElapsedSteps(Time since, Time time) const;

    const OperatingRules& rules_;
    InputBinding binding_;
    std::vector<BoundExpression> expressions_;
    std::vector<SourceState> sources_;
    std::vector<double> operandValues_;
    Duration timeStep_;
    int64_t row_ = 0;  ///< Counted over all batches.
    int64_t lastOffRow_ = -1;
    bool isStopped_ = false;
    std::optional<Time> startTime_;
    int64_t offRowCount_ = 0;
    int64_t settlingRowCount_ = 0;
    int64_t unknownRowCount_ = 0;
};

/// Returns a duration, or a number of steps for a model without times.
std::string formatSettlingTime(const OperatingRules& rules);

}  // namespace mscred
