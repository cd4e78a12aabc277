#include "core/detector/preprocess/sensor_block.h"

#include <algorithm>
#include <ranges>

#include "core/timeseries/value_format.h"

namespace mscred {
namespace {

std::span<const StepIndex> selectSteps(std::span<const StepIndex> sortedSteps,
                                       const Interval<StepIndex>& interval) {
    return {std::ranges::lower_bound(sortedSteps, interval.first),
            std::ranges::lower_bound(sortedSteps, interval.end)};
}

/// One sensor's standardised values and innovations at any step of a block's segment, from
/// kSensorHistoryLength steps before the batch on.
class SensorReader {
public:
    SensorReader(const StepBatch& batch, const StepBlock& block, int sensor,
                 const PreprocessingParameters& parameters, OutlierBounds bounds,
                 const SensorHistory* history)
        : values_(batch.columns[sensor]),
          fillFlags_(batch.getFillFlags(sensor)),
          stepsAfterSkips_(selectSteps(
              batch.stepsAfterSkips, {block.steps.first - kSensorHistoryLength, block.steps.end})),
          history_(history),
          batchFirstStep_(batch.steps.first),
          segmentFirstStep_(block.segmentFirstStep),
          bounds_(bounds),
          offset_(parameters.offset[sensor]),
          gain_(1 / parameters.scale[sensor]),
          period_(batch.getPeriod(sensor) * gain_) {
        if (!parameters.hasInnovationFilter()) return;
        std::copy_n(&parameters.filterTaps[sensor * taps_.size()], taps_.size(), taps_.begin());
        limit_ = parameters.innovationLimit[sensor];
    }

    /// Writes the standardised values from `firstStep` on. Steps before the segment repeat its
    /// first value.
    void readValues(StepIndex firstStep, std::span<float> standardised) const {
        const int64_t batchOffset = firstStep - batchFirstStep_;
        const int64_t segmentFirst = std::max<int64_t>(segmentFirstStep_ - firstStep, 0);
        const int64_t end = std::ssize(standardised);
        const int64_t batchFirst = std::clamp(-batchOffset, segmentFirst, end);
        for (int64_t i = segmentFirst; i < batchFirst; ++i)
            standardised[i] = standardiseValue(history_->values.end()[batchOffset + i]);
        for (int64_t i = batchFirst; i < end; ++i)
            standardised[i] = standardiseValue(values_[batchOffset + i]);
        std::fill_n(standardised.begin(), segmentFirst, standardised[segmentFirst]);
    }

    /// Filters `lagged`, whose first kFilterOrder elements precede the first innovation.
    void filterValues(const float* lagged, std::span<float> innovations) const {
        const auto applyFilter = [&, taps = taps_, limit = limit_](const auto& getLaggedValue) {
            for (size_t i = 0; i < innovations.size(); ++i) {
                float sum = 0;
                for (int lag = 0; lag <= kFilterOrder; ++lag)
                    sum += taps[lag] * getLaggedValue(i + kFilterOrder, lag);
                innovations[i] = std::clamp(sum, -limit, limit);
            }
        };
        if (period_ == 0) return applyFilter([&](size_t i, int lag) { return lagged[i - lag]; });
        applyFilter([&](size_t i, int lag) -> float {
            return unwrapAngle(lagged[i - lag], lagged[i], period_);
        });
    }

    bool hasIrregularSteps() const {
        return !fillFlags_.empty() || !stepsAfterSkips_.empty() ||
               (history_ && (std::ranges::contains(history_->fillFlags, 1) ||
                             !history_->stepsAfterSkips.empty()));
    }

    bool isFilled(StepIndex step) const {
        const int64_t index = step - batchFirstStep_;
        if (step < segmentFirstStep_) return false;
        if (index < 0) return history_->fillFlags.end()[index] != 0;
        return !fillFlags_.empty() && fillFlags_[index] != 0;
    }

    /// A forward-filled run gives innovations near zero and then a jump, and a skipped sample a
    /// jump. Where the innovation at `step` reads such a value, returns an earlier one that does
    /// not, and otherwise NaN. A sensor that is filled regularly has none, and keeps its own.
    float findSubstituteInnovation(StepIndex step) const {
        if (!readsIrregularStep(step)) return NAN;
        for (int lag = kSubstitutionStride; lag <= kMaxSubstitutionLag;
             lag += kSubstitutionStride) {
            const StepIndex source = step - lag;
            if (source - kFilterOrder < segmentFirstStep_) break;
            if (readsIrregularStep(source)) continue;
            std::array<float, kFilterOrder + 1> lagged{};
            readValues(source - kFilterOrder, lagged);
            float innovation = 0;
            filterValues(lagged.data(), {&innovation, 1});
            return innovation;
        }
        return NAN;
    }

private:
    float standardiseValue(double value) const {
        constexpr float kMaxStandardisedValue = 1e6F;  // Far above any alarm, and from overflow.
        return std::clamp(static_cast<float>((bounds_.maskOutlier(value) - offset_) * gain_),
                          -kMaxStandardisedValue, kMaxStandardisedValue);
    }

