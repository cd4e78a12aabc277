#include "core/detector/signature/score_filters.h"

#include <algorithm>

namespace mscred {
namespace {

// Both filters work on the sequence x[i] = values[i * stride].

/// x[i] = min(x[i], ..., x[i + length - 1]), in constant time for each element (van Herk).
void applyForwardSlidingMinimum(std::span<float> values, size_t stride, int64_t length) {
    const auto count = static_cast<int64_t>(ceilDiv(values.size(), stride));
    const auto getValue = [&](int64_t i) { return i < count ? values[i * stride] : INFINITY; };
    std::vector<float> nextBlockPrefixMinima(length);
    for (int64_t first = 0; first < count; first += length) {
        float minimum = INFINITY;
        for (int64_t i = 0; i < length; ++i) {
            nextBlockPrefixMinima[i] = minimum;
            minimum = std::min(minimum, getValue(first + length + i));
        }
        minimum = INFINITY;
        for (int64_t i = std::min(length, count - first) - 1; i >= 0; --i) {
            float& value = values[(first + i) * stride];
            minimum = std::min(minimum, value);
            if (!std::isnan(value)) value = std::min(minimum, nextBlockPrefixMinima[i]);
        }
    }
}

/// x[i] = mean(x[i - radius], ..., x[i + radius]).
void applyCentredMovingAverage(std::span<float> values, size_t stride, int64_t radius) {
    const auto count = static_cast<int64_t>(ceilDiv(values.size(), stride));
    std::vector<float> inputs(count);
    for (int64_t i = 0; i < count; ++i) inputs[i] = values[i * stride];
    for (int64_t i = 0; i < count; ++i) {
        if (std::isnan(inputs[i])) continue;
        float sum = 0;
        float termCount = 0;
        for (int64_t j = std::max<int64_t>(i - radius, 0); j < std::min(i + radius + 1, count);
             ++j) {
            if (std::isnan(inputs[j])) continue;
            sum += inputs[j];
            termCount += 1;
        }
        values[i * stride] = sum / termCount;
    }
}

}  // namespace

void scoreConsecutiveSteps(const Model& model, std::span<float> scaleErrors,
                           std::span<float> scores) {
    const SignatureSpec& signature = model.config.shape.signature;
    const ScoringConfig& scoring = model.config.scoring;
    const int scaleCount = signature.scaleCount;
    for (int scale = 0; scale < scaleCount; ++scale) {
        const std::span<float> errors = scaleErrors.subspan(scale);
        if (scoring.usesSlidingMinimum)
            applyForwardSlidingMinimum(errors, scaleCount, signature.scaleLengths[scale]);
        if (scoring.smoothingRadius > 0)
            applyCentredMovingAverage(errors, scaleCount, scoring.smoothingRadius);
    }
    const bool takesShortest =
        scoring.scaleAggregation == ScoringConfig::ScaleAggregation::Shortest;
    for (size_t step = 0; step < scores.size(); ++step) {
        const std::span<float> errors = scaleErrors.subspan(step * scaleCount, scaleCount);
        for (int scale = 0; scale < scaleCount; ++scale) errors[scale] *= model.scaleFactors[scale];
        scores[step] = takesShortest ? errors[0] : std::ranges::max(errors);
    }
}

}  // namespace mscred
