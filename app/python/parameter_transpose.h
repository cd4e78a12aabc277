#pragma once

#include <cstdint>
#include <span>

namespace mscred::binding {

/// A PyTorch parameter [outputChannels, inputChannels, taps], which the engine stores with the axes
/// reversed. The channels are those of the forward convolution.
struct Parameter {
    float* data;
    int64_t outputChannelCount, inputChannelCount, tapCount;

    int64_t getElementCount() const { return outputChannelCount * inputChannelCount * tapCount; }
};

inline constexpr int kMaxParameterCount = 20;

enum class CopyDirection { ToEngine, ToTorch };

// `flatParameters` concatenates all parameters in the engine's layout. On the device one kernel
// copies all of them, because one launch for each would take as long as a training step.
void transposeParametersOnHost(std::span<const Parameter> parameters, float* flatParameters,
                               CopyDirection direction);
void transposeParametersOnDevice(std::span<const Parameter> parameters, float* flatParameters,
                                 CopyDirection direction, void* stream);

}  // namespace mscred::binding
