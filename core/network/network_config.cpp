#include "core/network/network_config.h"

#include <cmath>
#include <format>
#include <numeric>
#include <random>

namespace mscred {

ConvGeometry NetworkConfig::getEncoderGeometry(int level) const {
    const FeatureMapShape inputShape = level == 0
                                           ? FeatureMapShape{sensorCount, sensorCount, scaleCount}
                                           : getEncoderGeometry(level - 1).convOutput;
    return ConvGeometry::makeSamePadded(inputShape, width << level, level < 2 ? 3 : 2,
                                        level == 0 ? 1 : 2);
}

ConvGeometry NetworkConfig::getDecoderGeometry(int level) const {
    ConvGeometry geometry = getEncoderGeometry(level);
    if (level < kLevelCount - 1) geometry.convOutput.channelCount *= 2;
    return geometry;
}

std::vector<ParameterBlock> listParameterBlocks(const NetworkConfig& config) {
    std::vector<ParameterBlock> blocks;
    const auto addBlock = [&](const char* moduleName, int level, const char* name,
                              std::vector<int> shape) {
        const int64_t offset =
            blocks.empty() ? 0 : blocks.back().offset + blocks.back().elementCount;
        const int64_t elementCount =
            std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies<>());
        blocks.push_back({std::format("{}.{}.{}", moduleName, level, name), std::move(shape),
                          offset, elementCount});
    };
    const auto getKernelShape = [](const ConvGeometry& geometry) {
        return std::vector{geometry.kernelSize, geometry.kernelSize,
                           geometry.convInput.channelCount, geometry.convOutput.channelCount};
    };
    for (int level = 0; level < kLevelCount; ++level) {
        addBlock("encoder", level, "weight", getKernelShape(config.getEncoderGeometry(level)));
    }
    for (int level = 0; level < kLevelCount; ++level) {
        const ConvGeometry gateGeometry =
            LstmSpec{config.getEncoderGeometry(level).convOutput}.getGeometry();
        addBlock("memory", level, "input.weight", getKernelShape(gateGeometry));
        addBlock("memory", level, "recurrent.weight", getKernelShape(gateGeometry));
        addBlock("memory", level, "input.bias", {gateGeometry.convOutput.channelCount});
    }
    for (int level = 0; level < kLevelCount; ++level) {
        addBlock("decoder", level, "weight", getKernelShape(config.getDecoderGeometry(level)));
    }
    return blocks;
}

int64_t countParameters(const NetworkConfig& config) {
    const std::vector<ParameterBlock> blocks = listParameterBlocks(config);
    return blocks.back().offset + blocks.back().elementCount;
}

std::vector<float> generateInitialParameters(const NetworkConfig& config, uint64_t seed) {
    std::vector<float> parameters(countParameters(config));
    std::mt19937_64 generator(seed);
    for (const ParameterBlock& block : listParameterBlocks(config)) {
        const std::vector<int>& shape = block.shape;
        if (shape.size() == 1) continue;
        const float limit = std::sqrt(6.0F / (shape[0] * shape[1] * (shape[2] + shape[3])));
        // The C++ standard specifies the output of mt19937_64 but not of its distributions, so the
        // conversion to [-1, 1) is explicit.
        std::generate_n(parameters.begin() + block.offset, block.elementCount, [&] {
            return limit * (static_cast<float>(generator() >> 40) * 0x1p-23F - 1.0F);
        });
    }
    return parameters;
}

}  // namespace mscred
