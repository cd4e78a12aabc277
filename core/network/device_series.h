#pragma once

#include <span>

#include "core/compute/backend.h"
#include "core/network/network_config.h"

namespace mscred {

/// The hyperparameters that, together with the weights, map preprocessed rows to a reconstruction.
/// A frame is the set of signature matrices of all scales at one row. A window is the sequence of
/// network.sequenceLength frames that the network reads for one row, and it is identified by that
/// end row.
struct ModelShape {
    NetworkConfig network;
    SignatureSpec signature;
    int frameStride = 10;  ///< The number of rows between consecutive frames of a window.

    /// Returns the number of series rows that the frames of one window cover.
    int getWindowRowCount() const {
        return signature.getMaxScaleLength() + (network.sequenceLength - 1) * frameStride;
    }
};

/// Preprocessed values [rows, sensors] in device memory. Every value that a window reads must be
/// finite and at most kMaxSeriesMagnitude in magnitude.
class DeviceSeries {
public:
    DeviceSeries(Backend& backend, std::span<const float> values, int sensorCount);
    /// Leaves the values uninitialised.
    DeviceSeries(Backend& backend, int64_t rowCount, int sensorCount);

    /// Overwrites the rows from `firstRow` on with `values`, which must fit.
    void writeRows(Backend& backend, int64_t firstRow, std::span<const float> values);

    const float* data() const { return static_cast<const float*>(values_.get()); }
    int64_t getRowCount() const { return rowCount_; }
    /// Throws std::out_of_range unless every window lies entirely within the series.
    void validateWindows(const ModelShape& shape, std::span<const int32_t> windowEndRows) const;

private:
    Buffer values_;
    int64_t rowCount_;
    int sensorCount_;
};

}  // namespace mscred
