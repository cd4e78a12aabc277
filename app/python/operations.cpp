#include "app/python/operations.h"

#include "core/network/network.h"

namespace mscred::binding {
namespace {

FeatureMapShape makeFeatureMapShape(const int32_t* shape) {
    return {shape[1], shape[2], shape[3]};
}

template <typename Layer>
class LayerOperation final : public Operation {
public:
    LayerOperation(std::unique_ptr<Layer> layer, const OperationRequest& request,
                   int64_t weightCount)
        : layer_(std::move(layer)), request_(request) {
        const LayerMemorySizes memorySizes = layer_->getMemorySizes();
        savedPlan_.reserveBuffer(buffers_.weights, weightCount * sizeof(float));
        savedPlan_.reserveBuffer(buffers_.packed, memorySizes.packedBytes);
        savedPlan_.reserveBuffer(buffers_.saved, memorySizes.savedBytes);
        scratchPlan_.reserveBuffer(buffers_.scratch, memorySizes.scratchBytes);
        scratchPlan_.reserveBuffer(dWeights_, weightCount * sizeof(float));
    }

    size_t getSavedByteCount() const override { return savedPlan_.getTotalBytes(); }
    size_t getScratchByteCount() const override { return scratchPlan_.getTotalBytes(); }

    void runForward(const OperationBuffers& buffers,
                    const ParameterCopyCallback& readWeights) override {
        savedPlan_.bindBuffers(buffers.saved);
        scratchPlan_.bindBuffers(buffers.scratch);
        readWeights(const_cast<float*>(buffers_.weights));
        layer_->packWeights(buffers_);
        layer_->runForward(buffers_, makeDenseTensor(buffers.x, request_.inputShape),
                           makeDenseTensor(buffers.y, request_.outputShape));
    }

    void runBackward(const OperationBuffers& buffers,
                     const ParameterCopyCallback& writeGradients) override {
        savedPlan_.bindBuffers(buffers.saved);
        scratchPlan_.bindBuffers(buffers.scratch);
        const Tensor x = makeDenseTensor(buffers.x, request_.inputShape);
        const Tensor dx = makeDenseTensor(buffers.dx, request_.inputShape);
        const Tensor dy = makeDenseTensor(buffers.dy, request_.outputShape);
        if constexpr (std::is_same_v<Layer, ConvLayer>) {
            if (buffers.dx != nullptr) layer_->computeInputGradient(buffers_, x, dy, dx, false);
            layer_->computeWeightGradient(buffers_, x, dy, dWeights_);
        } else {
            layer_->computeInputGradient(buffers_, x, dy, dx);
            layer_->computeWeightGradient(buffers_, x, dWeights_);
        }
        writeGradients(dWeights_);
    }

private:
    std::unique_ptr<Layer> layer_;
    OperationRequest request_;
    MemoryPlan savedPlan_, scratchPlan_;
    LayerBuffers buffers_;
    float* dWeights_ = nullptr;
};

/// The network without its output SELU, which PyTorch applies.
class NetworkOperation final : public Operation {
public:
    NetworkOperation(Backend& backend, const OperationRequest& request, const NetworkConfig& config)
        : backend_(backend),
          request_(request),
          network_(backend, config, request.outputShape[0],
                   request.isTraining != 0 ? Network::Mode::Training : Network::Mode::Scoring,
                   plan_) {}

    size_t getSavedByteCount() const override { return plan_.getTotalBytes(); }
    size_t getScratchByteCount() const override { return 0; }

    void runForward(const OperationBuffers& buffers,
                    const ParameterCopyCallback& readWeights) override {
        plan_.bindBuffers(buffers.saved);
        readWeights(network_.getParameters());
        backend_.copyMemory(network_.getFrames().data, buffers.x,
                            network_.getFrames().getByteCount());
        network_.packWeights();
        network_.runForward();
        backend_.copyMemory(buffers.y, network_.getOutput().data,
                            network_.getOutput().getByteCount());
    }

    void runBackward(const OperationBuffers& buffers,
                     const ParameterCopyCallback& writeGradients) override {
        plan_.bindBuffers(buffers.saved);
        backend_.copyMemory(network_.getOutputGradient().data, buffers.dy,
                            network_.getOutput().getByteCount());
        network_.runBackward();
        if (buffers.dx != nullptr)
            network_.computeFrameGradient(makeDenseTensor(buffers.dx, request_.inputShape));
        writeGradients(network_.getGradients());
    }

private:
    Backend& backend_;
    OperationRequest request_;
    MemoryPlan plan_;
    Network network_;
};

}  // namespace

Tensor makeDenseTensor(float* data, const int32_t* shape) {
    return {data, ElementType::Float32, shape[0], shape[1], shape[2], shape[3], shape[3]};
}

std::unique_ptr<Operation> makeOperation(Backend& backend, const OperationRequest& request) {
    const FeatureMapShape input = makeFeatureMapShape(request.inputShape);
    const FeatureMapShape output = makeFeatureMapShape(request.outputShape);
    const int imageCount = request.outputShape[0];
    const bool isTraining = request.isTraining != 0;
    if (request.kind == OperationKind::Network) {
        const auto [sequenceLength, width] = request.options;
        return std::make_unique<NetworkOperation>(
            backend, request,
            NetworkConfig{input.height, input.channelCount, sequenceLength, width, false});
    }
    if (request.kind == OperationKind::Lstm) {
        const LstmSpec spec{.shape = input,
                            .windowCount = imageCount,
                            .sequenceLength = request.inputShape[0] / imageCount,
                            .framesPerStep = imageCount,
                            .isTraining = isTraining};
        return std::make_unique<LayerOperation<LstmLayer>>(backend.makeLstmLayer(spec), request,
                                                           spec.getWeightCount());
    }
    const auto [kernelSize, stride] = request.options;
    const bool isTransposed = request.kind == OperationKind::ConvTransposed;
    const ConvGeometry geometry = ConvGeometry::makeSamePadded(
        isTransposed ? output : input, (isTransposed ? input : output).channelCount, kernelSize,
        stride);
    return std::make_unique<LayerOperation<ConvLayer>>(
        backend.makeConvLayer({.geometry = geometry,
                               .imageCount = imageCount,
                               .isTransposed = isTransposed,
                               .isTraining = isTraining}),
        request, geometry.getWeightCount());
}

}  // namespace mscred::binding
