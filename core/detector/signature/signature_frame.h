#pragma once

#include <span>
#include <utility>
#include <vector>

#include "core/compute/signature_math.h"

namespace mscred {

/// One square matrix for each scale.
struct SignatureFrame {
    int sensorCount = 0;
    int scaleCount = 0;
    std::vector<float> cells;  ///< [sensors, sensors, scales]

    size_t getCellIndex(int scale, int row, int column) const {
        return (size_t{1} * row * sensorCount + column) * scaleCount + scale;
    }
    float getCell(int scale, int row, int column) const {
        return cells[getCellIndex(scale, row, column)];
    }
};

/// Computes, without a backend, the frame that ends at the last step of `values` [steps, sensors].
SignatureFrame computeSignatureFrame(const SignatureSpec& spec, std::span<const float> values,
                                     int sensorCount);

/// Returns a range of cell values that suits a fixed colour bar.
std::pair<float, float> getSignatureRange(SignatureKind kind);

}  // namespace mscred
