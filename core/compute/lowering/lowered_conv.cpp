#include "core/compute/lowering/im2col_convolution.h"

namespace mscred::lowering {
namespace {

class LoweredConv final : public ConvLayer {
public:
    LoweredConv(const LoweringTarget& target, const ConvSpec& spec)
        : spec_(spec), convolution_(target, spec.geometry, spec.imageCount) {}

    LayerMemorySizes getMemorySizes() const override {
        return {.packedBytes =
                    needsTransposedWeights() ? spec_.geometry.getWeightCount() * sizeof(float) : 0,
                .scratchBytes = convolution_.getScratchBytes()};
    }

    void packWeights(const LayerBuffers& buffers) override {
        if (needsTransposedWeights())
            convolution_.transposeWeights(buffers.weights, static_cast<float*>(buffers.packed));
    }

    void runForward(const LayerBuffers& buffers, const Tensor& x, const Tensor& y) override {
        applyConvolution(spec_.isTransposed, buffers, x, {.tensor = y, .hasSelu = spec_.hasSelu});
    }

    void computeInputGradient(const LayerBuffers& buffers, const Tensor& x, const Tensor& dy,
                              const Tensor& dx, bool accumulate) override {
        applyConvolution(!spec_.isTransposed, buffers, dy,
                         {dx, false, spec_.seluInputChannelCount, x, accumulate});
    }

    void computeWeightGradient(const LayerBuffers& buffers, const Tensor& x, const Tensor& dy,
                               float* dWeights) override {
        convolution_.computeWeightGradient(spec_.isTransposed ? dy : x, spec_.isTransposed ? x : dy,
                                           dWeights, buffers.scratch);
    }

private:
    bool needsTransposedWeights() const { return spec_.isTransposed || spec_.isTraining; }

    void applyConvolution(bool isTransposed, const LayerBuffers& buffers, const Tensor& source,
                          const ConvEpilogue& epilogue) const {
        if (isTransposed)
            convolution_.computeDataGradient(source, static_cast<float*>(buffers.packed), epilogue,
                                             buffers.scratch);
        else
            convolution_.computeForward(source, buffers.weights, epilogue, buffers.scratch);
    }

    ConvSpec spec_;
    Im2colConvolution convolution_;
};

}  // namespace

std::unique_ptr<ConvLayer> makeLoweredConv(const LoweringTarget& target, const ConvSpec& spec) {
    return std::make_unique<LoweredConv>(target, spec);
}

}  // namespace mscred::lowering
