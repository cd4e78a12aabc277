#include "app/python/parameter_transpose.h"

#include <algorithm>

namespace mscred::binding {

void transposeParametersOnHost(std::span<const Parameter> parameters, float* flatParameters,
                               CopyDirection direction) {
    constexpr int64_t kBlockSize = 16;  // Output channels per cache block.
    for (const Parameter& parameter : parameters) {
        const auto [data, outputCount, inputCount, tapCount] = parameter;
        for (int64_t blockStart = 0; blockStart < outputCount; blockStart += kBlockSize)
            for (int64_t input = 0; input < inputCount; ++input)
                for (int64_t tap = 0; tap < tapCount; ++tap)
                    for (int64_t output = blockStart;
                         output < std::min(blockStart + kBlockSize, outputCount); ++output) {
                        float& torchValue = data[(output * inputCount + input) * tapCount + tap];
                        float& engineValue =
                            flatParameters[(tap * inputCount + input) * outputCount + output];
                        if (direction == CopyDirection::ToEngine)
                            engineValue = torchValue;
                        else
                            torchValue = engineValue;
                    }
        flatParameters += parameter.getElementCount();
    }
}

}  // namespace mscred::binding
