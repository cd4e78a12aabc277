#include "core/detector/detector_config.h"

#include <algorithm>
#include <format>

#include "core/base/errors.h"
#include "core/detector/preprocess/preprocessing_parameters.h"

namespace mscred {
namespace {

template <typename T>
void requireInRange(std::string_view name, T value, T minimum, T maximum) {
    if (value >= minimum && value <= maximum) return;
    throw InputError(
        std::format("{} must be from {} to {}, not {}.", name, minimum, maximum, value));
}

}  // namespace

int64_t DetectorConfig::getHistoryLength() const {
    const bool isFiltered = preprocessing == PreprocessingMethod::Innovation;
    return shape.getWindowRowCount() + (isFiltered ? kFilterOrder : 0);
}

int DetectorConfig::getLookAhead() const {
    return (scoring.usesSlidingMinimum ? shape.signature.getMaxScaleLength() - 1 : 0) +
           scoring.smoothingRadius;
}

int64_t DetectorConfig::getMinTrainingLength() const {
    return std::max<int64_t>(2 * getHistoryLength(), 60);
}

void DetectorConfig::setScaleLengths(std::span<const int> scaleLengths) {
    if (scaleLengths.empty() || scaleLengths.size() > kMaxScaleCount || scaleLengths.front() < 1 ||
        scaleLengths.back() > kMaxScaleLength ||
        std::ranges::adjacent_find(scaleLengths, std::greater_equal()) != scaleLengths.end()) {
        throw InputError(std::format("Scales must be up to {} ascending lengths from 1 to {}.",
                                     kMaxScaleCount, kMaxScaleLength));
    }
    shape.network.scaleCount = static_cast<int>(scaleLengths.size());
    shape.signature = {shape.signature.kind, shape.network.scaleCount, {}};
    std::ranges::copy(scaleLengths, shape.signature.scaleLengths);
}

void validateDetectorConfig(const DetectorConfig& config) {
    const NetworkConfig& network = config.shape.network;
    requireInRange("The number of modelled sensors", network.sensorCount, 1, kMaxSensorCount);
    requireInRange("The width", network.width, 1, kMaxWidth);
    requireInRange("The number of frames", network.sequenceLength, 1, kMaxSequenceLength);
    requireInRange("The stride", config.shape.frameStride, 1, kMaxScaleLength);
    requireInRange("The batch size", config.training.batchSize, 1, kMaxBatchSize);
    requireInRange("The number of epochs", config.training.epochCount, 0, kMaxEpochCount);
    requireInRange("The learning rate", config.training.learningRate, 1e-12F, 1e6F);
    requireInRange("The smoothing radius", config.scoring.smoothingRadius, 0, kMaxScaleLength);
}

}  // namespace mscred
