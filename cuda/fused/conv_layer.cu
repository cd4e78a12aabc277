#include "cuda/fused/conv_epilogues.cuh"
#include "cuda/fused/few_channel_conv.cuh"
#include "cuda/fused/implicit_gemm.cuh"
#include "cuda/fused/layers.cuh"
#include "cuda/fused/weight_gradient.cuh"
#include "cuda/fused/weight_packing.cuh"

namespace mscred::fused {
namespace {

/// The GEMM of a convolution or of its transpose. Each computes the input gradient of the other.
struct ConvPass {
    ConvPass(const CudaBackend& gpu, const ConvSpec& spec, bool isTransposed)
        : outputIndexMap(spec.geometry, spec.imageCount, isTransposed),
          plan(gpu, outputIndexMap.im2col, 1, outputIndexMap.getColumnCount()) {}

    GemmOperands makeOperands(const Tensor& input, const void* packedWeights) const {
        return {.sources = {PlanarMatrix(input)},
                .rowCount = plan.im2col.rowCount,
                .packedWeights = packedWeights};
    }

    OutputIndexMap outputIndexMap;
    GemmPlan plan;
};

class FusedConvLayer final : public ConvLayer {
public:
    FusedConvLayer(const CudaBackend& gpu, const ConvSpec& spec)
        : gpu_(gpu),
          spec_(spec),
          weightShape_(spec.geometry),
          forwardPass_(gpu, spec, spec.isTransposed),
          backwardPass_(gpu, spec, !spec.isTransposed),
          weightGradient_(gpu, Im2colLayout::makeForward(spec.geometry, spec.imageCount),
                          weightShape_),
          dOutputStagingBytes_(
              roundUp(getStagingBytes(spec.outputType, spec.imageCount, spec.getOutputShape()),
                      kBufferAlignment)) {}

    LayerMemorySizes getMemorySizes() const override {
        const size_t inputStagingBytes =
            getStagingBytes(spec_.inputType, spec_.imageCount, spec_.getInputShape());
        if (!spec_.isTraining) return {forwardPass_.plan.getPackedBytes(), inputStagingBytes, 0};
        return {
            forwardPass_.plan.getPackedBytes() + backwardPass_.plan.getPackedBytes(),
            inputStagingBytes,
            dOutputStagingBytes_ + std::max(inputStagingBytes, weightGradient_.getScratchBytes())};
    }

    void packWeights(const LayerBuffers& buffers) override {
        if (!isFewChannelConv(spec_))
            packGemmWeights(gpu_, forwardPass_.plan, weightShape_, buffers.weights, buffers.packed);
        if (spec_.isTraining)
            packGemmWeights(gpu_, backwardPass_.plan, weightShape_, buffers.weights,
                            getBackwardPackedWeights(buffers));
    }

    void runForward(const LayerBuffers& buffers, const Tensor& x, const Tensor& y) override {
        requireChunkAlignment(y);
        if (isFewChannelConv(spec_)) {
            requireChunkAlignment(x);
            if (spec_.isTraining)
                stageTensor(gpu_, x, buffers.saved);  // Saves the input for the backward pass.
            return launchFewChannelConv(gpu_, spec_, forwardPass_.outputIndexMap.im2col,
                                        buffers.weights, x, y);
        }
        launchImplicitGemm(
            gpu_, forwardPass_.plan,
            forwardPass_.makeOperands(stageTensor(gpu_, x, buffers.saved), buffers.packed),
            ConvForwardEpilogue{{}, forwardPass_.outputIndexMap, y, spec_.hasSelu});
    }

    void computeInputGradient(const LayerBuffers& buffers, const Tensor& x, const Tensor& dy,
                              const Tensor& dx, bool accumulate) override {
        const Tensor stagedGradient = getStagedView(dx, getRemainingScratch(buffers));
        if (accumulate) convertTensor(gpu_, dx, stagedGradient);
        launchImplicitGemm(gpu_, backwardPass_.plan,
                           backwardPass_.makeOperands(stageTensor(gpu_, dy, buffers.scratch),
                                                      getBackwardPackedWeights(buffers)),
                           ConvInputGradientEpilogue{{},
                                                     backwardPass_.outputIndexMap,
                                                     PlanarMatrix(getStagedView(x, buffers.saved)),
                                                     PlanarMatrix(stagedGradient),
                                                     spec_.seluInputChannelCount,
                                                     accumulate});
        convertTensor(gpu_, stagedGradient, dx);
    }

    void computeWeightGradient(const LayerBuffers& buffers, const Tensor& x, const Tensor& dy,
                               float* dWeights) override {
        Tensor convInput = getStagedView(x, buffers.saved);
        Tensor convOutput = stageTensor(gpu_, dy, buffers.scratch);
        if (spec_.isTransposed) std::swap(convInput, convOutput);
        weightGradient_.computeGradient(convInput, PlanarMatrix(convOutput),
                                        getRemainingScratch(buffers), dWeights);
    }

private:
    void* getRemainingScratch(const LayerBuffers& buffers) const {
        return static_cast<std::byte*>(buffers.scratch) + dOutputStagingBytes_;
    }

    void* getBackwardPackedWeights(const LayerBuffers& buffers) const {
        return static_cast<std::byte*>(buffers.packed) + forwardPass_.plan.getPackedBytes();
    }

    const CudaBackend& gpu_;
    ConvSpec spec_;
    WeightShape weightShape_;
    ConvPass forwardPass_;
    ConvPass backwardPass_;
    WeightGradient weightGradient_;
    size_t dOutputStagingBytes_;
};

}  // namespace

std::unique_ptr<ConvLayer> makeFusedConvLayer(const CudaBackend& gpu, const ConvSpec& spec) {
    return std::make_unique<FusedConvLayer>(gpu, spec);
}

}  // namespace mscred::fused
