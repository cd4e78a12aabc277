#include "core/report/score_plot_data.h"

#include <algorithm>

#include "core/detector/signature/signature_frame.h"
#include "core/report/pyramid.h"

namespace mscred {
namespace {

void accumulateMaxima(std::span<float> maxima, const float* entries, int64_t first, int64_t end) {
    for (int64_t entry = first; entry < end; ++entry) {
        const float* values = entries + entry * maxima.size();
        for (size_t sensor = 0; sensor < maxima.size(); ++sensor)
            maxima[sensor] = std::max(maxima[sensor], values[sensor]);
    }
}

/// A sensor's value on a row is the larger of its signature contribution and its deviation score.
void accumulateRowMaxima(std::span<float> maxima, const Detection& detection, int64_t first,
                         int64_t end) {
    accumulateMaxima(maxima, detection.contributions.data(), first, end);
    if (!detection.hasDeviations()) return;
    for (int64_t row = first; row < end; ++row)
        for (int sensor = 0; sensor < std::ssize(maxima); ++sensor)
            maxima[sensor] = std::max(maxima[sensor], detection.getDeviationScore(row, sensor));
}

std::vector<float> buildFirstLevel(const Detection& detection) {
    const int64_t entryCount = detection.getRowCount() / kPyramidFanOut;
    const int sensorCount = detection.getSensorCount();
    std::vector<float> level(entryCount * sensorCount);
    for (int64_t entry = 0; entry < entryCount; ++entry) {
        accumulateRowMaxima(std::span(level).subspan(entry * sensorCount, sensorCount), detection,
                            entry * kPyramidFanOut, (entry + 1) * kPyramidFanOut);
    }
    return level;
}

std::vector<float> buildParentLevel(std::span<const float> childLevel, size_t sensorCount) {
    const int64_t entryCount = childLevel.size() / sensorCount / kPyramidFanOut;
    std::vector<float> parentLevel(entryCount * sensorCount);
    for (int64_t entry = 0; entry < entryCount; ++entry) {
        accumulateMaxima(std::span(parentLevel).subspan(entry * sensorCount, sensorCount),
                         childLevel.data(), entry * kPyramidFanOut, (entry + 1) * kPyramidFanOut);
    }
    return parentLevel;
}

}  // namespace

ScorePlotData::ScorePlotData(const Detection& detection)
    : detection_(&detection), scoreCurve_(detection.scores, 0, 1) {
    std::vector<uint8_t> unscoredMask(detection.getRowCount());
    std::vector<float> positiveScores;
    for (int64_t row = 0; row < detection.getRowCount(); ++row) {
        unscoredMask[row] = detection.isScored(row) ? 0 : 1;
        if (detection.scores[row] > 0) positiveScores.push_back(detection.scores[row]);
    }
    unscoredRanges_ = findMaskedRanges(unscoredMask);
    if (!positiveScores.empty()) {
        const auto low = positiveScores.begin() + std::ssize(positiveScores) / 200;  // 0.5%
        std::ranges::nth_element(positiveScores, low);
        lowScoreQuantile_ = *low;
    }

    auto& levels = contributionPyramid_;
    levels.push_back(buildFirstLevel(detection));
    while (!levels.back().empty())
        levels.push_back(buildParentLevel(levels.back(), detection.getSensorCount()));
}

AxisInterval ScorePlotData::computeAxisRange(double threshold, bool isLogarithmic) const {
    const double maxScore = std::max(scoreCurve_.computeExtent().high, threshold);
    const double high = maxScore > 0 ? maxScore : 1.0;
    if (!isLogarithmic) return {0, high * 1.08};
    const double low = lowScoreQuantile_ > 0 ? lowScoreQuantile_ : high / 100;
    return {(threshold > 0 ? std::min(low, threshold) : low) / 1.5, high * 1.5};
}

Raster ScorePlotData::computeContributionMap(const Timeline& timeline, AxisInterval visibleInterval,
                                             int columnCount,
                                             std::span<const int> sensorIndices) const {
    // The scale saturates where one sensor's contribution alone reaches the calibrated threshold.
    const ColourScale colourScale{ColourMap::Sequential, 0,
                                  detection_->model->calibration.threshold};
    Raster heatMap{columnCount, static_cast<int>(sensorIndices.size()), colourScale};
    heatMap.paletteIndices.resize(sensorIndices.size() * columnCount, kGradientColourCount);
    const std::vector<int64_t> edges = computeColumnEdges(timeline, visibleInterval, columnCount);
    std::vector<float> maxima(detection_->getSensorCount());
    for (int column = 0; column < columnCount; ++column) {
        int64_t first = edges[column];
        int64_t end = edges[column + 1];
        if (first == end) {
            const double axisPosition =
                visibleInterval.from + visibleInterval.getLength() * (column + 0.5) / columnCount;
            first = timeline.findNearestRow(axisPosition);
            if (std::abs(timeline.getAxisPosition(first) - axisPosition) <=
                timeline.getRowSpacing())
                end = first + 1;
        }
        if (scoreCurve_.computeExtent(first, end).isEmpty()) continue;
        std::ranges::fill(maxima, 0.0F);
        visitPyramidEntries(first, end, [&](int level, int64_t firstEntry, int64_t endEntry) {
            if (level == 0) return accumulateRowMaxima(maxima, *detection_, firstEntry, endEntry);
            accumulateMaxima(maxima, contributionPyramid_[level - 1].data(), firstEntry, endEntry);
        });
        for (size_t lineIndex = 0; lineIndex < sensorIndices.size(); ++lineIndex)
            heatMap.paletteIndices[lineIndex * columnCount + column] =
                colourScale.getPaletteIndex(maxima[sensorIndices[lineIndex]]);
    }
    return heatMap;
}

ColourScale getSignatureColourScale(SignatureKind kind) {
    const auto [low, high] = getSignatureRange(kind);
    return low < 0 ? ColourScale::makeDivergingScale(std::max(-low, high))
                   : ColourScale{ColourMap::Sequential, low, high};
}

ColourScale getResidualColourScale(SignatureKind kind) {
    const ColourScale signatureScale = getSignatureColourScale(kind);
    return ColourScale::makeDivergingScale((signatureScale.high - signatureScale.low) / 2);
}

}  // namespace mscred
