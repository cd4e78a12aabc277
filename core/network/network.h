#pragma once

#include <array>
#include <span>

#include "core/network/memory_plan.h"
#include "core/network/network_config.h"

namespace mscred {

/// The forward and backward passes of MSCRED on any backend. Its functions only enqueue operations,
/// so a pass can be recorded as a CommandGraph.
class Network {
public:
    enum class Mode {
        Scoring,   ///< Window w reads frames w to w + sequenceLength - 1.
        Training,  ///< Windows are independent; frames are [sequenceLength, windows].
    };

    /// Weight gradients have their own execution queue, because nothing reads them before the end
    /// of the backward pass. Scoring does not use it.
    static constexpr int kWeightGradientQueue = kLevelCount + 1;

    /// The network is usable after `plan` has assigned its buffers. The parameters are its first
    /// reservation, and the only one whose contents must persist from one packWeights() call to the
    /// next.
    Network(Backend& backend, const NetworkConfig& config, int windowCount, Mode mode,
            MemoryPlan& plan);
    Network(const Network&) = delete;
    Network& operator=(const Network&) = delete;

    size_t getParameterCount() const { return parameterCount_; }
    float* getParameters() const { return parameters_; }
    float* getGradients() const { return gradients_; }
    const Tensor& getFrames() const { return frames_; }
    /// Returns the reconstruction target, which is the last frame of each window.
    Tensor getTarget() const;
    const Tensor& getOutput() const { return output_; }
    const Tensor& getOutputGradient() const { return dOutput_; }

    /// Copies one value for each parameter to `destination` in device memory. Throws
    /// std::invalid_argument if `values` has another size.
    void uploadParameterArray(float* destination, std::span<const float> values) const;

    /// Must be called before runForward() after every change of the parameters.
    void packWeights();
    /// Computes getOutput() from getFrames().
    void runForward();
    /// Computes getGradients() from getOutputGradient().
    void runBackward();
    /// Computes the gradient with respect to the frames, for callers whose frames are the output of
    /// another trainable module. It must follow runBackward().
    void computeFrameGradient(const Tensor& dFrames);

private:
    template <typename LayerType>
    struct BoundLayer {
        std::unique_ptr<LayerType> layer;
        int64_t parameterOffset = 0;  // The index of the layer's first parameter.
        void* packed = nullptr;
        void* saved = nullptr;
    };

    struct Level {
        BoundLayer<ConvLayer> encoder;
        BoundLayer<LstmLayer> convLstm;
        BoundLayer<ConvLayer> decoder;
        Tensor encoded, dEncoded;  // One feature map for each frame.
        // One feature map for each window. Its channels are the decoder output of the next deeper
        // level, followed by the attention output of this level.
        Tensor concatenated, dConcatenated;
    };

    void planLevel(int level, const NetworkConfig& config, int framesPerStep, MemoryPlan& plan);
    void backpropagateDecoder();
    void backpropagateEncoder();
    /// Selects queue `queueIndex`, and returns the layer's buffers with the scratch of that queue.
    template <typename LayerType>
    LayerBuffers bindLayerToQueue(int queueIndex, const BoundLayer<LayerType>& boundLayer);
    /// Selects `consumerQueue` and makes it wait for the operations on `producerQueue`.
    void addQueueDependency(int producerQueue, int consumerQueue);

    const Tensor& getEncoderInput(int level) const;
    Tensor getDecoderOutput(int level, Tensor Level::* concatenated) const;
    Tensor getAttentionOutput(int level, Tensor Level::* concatenated) const;

    Backend& backend_;
    bool isTraining_;
    std::vector<ParameterBlock> parameterBlocks_;
    size_t parameterCount_;
    float* parameters_ = nullptr;
    float* gradients_ = nullptr;
    Tensor frames_, output_, dOutput_;
    std::array<Level, kLevelCount> levels_;
    std::array<size_t, kQueueCount> scratchBytes_{};
    std::array<void*, kQueueCount> scratch_{};
};

}  // namespace mscred
