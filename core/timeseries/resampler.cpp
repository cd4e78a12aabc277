#include "core/timeseries/resampler.h"

#include <algorithm>

#include "core/base/host_memory.h"
#include "core/timeseries/limits.h"
#include "core/timeseries/sampling_interval.h"

namespace mscred {
namespace {

/// Marks a step whose sensor was undersampled, until forward filling replaces it with NaN. No value
/// of a series is infinite.
constexpr double kUndersampledValue = INFINITY;

/// Rows without times are placed as if they were this far apart.
constexpr Duration kRowTick{1};

Duration resolveSamplingInterval(const ResamplingConfig& config, const SeriesView& leadingRows) {
    if (config.samplingInterval > Duration() || !leadingRows.hasTimes())
        return config.samplingInterval;
    const int64_t rowCount = std::min(leadingRows.rowCount, Resampler::kMaxLeadingRowCount);
    return std::max(estimateMedianSamplingInterval(leadingRows.sliceRows(0, rowCount)), kRowTick);
}

/// Rows are expected as often as the most frequently logged sensor.
Duration getExpectedRowInterval(const ResamplingConfig& config, Duration samplingInterval) {
    if (config.expectedIntervals.empty()) return samplingInterval;
    return std::max(samplingInterval, std::ranges::min(config.expectedIntervals));
}

std::vector<uint8_t> flagRowsWithValues(const SeriesView& rows) {
    std::vector<uint8_t> hasValue(rows.rowCount);
    int64_t remainingRowCount = rows.rowCount;
    for (const SensorView& sensor : rows.sensors) {
        for (size_t row = 0; row < sensor.values.size() && remainingRowCount > 0; ++row) {
            if (hasValue[row] != 0 || std::isnan(sensor.values[row])) continue;
            hasValue[row] = 1;
            --remainingRowCount;
        }
    }
    return hasValue;
}

}  // namespace

bool ResamplingCounts::hasUndersampledValues() const {
    return undersampledRowCount > 0 ||
           std::ranges::any_of(sensors, &SensorCounts::undersampledValueCount);
}

Resampler::Resampler(const ResamplingConfig& config, const SeriesView& leadingRows,
                     std::span<const UnitConversion> conversions)
    : modelHasTimes_(config.samplingInterval > Duration()),
      dataHasTimes_(leadingRows.hasTimes()),
      samplingInterval_(resolveSamplingInterval(config, leadingRows)),
      fillLimit_(config.fillLimit),
      placer_(dataHasTimes_ ? samplingInterval_ : kRowTick,
              dataHasTimes_ ? getExpectedRowInterval(config, samplingInterval_) : Duration(),
              fillLimit_),
      sensors_(leadingRows.sensors.size()) {
    for (size_t sensor = 0; sensor < sensors_.size(); ++sensor) {
        counts_.sensors.push_back({std::string(leadingRows.sensors[sensor].name)});
        SensorState& state = sensors_[sensor];
        state.holdLimit = config.holdLimits.empty() ? fillLimit_ : config.holdLimits[sensor];
        if (!conversions.empty()) state.conversion = conversions[sensor];
        if (!config.valueFormats.empty()) state.format = config.valueFormats[sensor];
        state.rounding = RoundingMonitor(state.format.roundingStep / state.conversion.factor,
                                         state.format.maxRoundingStep / state.conversion.factor);
        if (!config.expectedIntervals.empty())
            state.undersampling = UndersamplingMonitor(config.expectedIntervals[sensor]);
    }
}

StepBatch Resampler::push(const SeriesView& rows, ThreadPool& pool, const JobControl& job,
                          std::span<const OperatingMode> modes) {
    return resampleRows(rows, modes, false, pool, job);
}

StepBatch Resampler::finish(const SeriesView& rows, ThreadPool& pool, const JobControl& job,
                            std::span<const OperatingMode> modes) {
    return resampleRows(rows, modes, true, pool, job);
}

StepBatch Resampler::resampleRows(const SeriesView& rows, std::span<const OperatingMode> modes,
                                  bool isLast, ThreadPool& pool, const JobControl& job) {
    StepBatch batch{.steps = {StepIndex(counts_.stepCount)}, .rowCount = rows.rowCount};
    placeRows(rows, modes, batch);
    const bool isLastStepWithheld =
        isLast ? placer_.isLastStepIncomplete() : placer_.isLastStepOpen();
    batch.steps.end = placer_.getEndStep() - (isLastStepWithheld ? 1 : 0);
    counts_.stepCount = batch.steps.end.getValue();
    assignSegments(batch);

    checkTableSize(batch.steps.getLength(), sensors_.size());
    batch.columns.resize(sensors_.size());
    batch.storage.resize(sensors_.size());
    batch.fillFlags.resize(sensors_.size());
    batch.roundingSteps.resize(sensors_.size());
    for (const SensorState& state : sensors_) batch.periods.push_back(state.format.period);
    std::vector<uint8_t> isBorrowed(sensors_.size());
    pool.runTasks(std::ssize(sensors_), [&](int64_t sensor, int) {
        isBorrowed[sensor] = tryBorrowColumn(rows, sensor, batch) ? 1 : 0;
    });
    checkFreeMemory(batch.steps.getLength(), std::ranges::count(isBorrowed, 0));
    pool.runTasks(std::ssize(sensors_), [&](int64_t sensor, int) {
        job.throwIfCancelled();
        if (isBorrowed[sensor] == 0) {
            sampleColumn(rows, sensor, batch);
            fillColumn(sensor, batch);
        }
        monitorRounding(sensor, batch);
    });
    return batch;
}

void Resampler::placeRows(const SeriesView& rows, std::span<const OperatingMode> modes,
                          StepBatch& batch) {
    const std::vector<uint8_t> hasValue = flagRowsWithValues(rows);
    bool isIdentity = placer_.getEndStep() == batch.steps.first;
    resizeWithHugePages(batch.rowSteps, rows.rowCount, kNoStep);
    for (int64_t row = 0; row < rows.rowCount; ++row) {
        StepIndex& step = batch.rowSteps[row];
        if (!modes.empty() && modes[row] != OperatingMode::Running) {
            if (modes[row] != OperatingMode::Unknown) placer_.suspendSegment();
        } else if (hasValue[row] == 0) {
            ++counts_.emptyRowCount;
        } else {
            const Time time = dataHasTimes_ ? rows.times[row] : Time((rowCount_ + row) * kRowTick);
            step = placer_.placeRow(time, pendingSegmentStarts_);
            counts_.undersampledRowCount += step == kNoStep ? 1 : 0;
            if (step != kNoStep && placer_.followsSkippedSample())
                batch.stepsAfterSkips.push_back(step);
        }
        isIdentity &= step == batch.steps.first + row;
    }
    if (isIdentity) batch.rowSteps = std::vector<StepIndex>();
    rowCount_ += rows.rowCount;
    counts_.oversampledRowCount = placer_.getOversampledRowCount();
}

void Resampler::assignSegments(StepBatch& batch) {
    batch.segmentStarts = std::exchange(pendingSegmentStarts_, {});
    if (!batch.segmentStarts.empty() && batch.segmentStarts.back().step == batch.steps.end) {
        pendingSegmentStarts_ = {batch.segmentStarts.back()};
        batch.segmentStarts.pop_back();
    }
    counts_.segmentCount += std::ssize(batch.segmentStarts);
    const auto endSegment = [&](StepIndex endStep) {
        if (endStep > batch.steps.first) batch.segments.push_back({segmentFirstStep_, endStep});
    };
    for (const SegmentStart& start : batch.segmentStarts) {
        endSegment(start.step);
        segmentFirstStep_ = start.step;
    }
    endSegment(batch.steps.end);
}

bool Resampler::tryBorrowColumn(const SeriesView& rows, int sensor, StepBatch& batch) {
    const int64_t stepCount = batch.steps.getLength();
    SensorState state = sensors_[sensor];
    if (!batch.rowSteps.empty() || rows.rowCount == 0 || stepCount == 0 ||
        !state.conversion.isIdentity() || state.format.period > 0)
        return false;
    const std::span<const double> values = rows.sensors[sensor].values;
    if (values.empty() || std::ranges::any_of(values, [](double x) { return std::isnan(x); }))
        return false;
    for (const Time time : rows.times)
        if (state.undersampling.observeSample(time)) return false;

    batch.columns[sensor] = values.first(stepCount);
    state.openValue = stepCount < rows.rowCount ? values.back() : NAN;
    state.heldValue = values[stepCount - 1];
    state.heldStep = batch.steps.end - 1;
    sensors_[sensor] = state;
    return true;
}

/// Gives each step the last value that was observed within it.
void Resampler::sampleColumn(const SeriesView& rows, int sensor, StepBatch& batch) {
    const int64_t stepCount = batch.steps.getLength();
    SensorState state = sensors_[sensor];
    batch.storage[sensor] = std::make_unique_for_overwrite<double[]>(stepCount + 1);
    const std::span<double> sampled(batch.storage[sensor].get(), stepCount + 1);
    std::ranges::fill(sampled, NAN);
    sampled.front() = state.openValue;

    const auto values = rows.rowCount > 0 ? rows.sensors[sensor].values : std::span<const double>();
    int64_t undersampledValueCount = 0;
    for (int64_t row = 0; row < std::ssize(values); ++row) {
        const StepIndex step = batch.getStep(row);
        if (step == kNoStep || std::isnan(values[row])) continue;
        const bool isUndersampled =
            dataHasTimes_ && state.undersampling.observeSample(rows.times[row]);
        undersampledValueCount += isUndersampled ? 1 : 0;
        double value = state.conversion.convertValue(values[row]);
        // A value beyond two periods is an error code, and must remain an outlier.
        if (std::abs(value) < 2 * state.format.period)
            value = unwrapAngle(value, state.format.centre, state.format.period);
        sampled[step - batch.steps.first] = isUndersampled ? kUndersampledValue : value;
    }
    state.openValue = sampled.back();
    sensors_[sensor] = state;
    counts_.sensors[sensor].undersampledValueCount += undersampledValueCount;
    batch.columns[sensor] = sampled.first(stepCount);
}

/// Forward-fills steps without a value, up to the hold limit and never across a gap.
void Resampler::fillColumn(int sensor, StepBatch& batch) {
    SensorState state = sensors_[sensor];
    int64_t missingStepCount = 0;
    int64_t filledStepCount = 0;
    for (const auto [firstStep, endStep] : batch.segments) {
        if (firstStep >= batch.steps.first) state.heldValue = NAN;
        for (StepIndex step = std::max(firstStep, batch.steps.first); step < endStep; ++step) {
            double& value = batch.storage[sensor][step - batch.steps.first];
            const bool isObserved = !std::isnan(value);
            if (isObserved) {
                state.heldValue = std::isfinite(value) ? value : NAN;
                state.heldStep = step;
            }
            value = step - state.heldStep <= state.holdLimit ? state.heldValue : NAN;
            if (std::isnan(value)) {
                ++missingStepCount;
            } else if (!isObserved) {
                ++filledStepCount;
                batch.fillFlags[sensor].resize(batch.steps.getLength());
                batch.fillFlags[sensor][step - batch.steps.first] = 1;
            }
        }
    }
    sensors_[sensor] = state;
    counts_.sensors[sensor].missingStepCount += missingStepCount;
    counts_.sensors[sensor].filledStepCount += filledStepCount;
}

void Resampler::monitorRounding(int sensor, StepBatch& batch) {
    RoundingMonitor monitor = sensors_[sensor].rounding;
    if (!monitor.isActive()) return;
    const UnitConversion toModelUnit = sensors_[sensor].conversion;
    const UnitConversion toDataUnit = toModelUnit.getInverse();
    const std::span<const double> values = batch.columns[sensor];
    for (size_t i = 0; i < values.size(); ++i) {
        const double step = monitor.observeValue(toDataUnit.convertValue(values[i]));
        if (step == 0) continue;
        batch.roundingSteps[sensor].resize(values.size());
        batch.roundingSteps[sensor][i] = step * toModelUnit.factor;
    }
    sensors_[sensor].rounding = monitor;
}

}  // namespace mscred
