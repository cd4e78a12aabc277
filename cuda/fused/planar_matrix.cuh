#pragma once

#include <cuda_fp16.h>

#include "core/compute/tensor.h"
#include "cuda/fused/im2col_layout.h"

namespace mscred::fused {

/// An offset in units of two float16 values. Its 32 bits span 16 GiB, and one instruction converts
/// it to an address.
using Half2Offset = uint32_t;

template <typename Half>
MSCRED_HOST_DEVICE Half* addOffset(Half* base, Half2Offset offset) {
    return base + 2 * size_t{offset};
}

/// A float16 matrix [rows, channels] that is stored as [planes, rows, channels per plane].
///
/// A warp stores 32 channels of consecutive rows. With planes of 32 channels those stores are
/// contiguous. Interleaved with a pixel's other channels, each would cover half of a cache line,
/// which doubles the number of L2 transactions.
struct PlanarMatrix {
    PlanarMatrix() = default;

    /// Views a tensor that satisfies isChunked() as a single plane.
    explicit PlanarMatrix(const Tensor& tensor)
        : data(tensor.getData<__half>()),
          pitch(tensor.pitch / 2),
          channelsPerPlane(tensor.channelCount) {}

    /// Creates a layout that is valid for any multiple of `channelCount` channels.
    PlanarMatrix(__half* data, int64_t rowCount, int channelCount)
        : data(data),
          pitch(channelCount % 32 == 0 ? 16 : channelCount / 2),
          channelsPerPlane(2 * pitch),
          planeGap((rowCount - 1) * pitch) {}

    PlanarMatrix sliceFromRow(int row) const {
        PlanarMatrix slice = *this;
        slice.data = getAddress(row, 0);
        return slice;
    }

    MSCRED_HOST_DEVICE Half2Offset getOffset(int row, int channel) const {
        return channelsPerPlane.divide(channel) * planeGap + static_cast<Half2Offset>(channel) / 2 +
               row * pitch;
    }
    MSCRED_HOST_DEVICE __half* getAddress(int row, int channel) const {
        return addOffset(data, getOffset(row, channel));
    }

    __half* data = nullptr;
    Half2Offset pitch = 0;
    FastDivisor channelsPerPlane;
    /// The distance from the end of a row to the start of that row in the next plane.
    Half2Offset planeGap = 0;
};

}  // namespace mscred::fused
