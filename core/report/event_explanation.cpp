#include "core/report/event_explanation.h"

#include <algorithm>

namespace mscred {
namespace {

constexpr size_t kMaxChangedPairCount = 5;
/// The standardised squared error of a deviation by four standard deviations.
constexpr float kMinStandardisedError = 16;
constexpr size_t kMaxMainContributorCount = 3;
constexpr float kMinMainContribution = 0.1F;

}  // namespace

EventExplanation explainEvent(const Event& event, const Detection& detection,
                              WindowInspector& inspector) {
    const std::span<const float> scaleErrors = detection.getScaleErrors(event.peakRow);
    EventExplanation explanation{
        inspector.selectRepresentativeRow(event),
        static_cast<int>(std::ranges::max_element(scaleErrors) - scaleErrors.begin())};
    const std::span<const Contributor> mainContributors = selectMainContributors(event);
    const auto isMainContributor = [&](int sensor) {
        return std::ranges::contains(mainContributors, sensor, &Contributor::sensor);
    };
    // ScoringConfig::CellError::Count has a threshold of its own.
    const float errorThreshold = detection.model->errorStandardisation.terms.countThreshold;
    const float minError = errorThreshold > 0 ? errorThreshold : kMinStandardisedError;
    for (const ChangedPair& pair : inspector.rankChangedPairs(
             event, detection.getSensorCount() * detection.getSensorCount())) {
        if (explanation.changedPairs.size() < kMaxChangedPairCount && pair.error >= minError &&
            (isMainContributor(pair.firstSensor) || isMainContributor(pair.secondSensor)))
            explanation.changedPairs.push_back(pair);
    }
    return explanation;
}

std::span<const Contributor> selectMainContributors(const Event& event) {
    size_t contributorCount = 1;
    while (contributorCount < std::min(kMaxMainContributorCount, event.contributors.size()) &&
           event.contributors[contributorCount].relativeContribution >= kMinMainContribution)
        ++contributorCount;
    return std::span(event.contributors).first(contributorCount);
}

}  // namespace mscred
