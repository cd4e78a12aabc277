#pragma once

#include <array>

#include "core/network/device_series.h"
#include "tests/reference/layers.h"

namespace mscred::reference {

/// One forward pass over independent windows, each identified by its end row in `series`.
class NetworkPass {
public:
    NetworkPass(const ModelShape& shape, Values parameters, ValueSpan series,
                std::span<const int32_t> windowEndRows);

    const FeatureMaps& getTarget() const { return target_; }
    const FeatureMaps& getOutput() const { return output_; }
    /// These functions return the mean squared error and its gradient in parameter order.
    double computeLoss() const;
    Values computeGradients() const;

private:
    struct Level {
        ConvSpec encoder;
        LstmSpec convLstm;
        ConvSpec decoder;
        size_t encoderOffset = 0, convLstmOffset = 0, decoderOffset = 0;  // Offsets in parameters_.
        FeatureMaps encoderInput, encoded, decoderInput;
    };

    void planLevels(const NetworkConfig& config, int windowCount);
    template <typename Spec>
    ValueSpan getLayerWeights(const Spec& spec, size_t offset) const;

    Values parameters_;
    std::array<Level, kLevelCount> levels_;
    FeatureMaps target_, output_;
};

}  // namespace mscred::reference
