#include "core/detector/training/calibration.h"

#include <algorithm>
#include <format>

#include "core/detector/signature/score_filters.h"
#include "core/detector/signature/window_error_aggregator.h"
#include "core/detector/statistics.h"
#include "core/detector/training/error_standardisation_fit.h"

namespace mscred {
namespace {

/// Returns [windows, scales], without Model::scaleFactors.
std::vector<float> computeWindowErrors(Scorer& scorer, const TrainingData& data,
                                       std::span<const int32_t> windowEnds, const JobControl& job) {
    const int scaleCount = data.model.config.shape.signature.scaleCount;
    std::vector<float> errors(windowEnds.size() * scaleCount);
    WindowErrorAggregator aggregator(data.model, data.series);
    size_t scoredCount = 0;
    scorer.scoreWindows(windowEnds, [&](std::span<const ScoredWindow> windows, int) {
        for (const auto& [index, sensorErrors] : windows) {
            aggregator.aggregateErrors(BufferIndex(windowEnds[index]), sensorErrors,
                                       std::span(errors).subspan(index * scaleCount, scaleCount));
        }
        scoredCount += windows.size();
        job.reportProgress("Calibrating", 1.0 * scoredCount / windowEnds.size());
    });
    return errors;
}

std::vector<float> computeScaleFactors(std::span<const float> errors,
                                       const DetectorConfig& config) {
    const int scaleCount = config.shape.signature.scaleCount;
    const bool equalisesMaxima =
        config.scoring.scaleNormalisation == ScoringConfig::ScaleNormalisation::EqualMaxima;
    std::vector<float> factors(scaleCount);
    float shortestScaleMaximum = 1;
    for (int scale = 0; scale < scaleCount; ++scale) {
        double sum = 0;
        double count = 0;
        float maximum = 1;
        for (size_t i = scale; i < errors.size(); i += scaleCount) {
            if (std::isnan(errors[i])) continue;
            sum += errors[i];
            count += 1;
            maximum = std::max(maximum, errors[i]);
        }
        if (scale == 0) shortestScaleMaximum = maximum;
        // Standardised errors have a mean near 1, unless the validation steps are nearly constant.
        const double mean = std::max(sum / std::max(count, 1.0), 0.1);
        factors[scale] = equalisesMaxima ? shortestScaleMaximum / maximum : 1 / mean;
    }
    return factors;
}

/// Returns the scores that are not NaN, in the order of time.
std::vector<float> computeScores(const Model& model, std::span<float> errors,
                                 std::span<const int32_t> windowEnds) {
    const int scaleCount = model.config.shape.signature.scaleCount;
    std::vector<float> scores(windowEnds.size());
    for (size_t first = 0, end = 1; first < windowEnds.size(); first = end++) {
        while (end < windowEnds.size() && windowEnds[end] == windowEnds[end - 1] + 1) ++end;
        scoreConsecutiveSteps(model, errors.subspan(first * scaleCount, (end - first) * scaleCount),
                              std::span(scores).subspan(first, end - first));
    }
    std::erase_if(scores, [](float score) { return std::isnan(score); });
    if (scores.empty()) {
        throw InputError(std::format(
            "Cannot calibrate the threshold: none of the {} validation windows has a score, "
            "because "
            "of missing values. Select normal rows whose last quarter has fewer missing values.",
            windowEnds.size()));
    }
    return scores;
}

/// Returns the 99th percentile of `scores`, but at most 2.5 times its value without the worst two
/// consecutive blocks of 16. One abnormal episode in the validation steps then cannot raise the
/// threshold far, whereas a pattern that recurs does.
float computeRobustPercentile99(const std::vector<float>& scores) {
    constexpr size_t kBlockCount = 16;
    constexpr size_t kOmittedBlockCount = 2;
    constexpr float kMaxEpisodeFactor = 2.5F;
    std::vector<float> remaining = scores;
    float percentile = selectQuantile(remaining, 0.99);
    for (size_t block = 0; block + kOmittedBlockCount <= kBlockCount; ++block) {
        remaining = scores;
        remaining.erase(
            remaining.begin() + block * scores.size() / kBlockCount,
            remaining.begin() + (block + kOmittedBlockCount) * scores.size() / kBlockCount);
        if (remaining.empty()) continue;
        percentile = std::min(percentile, kMaxEpisodeFactor * selectQuantile(remaining, 0.99));
    }
    return percentile;
}

/// Returns max(q99 + (q99 - q50) + 4 * scaleFraction * q99, 1.5), where q are the quantiles of the
/// validation scores. On an exponential tail, one normal step in 5,000 exceeds the first two terms.
/// `scaleFraction` is the longest scale over the validation's length: a short validation set has
/// shown less of the normal variation.
float computeTailMarginThreshold(float median, float percentile99, double scaleFraction) {
    constexpr double kShortValidationMargin = 4;
    const double margin =
        percentile99 - median + kShortValidationMargin * scaleFraction * percentile99;
    return std::max(percentile99 + margin, 1.5);
}

}  // namespace

void calibrateModel(Model& model, Scorer& scorer, const TrainingData& data,
                    std::span<const int32_t> windowEnds, ScoringMode scoringMode,
                    const JobControl& job) {
    const ScoringConfig& scoring = model.config.scoring;
    ErrorStandardisation standardisation = model.errorStandardisation;
    std::ranges::fill(standardisation.residualInverseVariance, 0.0F);
    if (scoring.cellError == ScoringConfig::CellError::Standardised &&
        scoringMode == ScoringMode::WithNetwork) {
        standardisation.residualInverseVariance =
            fitResidualInverseVariances(scorer, data, windowEnds, job);
    }
    scorer.setErrorStandardisation(standardisation);
    std::vector<float> errors = computeWindowErrors(scorer, data, windowEnds, job);
    model.errorStandardisation = std::move(standardisation);
    model.scaleFactors = computeScaleFactors(errors, model.config);

    constexpr size_t kMaxQuantileCount = 2001;
    std::vector<float> scores = computeScores(model, errors, windowEnds);
    const float percentile99 = computeRobustPercentile99(scores);
    std::ranges::sort(scores);
    Calibration& calibration = model.calibration;
    calibration.quantiles = sampleEquidistant(scores, kMaxQuantileCount);
    calibration.quantiles.back() = scores.back();
    const double validationLength = windowEnds.back() - windowEnds.front() + 1;
    const double scaleFraction =
        model.config.shape.signature.getMaxScaleLength() / validationLength;
    calibration.threshold =
        scoring.thresholdMethod == ScoringConfig::ThresholdMethod::TailMargin
            ? computeTailMarginThreshold(calibration.getQuantile(0.5), percentile99, scaleFraction)
            : computeThreshold({calibration.quantiles}, {ThresholdRule::Kind::Paper});
}

}  // namespace mscred
