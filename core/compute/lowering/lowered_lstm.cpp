#include "core/compute/lowering/im2col_convolution.h"

namespace mscred::lowering {
namespace {

class LoweredLstm final : public LstmLayer {
public:
    LoweredLstm(const LoweringTarget& target, const LstmSpec& spec)
        : backend_(target.backend),
          kernels_(target.kernels),
          spec_(spec),
          kernelWeightCount_(spec.getGeometry().getWeightCount()),
          elementsPerWindow_(int64_t{spec.shape.getPixelCount()} * spec.shape.channelCount),
          convolution_(target, spec.getGeometry(), spec.getFrameCount()) {}

    LayerMemorySizes getMemorySizes() const override {
        return {spec_.isTraining ? 2 * kernelWeightCount_ * sizeof(float) : 0,
                partitionSavedActivations(nullptr).byteCount, partitionScratch(nullptr).byteCount};
    }

    void packWeights(const LayerBuffers& buffers) override {
        if (!spec_.isTraining) return;
        for (const int64_t offset : {int64_t{0}, kernelWeightCount_})
            convolution_.transposeWeights(buffers.weights + offset,
                                          static_cast<float*>(buffers.packed) + offset);
    }

    void runForward(const LayerBuffers& buffers, const Tensor& x, const Tensor& y) override {
        const LstmStates states = partitionSavedActivations(buffers.saved).states;
        const Scratch scratch = partitionScratch(buffers.scratch);
        const float* recurrentWeights = buffers.weights + kernelWeightCount_;
        const float* bias = recurrentWeights + kernelWeightCount_;

        // The input projection does not depend on the state, so it is computed once for each frame.
        convolution_.computeForward(
            x, buffers.weights, {getGateTensor(states, 0, spec_.getFrameCount())}, buffers.scratch);
        for (int t = 0; t < spec_.sequenceLength; ++t) {
            if (t > 0) {
                convolution_.computeForward(
                    getHiddenTensor(states, t - 1, 1), recurrentWeights,
                    {makeTensorView(scratch.recurrentProjection, spec_.windowCount, kGateCount)},
                    buffers.scratch);
            }
            float* inputProjection =
                getGateTensor(states, t * spec_.framesPerStep, spec_.windowCount).getData<float>();
            kernels_.runElementwise(CellForward{
                states, t, inputProjection, scratch.recurrentProjection, bias, spec_.isTraining});
        }

        backend_.beginStage(Stage::Attention);
        kernels_.computeHiddenDotProducts(
            states, getHiddenTensor(states, spec_.sequenceLength - 1, 1), states.attention);
        kernels_.runElementwise(Softmax{states});
        kernels_.runElementwise(AttentionSum{states, y});
    }

    void computeInputGradient(const LayerBuffers& buffers, const Tensor& x, const Tensor& dy,
                              const Tensor& dx) override {
        const LstmStates states = partitionSavedActivations(buffers.saved).states;
        const Scratch scratch = partitionScratch(buffers.scratch);
        const auto* transposedWeights = static_cast<const float*>(buffers.packed);
        float* dRecurrent = scratch.recurrentProjection;
        float* dCell = dRecurrent + states.getElementsPerStep();

        kernels_.computeHiddenDotProducts(states, dy, scratch.dAttentionLogits);
        kernels_.runElementwise(SoftmaxBackward{states, scratch.dAttentionLogits});
        for (int t = spec_.sequenceLength - 1; t >= 0; --t) {
            kernels_.runElementwise(
                CellBackward{states, t, dy, scratch.dAttentionLogits, dRecurrent, dCell});
            if (t == 0) break;
            convolution_.computeDataGradient(
                getGateTensor(states, t * spec_.windowCount, spec_.windowCount),
                transposedWeights + kernelWeightCount_,
                {makeTensorView(dRecurrent, spec_.windowCount, 1)}, buffers.scratch);
        }
        convolution_.computeDataGradient(
            getGateTensor(states, 0, spec_.getFrameCount()), transposedWeights,
            {dx, false, spec_.hasSeluInput ? x.channelCount : 0, x}, buffers.scratch);
    }