    bool readsIrregularStep(StepIndex step) const {
        for (int lag = 0; lag <= kFilterOrder; ++lag)
            if (isFilled(step - lag)) return true;
        const Interval<StepIndex> spanned{std::max(step - kFilterOrder, segmentFirstStep_) + 1,
                                          step + 1};
        return !selectSteps(stepsAfterSkips_, spanned).empty() ||
               (history_ && !selectSteps(history_->stepsAfterSkips, spanned).empty());
    }

    std::span<const double> values_;
    std::span<const uint8_t> fillFlags_;
    std::span<const StepIndex> stepsAfterSkips_;
    const SensorHistory* history_;
    StepIndex batchFirstStep_;
    StepIndex segmentFirstStep_;
    OutlierBounds bounds_;
    double offset_;
    double gain_;
    double period_;  ///< Standardised.
    std::array<float, kFilterOrder + 1> taps_{};
    float limit_ = 0;
};

void substituteFilledValues(SensorBlock& values, int sensor, const SensorReader& reader,
                            const Interval<StepIndex>& steps) {
    for (int64_t i = 0; i < steps.getLength(); ++i) {
        const float substitute = reader.findSubstituteInnovation(steps.first + i);
        if (std::isnan(substitute) || std::isnan(values.innovations(i, sensor))) continue;
        values.innovations(i, sensor) = substitute;
        if (reader.isFilled(steps.first + i)) values.standardisedValues(i, sensor) = NAN;
    }
}

void setRoundingErrors(SensorBlock& values, int sensor, double scale,
                       std::span<const float> roundingSteps) {
    constexpr double kMaxRoundingError = 1e6;
    for (size_t i = 0; i < roundingSteps.size(); ++i) {
        if (roundingSteps[i] == 0) continue;
        if (values.roundingErrors.size() == 0)
            values.roundingErrors.setZero(kBlockLength, values.innovations.cols());
        values.roundingErrors(i, sensor) =
            std::min(roundingSteps[i] / scale / 2, kMaxRoundingError);
    }
}

}  // namespace

std::vector<StepBlock> splitIntoBlocks(std::span<const Segment> segments, StepIndex firstStep) {
    std::vector<StepBlock> blocks;
    for (const auto [first, end] : segments)
        for (StepIndex step = std::max(first, firstStep); step < end; step += kBlockLength)
            blocks.push_back({{step, std::min(step + kBlockLength, end)}, first});
    return blocks;
}

void SensorHistory::appendBatch(const StepBatch& batch, int sensor) {
    const int64_t newCount = std::min<int64_t>(batch.steps.getLength(), kSensorHistoryLength);
    std::shift_left(values.begin(), values.end(), newCount);
    std::ranges::copy(batch.columns[sensor].last(newCount), values.end() - newCount);
    std::shift_left(fillFlags.begin(), fillFlags.end(), newCount);
    std::fill(fillFlags.end() - newCount, fillFlags.end(), 0);
    if (const std::span<const uint8_t> flags = batch.getFillFlags(sensor); !flags.empty())
        std::ranges::copy(flags.last(newCount), fillFlags.end() - newCount);
    const auto isExpired = [&](StepIndex step) {
        return step < batch.steps.end - kSensorHistoryLength;
    };
    std::erase_if(stepsAfterSkips, isExpired);
    stepsAfterSkips.append_range(batch.stepsAfterSkips | std::views::drop_while(isExpired));
}

void SensorBlock::computeValues(const StepBatch& batch, const StepBlock& block,
                                const PreprocessingParameters& parameters,
                                std::span<const OutlierBounds> outlierBounds,
                                std::span<const SensorHistory> history) {
    standardisedValues.resize(kBlockLength, batch.getSensorCount());
    innovations.resize(kBlockLength, batch.getSensorCount());
    roundingErrors.resize(0, 0);
    const int64_t length = block.steps.getLength();
    std::array<float, kFilterOrder + kBlockLength> lagged{};
    for (int sensor = 0; sensor < batch.getSensorCount(); ++sensor) {
        const SensorReader reader(batch, block, sensor, parameters,
                                  outlierBounds.empty() ? OutlierBounds() : outlierBounds[sensor],
                                  history.empty() ? nullptr : &history[sensor]);
        reader.readValues(block.steps.first - kFilterOrder,
                          std::span(lagged).first(kFilterOrder + length));
        std::copy_n(&lagged[kFilterOrder], kBlockLength, standardisedValues.col(sensor).data());
        if (!parameters.hasInnovationFilter()) continue;

        reader.filterValues(lagged.data(), {innovations.col(sensor).data(), kBlockLength});
        if (parameters.substitutesFilledValues && reader.hasIrregularSteps())
            substituteFilledValues(*this, sensor, reader, block.steps);
        if (const std::span<const float> steps = batch.getRoundingSteps(sensor); !steps.empty()) {
            setRoundingErrors(*this, sensor, parameters.scale[sensor],
                              steps.subspan(block.steps.first - batch.steps.first, length));
        }
    }
}

}  // namespace mscred
