#pragma once

#include "core/compute/layers.h"
#include "tests/reference/feature_maps.h"

namespace mscred::reference {

double computeSelu(double x);
/// Multiplies the first `channelCount` channels of `gradient` by the SELU derivative at `output`.
void applySeluDerivative(FeatureMaps& gradient, const FeatureMaps& output, int channelCount);

struct Gradients {
    FeatureMaps input;
    Values weights;
};

// These functions implement the contracts of ConvLayer and LstmLayer in core/compute/layers.h.
FeatureMaps runForward(const ConvSpec& spec, ValueSpan weights, const FeatureMaps& x);
Gradients runBackward(const ConvSpec& spec, ValueSpan weights, const FeatureMaps& x,
                      const FeatureMaps& dy);
FeatureMaps runForward(const LstmSpec& spec, ValueSpan weights, const FeatureMaps& x);
Gradients runBackward(const LstmSpec& spec, ValueSpan weights, const FeatureMaps& x,
                      const FeatureMaps& dy);

}  // namespace mscred::reference
