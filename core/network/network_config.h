#pragma once

#include <string>
#include <vector>

#include "core/compute/layers.h"

namespace mscred {

inline constexpr int kLevelCount = 4;

struct NetworkConfig {
    int sensorCount = 0;
    int scaleCount = 3;
    int sequenceLength = 5;  ///< The number of frames in a window.
    /// The channel count of level 0. Level l has width * 2^l channels.
    int width = 32;
    bool hasSeluOutput = true;

    ConvGeometry getEncoderGeometry(int level) const;
    /// Returns the geometry of the transposed convolution from `level` to level - 1. Its input is
    /// the decoder output of level + 1, if any, concatenated with the attention output of `level`.
    ConvGeometry getDecoderGeometry(int level) const;
};

/// One array within the flat parameter buffer. A kernel has the shape [ky, kx, convInput channels,
/// convOutput channels], which is PyTorch's axis order permuted by (2, 3, 1, 0).
struct ParameterBlock {
    std::string name;  ///< For example "encoder.0.weight" or "memory.3.input.bias".
    std::vector<int> shape;
    int64_t offset = 0;
    int64_t elementCount = 0;
};

/// Returns the blocks in storage order: the four encoder kernels, then the input kernel, recurrent
/// kernel and bias of each ConvLSTM, then the four decoder kernels. The result does not depend on
/// config.sensorCount.
std::vector<ParameterBlock> listParameterBlocks(const NetworkConfig& config);
int64_t countParameters(const NetworkConfig& config);

/// Returns Glorot-uniform kernels and zero biases. The values for a given `seed` are bit-identical
/// on every platform.
std::vector<float> generateInitialParameters(const NetworkConfig& config, uint64_t seed);

}  // namespace mscred
