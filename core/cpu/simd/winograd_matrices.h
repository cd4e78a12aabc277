#pragma once

#include <array>

#include "core/cpu/tiling.h"

// The matrices of Winograd's minimal filtering algorithm F(m, 2), from the Toom-Cook construction.
// For a filter g and an input d, y = output * ((weights * g) .* (input * d)), where .* is the
// element-wise product. Applied along both axes, it needs (m + 1)^2 multiplications for an m x m
// tile, where a direct 2 x 2 convolution needs 4 m^2.

namespace mscred::cpu {

struct TransformMatrix {
    int rowCount = 0;
    int columnCount = 0;
    float elements[kMaxTileSize + 1][kMaxTileSize + 1] = {};

    constexpr TransformMatrix getTranspose() const {
        TransformMatrix result{columnCount, rowCount};
        for (int i = 0; i < rowCount; ++i) {
            for (int j = 0; j < columnCount; ++j) result.elements[j][i] = elements[i][j];
        }
        return result;
    }
};

/// Tile size m uses the first m points and the point at infinity. Small, balanced values minimise
/// the rounding error.
inline constexpr std::array<float, kMaxTileSize> kInterpolationPoints{0, 1, -1, 2, -0.5F};

/// Returns the index of the transform point (1, 1), at which a transformed output gradient equals
/// the unweighted sum over its tile.
constexpr int getTileSumPoint(int tileSize) {
    return tileSize == 1 ? 0 : getTransformedTileSize(tileSize) + 1;
}

/// Row j holds the coefficients of the monic polynomial whose roots are all finite interpolation
/// points except point j.
constexpr TransformMatrix makeInputMatrix(int tileSize) {
    TransformMatrix matrix{getTransformedTileSize(tileSize), getTransformedTileSize(tileSize)};
    for (int j = 0; j < matrix.rowCount; ++j) {
        float* row = matrix.elements[j];
        row[0] = 1;
        for (int k = 0; k < tileSize; ++k) {
            if (k == j) continue;
            for (int i = tileSize; i >= 0; --i) {
                row[i] = (i > 0 ? row[i - 1] : 0) - kInterpolationPoints[k] * row[i];
            }
        }
    }
    return matrix;
}

constexpr TransformMatrix makeWeightMatrix(int tileSize) {
    TransformMatrix matrix{getTransformedTileSize(tileSize), tileSize == 1 ? 1 : 2};
    for (int j = 0; j < tileSize; ++j) {
        float lagrangeDenominator = 1;
        for (int k = 0; k < tileSize; ++k)
            lagrangeDenominator *= k == j ? 1 : kInterpolationPoints[j] - kInterpolationPoints[k];
        matrix.elements[j][0] = 1 / lagrangeDenominator;
        matrix.elements[j][1] = kInterpolationPoints[j] / lagrangeDenominator;
    }
    matrix.elements[tileSize][1] = 1;
    return matrix;
}

constexpr TransformMatrix makeOutputMatrix(int tileSize) {
    TransformMatrix matrix{tileSize, getTransformedTileSize(tileSize)};
    for (int j = 0; j < tileSize; ++j) {
        float power = 1;
        for (int i = 0; i < tileSize; ++i, power *= kInterpolationPoints[j])
            matrix.elements[i][j] = power;
    }
    matrix.elements[tileSize - 1][tileSize] = 1;
    return matrix;
}

}  // namespace mscred::cpu
