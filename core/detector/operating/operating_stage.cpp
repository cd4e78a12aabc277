#include "core/detector/operating/operating_stage.h"

#include "core/base/strings.h"

namespace mscred {

SeriesView OperatingBatch::extendRows(SeriesView rows, const OperatingRules& rules) const {
    for (size_t i = 0; i < calculatedColumns.size(); ++i)
        rows.sensors.push_back({rules.definitions[i].name, {}, calculatedColumns[i]});
    return rows;
}

void OperatingBatch::appendBatch(const OperatingBatch& batch) {
    modes.append_range(batch.modes);
    calculatedColumns.resize(batch.calculatedColumns.size());
    for (size_t i = 0; i < calculatedColumns.size(); ++i)
        calculatedColumns[i].append_range(batch.calculatedColumns[i]);
}

OperatingStage::OperatingStage(const OperatingRules& rules, InputBinding binding)
    : rules_(rules),
      binding_(std::move(binding)),
      expressions_(bindExpressions(rules)),
      sources_(rules.inputs.size() + rules.definitions.size()),
      timeStep_(std::max(rules.timeStep, Duration(1))) {
    binding_.unitConversions.resize(rules.inputs.size());
}

OperatingBatch OperatingStage::push(const SeriesView& rows) {
    OperatingBatch batch;
    if (rules_.isEmpty()) return batch;
    const size_t definitionCount = rules_.definitions.size();
    const std::span<SourceState> definitions = std::span(sources_).last(definitionCount);
    batch.calculatedColumns.assign(definitionCount, std::vector<double>(rows.rowCount, NAN));
    const bool usesTimes = rows.hasTimes() && rules_.timeStep > Duration();
    for (int64_t batchRow = 0; batchRow < rows.rowCount; ++batchRow, ++row_) {
        const Time time = usesTimes ? rows.times[batchRow] : Time(row_ * timeStep_);
        updateInputs(rows, batchRow, time);
        for (size_t i = 0; i < definitionCount; ++i)
            definitions[i] = evaluateExpression(expressions_[i]);
        if (rules_.hasRunningCondition())
            batch.modes.push_back(classifyRow(evaluateExpression(expressions_.back()).value, time));
        for (size_t i = 0; i < definitionCount; ++i) {
            const SourceState& state = definitions[i];
            const bool crossesStop = lastOffRow_ < row_ && state.oldestRow <= lastOffRow_;
            if (state.newestRow == row_ && !crossesStop)
                batch.calculatedColumns[i][batchRow] = state.value;
        }
    }
    return batch;
}

void OperatingStage::updateInputs(const SeriesView& rows, int64_t batchRow, Time time) {
    for (size_t input = 0; input < rules_.inputs.size(); ++input) {
        const int sensor = binding_.sensorIndices[input];
        const double value = sensor < 0 ? NAN : rows.sensors[sensor].values[batchRow];
        SourceState& state = sources_[input];
        if (!std::isnan(value))
            state = {binding_.unitConversions[input].convertValue(value), row_, row_, time};
        else if (countElapsedSteps(state.observedTime, time) > rules_.inputs[input].holdLimit)
            state.value = NAN;
    }
}

OperatingStage::SourceState OperatingStage::evaluateExpression(BoundExpression& bound) {
    SourceState result{.oldestRow = row_};
    operandValues_.clear();
    for (const int source : bound.sources) {
        operandValues_.push_back(sources_[source].value);
        result.oldestRow = std::min(result.oldestRow, sources_[source].oldestRow);
        result.newestRow = std::max(result.newestRow, sources_[source].newestRow);
    }
    result.value = bound.expression.evaluate(operandValues_);
    return result;
}

OperatingMode OperatingStage::classifyRow(double conditionValue, Time time) {
    if (std::isnan(conditionValue)) {
        ++unknownRowCount_;
        return OperatingMode::Unknown;
    }
    if (conditionValue == 0) {
        isStopped_ = true;
        lastOffRow_ = row_;
        ++offRowCount_;
        return OperatingMode::Off;
    }
    if (std::exchange(isStopped_, false)) startTime_ = time;
    if (!startTime_ || countElapsedSteps(*startTime_, time) >= rules_.settlingStepCount)
        return OperatingMode::Running;
    ++settlingRowCount_;
    return OperatingMode::Settling;
}

/// Rounds to whole steps, so that jitter does not move a limit by a row.
double OperatingStage::countElapsedSteps(Time since, Time time) const {
    return std::round(1.0 * (time - since) / timeStep_);
}

std::vector<Diagnostic> OperatingStage::listNotices() const {
    const DiagnosticField condition{"condition", quoteText(rules_.runningCondition)};
    std::vector<Diagnostic> notices;
    if (offRowCount_ > 0) {
        notices.push_back(makeDiagnostic(
            "rows-off",
            "Excluded {rows} on which {condition} is false, and {settling_rows} within the "
            "settling time of {settling_time} after a start.",
            {{"rows", formatCount(offRowCount_, "row")},
             condition,
             {"settling_rows", formatCount(settlingRowCount_, "row")},
             {"settling_time", formatSettlingTime(rules_)}}));
    }
    if (unknownRowCount_ > 0) {
        notices.push_back(
            makeDiagnostic("running-condition-unknown",
                           "Excluded {rows} on which an input of {condition} has no value.",
                           {{"rows", formatCount(unknownRowCount_, "row")}, condition}));
    }
    return notices;
}

std::string formatSettlingTime(const OperatingRules& rules) {
    return rules.timeStep > Duration() && rules.settlingStepCount > 0
               ? formatDuration(rules.settlingStepCount * rules.timeStep)
               : formatCount(rules.settlingStepCount, "step");
}

}  // namespace mscred
