#pragma once

#include <algorithm>

#include "core/compute/host_device.h"

namespace mscred::cpu {

/// The half-open interval [first, end).
struct IndexRange {
    int64_t first = 0;
    int64_t end = 0;

    int64_t size() const { return end - first; }
    /// Returns partition `index` of `partitionCount` partitions whose sizes differ by at most 1.
    IndexRange getPartition(int64_t index, int64_t partitionCount) const {
        return {first + size() * index / partitionCount,
                first + size() * (index + 1) / partitionCount};
    }
    /// Returns segment `index` of consecutive segments of `segmentLength`. The last one may be
    /// shorter.
    IndexRange getSegment(int64_t index, int64_t segmentLength) const {
        return {first + index * segmentLength, std::min(first + (index + 1) * segmentLength, end)};
    }
};

inline constexpr int kMaxTileSize = 5;

/// Returns the side length of a tile in the Winograd domain. Tile size 1 is used for 1 x 1 feature
/// maps, where every tap except the first reads only padding, so it needs a single point.
constexpr int getTransformedTileSize(int tileSize) {
    return tileSize == 1 ? 1 : tileSize + 1;
}

/// Divides feature maps into square tiles of tileSize x tileSize pixels. Tile rows are indexed
/// consecutively across images, so consecutive tile rows cover consecutive pixels.
struct Tiling {
    int height = 0;
    int width = 0;
    int tileSize = 1;

    int getPointCount() const {
        return getTransformedTileSize(tileSize) * getTransformedTileSize(tileSize);
    }
    int getTilesPerRow() const { return ceilDiv(width, tileSize); }
    int getTileRowsPerImage() const { return ceilDiv(height, tileSize); }
    int getTilesPerImage() const { return getTileRowsPerImage() * getTilesPerRow(); }

    IndexRange getTileRows(IndexRange images) const {
        return {images.first * getTileRowsPerImage(), images.end * getTileRowsPerImage()};
    }
    int64_t getTileCount(IndexRange tileRows) const { return tileRows.size() * getTilesPerRow(); }
    IndexRange getPixelRange(IndexRange tileRows) const {
        return {getFirstPixel(tileRows.first), getFirstPixel(tileRows.end)};
    }

private:
    int64_t getFirstPixel(int64_t tileRow) const {
        return (tileRow / getTileRowsPerImage() * height +
                tileRow % getTileRowsPerImage() * tileSize) *
               width;
    }
};

}  // namespace mscred::cpu