    void computeWeightGradient(const LayerBuffers& buffers, const Tensor& x,
                               float* dWeights) override {
        const LstmStates states = partitionSavedActivations(buffers.saved).states;
        const Tensor dPreactivations = getGateTensor(states, 0, spec_.getFrameCount());
        convolution_.computeWeightGradient(x, dPreactivations, dWeights, buffers.scratch);
        if (spec_.sequenceLength > 1) {
            convolution_.computeWeightGradient(
                getHiddenTensor(states, 0, spec_.sequenceLength - 1),
                getGateTensor(states, spec_.windowCount, spec_.getFrameCount() - spec_.windowCount),
                dWeights + kernelWeightCount_, buffers.scratch);
        } else {
            backend_.zeroMemory(dWeights + kernelWeightCount_, kernelWeightCount_ * sizeof(float));
        }
        sumOverPixels(dPreactivations, dWeights + 2 * kernelWeightCount_);
    }

private:
    struct SavedActivations {
        LstmStates states;
        size_t byteCount;
    };

    struct Scratch {
        // Holds the recurrent projection of one step in the forward pass, and the gradients of the
        // hidden and cell states in the backward pass.
        float* recurrentProjection;
        float* dAttentionLogits;
        size_t byteCount;
    };

    SavedActivations partitionSavedActivations(void* memory) const {
        const int stateCount = spec_.windowCount * spec_.sequenceLength;
        BumpAllocator allocator(memory);
        return {{spec_.sequenceLength, spec_.windowCount, spec_.shape.channelCount,
                 static_cast<unsigned>(elementsPerWindow_),
                 allocator.allocateFloats(spec_.getFrameCount() * elementsPerWindow_ * kGateCount),
                 allocator.allocateFloats(stateCount * elementsPerWindow_),
                 allocator.allocateFloats(stateCount * elementsPerWindow_),
                 allocator.allocateFloats(stateCount)},
                allocator.getAllocatedBytes()};
    }

    Scratch partitionScratch(void* memory) const {
        BumpAllocator allocator(memory);
        allocator.allocateBytes(convolution_.getScratchBytes());
        return {allocator.allocateFloats(spec_.windowCount * elementsPerWindow_ * kGateCount),
                allocator.allocateFloats(spec_.windowCount * spec_.sequenceLength),
                allocator.getAllocatedBytes()};
    }

    Tensor makeTensorView(float* data, int imageCount, int valuesPerChannel) const {
        const int channelCount = spec_.shape.channelCount * valuesPerChannel;
        return {
            data,         ElementType::Float32, imageCount, spec_.shape.height, spec_.shape.width,
            channelCount, channelCount};
    }

    Tensor getGateTensor(const LstmStates& states, int firstFrame, int frameCount) const {
        return makeTensorView(states.gates + firstFrame * elementsPerWindow_ * kGateCount,
                              frameCount, kGateCount);
    }

    Tensor getHiddenTensor(const LstmStates& states, int firstStep, int stepCount) const {
        return makeTensorView(states.hidden + firstStep * states.getElementsPerStep(),
                              stepCount * spec_.windowCount, 1);
    }

    /// Writes the sum over all pixels of each channel to `sums`. The tree reduction overwrites
    /// `tensor`.
    void sumOverPixels(const Tensor& tensor, float* sums) const {
        constexpr int kReductionFanIn = 32;
        for (int64_t rowCount = tensor.getPixelCount();;
             rowCount = ceilDiv(rowCount, kReductionFanIn)) {
            const int64_t partialSumCount = ceilDiv(rowCount, kReductionFanIn);
            kernels_.runElementwise(
                StridedSum{tensor.getData<float>(), rowCount * tensor.channelCount,
                           partialSumCount * tensor.channelCount,
                           partialSumCount == 1 ? sums : tensor.getData<float>()});
            if (partialSumCount == 1) return;
        }
    }

    Backend& backend_;
    KernelLauncher& kernels_;
    LstmSpec spec_;
    int64_t kernelWeightCount_;
    int64_t elementsPerWindow_;
    Im2colConvolution convolution_;
};

}  // namespace

std::unique_ptr<LstmLayer> makeLoweredLstm(const LoweringTarget& target, const LstmSpec& spec) {
    return std::make_unique<LoweredLstm>(target, spec);
}

}  // namespace mscred::lowering
