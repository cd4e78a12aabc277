#include "core/detector/events/signature_attribution.h"

#include <utility>

#include "core/detector/statistics.h"

namespace mscred {
namespace {

/// Returns each sensor's median contribution over those of 15 steps before `firstRow` that are not
/// in alarm. The steps lie one longest scale apart, so that they are nearly independent.
std::vector<float> computeBaselineContributions(const Detection& detection, int64_t firstRow,
                                                float threshold) {
    constexpr int64_t kSampleCount = 15;
    const StepAxis& axis = detection.getStepAxis();
    const int64_t spacing = detection.model->config.shape.signature.getMaxScaleLength();
    std::vector<int64_t> inControlRows;
    for (int64_t sample = 1; sample <= kSampleCount; ++sample) {
        const StepIndex step = axis.getStep(firstRow) - sample * spacing;
        if (step < StepIndex()) break;
        const int64_t row = axis.findFirstRow(step);
        if (detection.getSignatureScores()[row] <= threshold) inControlRows.push_back(row);
    }
    std::vector<float> baseline(detection.getSensorCount());
    std::vector<float> contributions(inControlRows.size());
    for (size_t sensor = 0; sensor < baseline.size() && !inControlRows.empty(); ++sensor) {
        std::ranges::transform(inControlRows, contributions.begin(), [&](int64_t row) {
            return detection.getContributions(row)[sensor];
        });
        baseline[sensor] = selectQuantile(contributions, 0.5);
    }
    return baseline;
}

}  // namespace

std::vector<double> computeContributionIncreases(const Detection& detection, const RowRange& rows,
                                                 float threshold) {
    const std::vector<float> baseline =
        computeBaselineContributions(detection, rows.first, threshold);
    std::vector<double> increases(detection.getSensorCount());
    StepIndex previousStep = kNoStep;
    for (int64_t row = rows.first; row <= rows.last; ++row) {
        const StepIndex step = detection.getStepAxis().getStep(row);
        if (std::isnan(detection.getSignatureScores()[row]) ||
            std::exchange(previousStep, step) == step)
            continue;
        const std::span<const float> contributions = detection.getContributions(row);
        for (size_t sensor = 0; sensor < increases.size(); ++sensor)
            increases[sensor] += contributions[sensor] - baseline[sensor];
    }
    return increases;
}

}  // namespace mscred
