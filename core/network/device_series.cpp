#include "core/network/device_series.h"

#include <format>
#include <stdexcept>

#include "core/network/memory_plan.h"

namespace mscred {

DeviceSeries::DeviceSeries(Backend& backend, std::span<const float> values, int sensorCount)
    : DeviceSeries(backend, std::ssize(values) / sensorCount, sensorCount) {
    writeRows(backend, 0, values);
}

DeviceSeries::DeviceSeries(Backend& backend, int64_t rowCount, int sensorCount)
    : rowCount_(rowCount), sensorCount_(sensorCount) {
    const size_t byteCount = rowCount * sensorCount * sizeof(float);
    requireAvailableMemory(backend, byteCount);
    values_ = backend.allocateBuffer(byteCount, MemorySpace::Device);
}

void DeviceSeries::writeRows(Backend& backend, int64_t firstRow, std::span<const float> values) {
    if (values.empty()) return;
    backend.copyToDevice(static_cast<float*>(values_.get()) + firstRow * sensorCount_,
                         values.data(), values.size_bytes());
}

void DeviceSeries::validateWindows(const ModelShape& shape,
                                   std::span<const int32_t> windowEndRows) const {
    for (const int32_t endRow : windowEndRows) {
        if (endRow + 1 < shape.getWindowRowCount() || endRow >= rowCount_) {
            throw std::out_of_range(std::format(
                "The window end row is {}; expected {} to {} for windows of {} rows", endRow,
                shape.getWindowRowCount() - 1, rowCount_ - 1, shape.getWindowRowCount()));
        }
    }
}

}  // namespace mscred
