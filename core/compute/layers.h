#pragma once

#include "core/compute/conv_geometry.h"
#include "core/compute/tensor.h"

namespace mscred {

/// The sizes of the buffers that the caller must provide for a layer. The layout of their contents
/// is private to the layer.
struct LayerMemorySizes {
    /// packWeights() writes this buffer, which stays valid until the weights change.
    size_t packedBytes = 0;
    /// runForward() writes this buffer, and the backward pass may overwrite it.
    size_t savedBytes = 0;
    /// The contents of this buffer are undefined at the start of each call.
    size_t scratchBytes = 0;
};

/// The buffers of a layer. Each is aligned to kBufferAlignment and needs no initialisation by the
/// caller, except for `weights`.
struct LayerBuffers {
    const float* weights = nullptr;
    void* packed = nullptr;
    void* saved = nullptr;
    void* scratch = nullptr;
};

inline constexpr size_t kBufferAlignment = 256;

/// A layer is an execution plan for one fixed shape. It owns no tensors, allocates no memory while
/// it runs, and enqueues its operations on the backend's selected queue. Its reductions have a
/// fixed order, so results are reproducible.
///
/// Gradients between layers are taken with respect to the pre-activation: `dy` is the gradient of
/// the layer's linear output. A layer whose input is the output of a SELU multiplies `dx` by the
/// SELU derivative, which it computes from `x`.
class Layer {
public:
    virtual ~Layer() = default;
    virtual LayerMemorySizes getMemorySizes() const = 0;
    virtual void packWeights(const LayerBuffers& buffers) = 0;
    virtual void runForward(const LayerBuffers& buffers, const Tensor& x, const Tensor& y) = 0;
};

struct ConvSpec {
    ConvGeometry geometry;
    int imageCount = 0;
    bool isTransposed = false;
    bool hasSelu = false;           ///< Whether SELU is applied to the output.
    int seluInputChannelCount = 0;  ///< The number of leading channels of x that are SELU outputs.
    bool isTraining = false;
    ElementType inputType = ElementType::Float32;   ///< The type of x and dx.
    ElementType outputType = ElementType::Float32;  ///< The type of y and dy.

    const FeatureMapShape& getInputShape() const {
        return isTransposed ? geometry.convOutput : geometry.convInput;
    }
    const FeatureMapShape& getOutputShape() const {
        return isTransposed ? geometry.convInput : geometry.convOutput;
    }
};

/// A convolution or a transposed convolution, without bias. The two gradient functions are
/// independent and may run concurrently if each has its own scratch buffer.
class ConvLayer : public Layer {
public:
    virtual void computeInputGradient(const LayerBuffers& buffers, const Tensor& x,
                                      const Tensor& dy, const Tensor& dx, bool accumulate) = 0;
    virtual void computeWeightGradient(const LayerBuffers& buffers, const Tensor& x,
                                       const Tensor& dy, float* dWeights) = 0;
};

inline constexpr int kLstmKernelSize = 2;
inline constexpr int kGateCount = 4;
inline constexpr int kMaxSequenceLength = 16;

/// Window w reads frame w + t * framesPerStep at step t. `framesPerStep` is 1 for consecutive
/// windows, which share frames, and `windowCount` for independent windows, as in training.
///
/// With C channels, the weights are the input kernel [2, 2, C, 4C], the recurrent kernel [2, 2, C,
/// 4C] and the bias [4C], stored consecutively. The last axis has one block of C values for each
/// gate, in the order input, candidate, forget, output.
struct LstmSpec {
    FeatureMapShape shape;
    int windowCount = 0;
    int sequenceLength = 0;
    int framesPerStep = 0;
    bool hasSeluInput = false;
    bool isTraining = false;                  ///< Requires framesPerStep == windowCount.
    ElementType type = ElementType::Float32;  ///< The type of x, y, dx and dy.

    int getFrameCount() const { return windowCount + (sequenceLength - 1) * framesPerStep; }
    ConvGeometry getGeometry() const {
        return ConvGeometry::makeSamePadded(shape, kGateCount * shape.channelCount, kLstmKernelSize,
                                            1);
    }
    int64_t getWeightCount() const {
        return 2 * getGeometry().getWeightCount() + kGateCount * shape.channelCount;
    }
};

/// A ConvLSTM with a zero initial state, followed by temporal attention over its hidden states:
///
///    y = sum over t of softmax_t(<h[t], h[last]> / sequenceLength) * h[t]
///
/// `x` holds one feature map for each frame, and `y` one for each window; `x` and `dx` are dense.
/// The caller begins Stage::ConvLstm, and runForward() begins Stage::Attention after the last step.
class LstmLayer : public Layer {
public:
    virtual void computeInputGradient(const LayerBuffers& buffers, const Tensor& x,
                                      const Tensor& dy, const Tensor& dx) = 0;
    /// Must follow computeInputGradient() on the same queue, with the scratch buffer unmodified
    /// between the two calls.
    virtual void computeWeightGradient(const LayerBuffers& buffers, const Tensor& x,
                                       float* dWeights) = 0;
};

}  // namespace mscred
