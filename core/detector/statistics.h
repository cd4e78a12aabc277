#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace mscred {

/// Returns the nearest-rank quantile of `values`, which it reorders. Requires one or more.
template <typename T>
T selectQuantile(std::vector<T>& values, double probability) {
    const auto quantile = values.begin() + std::lround(probability * (values.size() - 1));
    std::nth_element(values.begin(), quantile, values.end());
    return *quantile;
}

/// Returns the standard deviation of the means of 8 consecutive blocks of `values` over the total
/// standard deviation: near 0 for stationary values, and near 1 for a trend.
double computeDriftRatio(const auto& values) {
    constexpr int64_t kBlockCount = 8;
    const int64_t blockLength = std::ssize(values) / kBlockCount;
    double mean = 0;
    for (const double value : values) mean += value / std::ssize(values);
    double variance = 0;
    for (const double value : values)
        variance += (value - mean) * (value - mean) / std::ssize(values);
    double betweenBlockVariance = 0;
    for (int64_t block = 0; block < kBlockCount && blockLength > 0; ++block) {
        double offset = 0;
        for (int64_t i = 0; i < blockLength; ++i)
            offset += (values[block * blockLength + i] - mean) / blockLength;
        betweenBlockVariance += offset * offset / kBlockCount;
    }
    return std::sqrt(betweenBlockVariance / (variance + 1e-12));
}

/// Returns at most `maxCount` of `values`, at evenly spaced indices.
template <typename T>
std::vector<T> sampleEquidistant(const std::vector<T>& values, size_t maxCount) {
    if (values.size() <= maxCount) return values;
    std::vector<T> sample(maxCount);
    for (size_t i = 0; i < maxCount; ++i) sample[i] = values[i * values.size() / maxCount];
    return sample;
}

}  // namespace mscred
