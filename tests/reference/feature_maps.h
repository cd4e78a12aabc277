#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/compute/conv_geometry.h"

/// A direct, unoptimised float64 implementation of the network, against which the backends are
/// tested. It shares no arithmetic code with them.
namespace mscred::reference {

using Values = std::vector<double>;
using ValueSpan = std::span<const double>;

/// Returns hash-based uniform noise in [-amplitude, amplitude) that is exactly representable in
/// float32. make_fixtures.py generates the same values, so fixtures need not store their inputs.
inline Values generateNoise(size_t elementCount, uint32_t seed, float amplitude = 1.0F) {
    Values values(elementCount);
    for (uint32_t i = 0; i < elementCount; ++i) {
        uint32_t bits = i + seed * 0x9E3779B9U;
        bits = (bits ^ (bits >> 16)) * 0x7FEB352DU;
        bits = (bits ^ (bits >> 15)) * 0x846CA68BU;
        values[i] = (static_cast<float>(bits >> 8) / 8388608.0F - 1.0F) * amplitude;
    }
    return values;
}

/// A dense array [images, height, width, channels].
struct FeatureMaps {
    int imageCount = 0;
    FeatureMapShape shape;
    Values values = Values(imageCount * getElementsPerImage());

    size_t getElementsPerImage() const {
        return size_t{1} * shape.getPixelCount() * shape.channelCount;
    }
    size_t getPixelCount() const { return size_t{1} * imageCount * shape.getPixelCount(); }
    size_t getPixelOffset(int image, int y, int x) const {
        return image * getElementsPerImage() +
               (size_t{1} * y * shape.width + x) * shape.channelCount;
    }

    FeatureMaps sliceImages(int firstIndex, int sliceLength) const {
        FeatureMaps slice{sliceLength, shape};
        std::copy_n(&values[getPixelOffset(firstIndex, 0, 0)], slice.values.size(),
                    slice.values.begin());
        return slice;
    }

    FeatureMaps sliceChannels(int firstIndex, int sliceLength) const {
        FeatureMaps slice{imageCount, {shape.height, shape.width, sliceLength}};
        for (size_t p = 0; p < getPixelCount(); ++p)
            std::copy_n(&values[p * shape.channelCount + firstIndex], sliceLength,
                        &slice.values[p * sliceLength]);
        return slice;
    }
};

inline void addElementwise(std::span<double> sum, ValueSpan term) {
    for (size_t i = 0; i < term.size(); ++i) sum[i] += term[i];
}

inline double computeDotProduct(ValueSpan a, ValueSpan b) {
    double sum = 0;
    for (size_t i = 0; i < a.size(); ++i) sum += a[i] * b[i];
    return sum;
}

}  // namespace mscred::reference
