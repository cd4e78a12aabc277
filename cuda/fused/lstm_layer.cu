#include "core/compute/bump_allocator.h"
#include "cuda/fused/attention.cuh"
#include "cuda/fused/implicit_gemm.cuh"
#include "cuda/fused/layers.cuh"
#include "cuda/fused/lstm_epilogues.cuh"
#include "cuda/fused/persistent_lstm_kernel.cuh"
#include "cuda/fused/resident_lstm_kernel.cuh"
#include "cuda/fused/staging.cuh"
#include "cuda/fused/weight_gradient.cuh"
#include "cuda/fused/weight_packing.cuh"

namespace mscred::fused {
namespace {

/// A ConvLSTM with one kernel launch for each step of each pass. A step multiplies [input, hidden
/// state] by the input and recurrent weights in one GEMM, whose epilogue updates the cell states.
/// In scoring, a narrow layer runs all steps in one kernel instead.
class FusedLstmLayer final : public LstmLayer {
public:
    FusedLstmLayer(CudaBackend& gpu, const LstmSpec& spec)
        : gpu_(gpu),
          spec_(spec),
          weightShape_(spec.getGeometry(), kGateCount),
          channelCount_(weightShape_.getPaddedOutputChannelCount()),
          rowsPerStep_(spec.windowCount * spec.shape.getPixelCount()),
          elementsPerStep_(int64_t{rowsPerStep_} * channelCount_),
          stateLayout_(channelCount_, rowsPerStep_,
                       int64_t{spec.getFrameCount()} * spec.shape.getPixelCount()),
          // Consecutive windows can share the input projection of each frame. Below 64 channels,
          // however, loading its four gate values costs more than recomputing them.
          sharesInputProjections_(!spec.isTraining && channelCount_ % kStageDepth == 0),
          forwardPlan_(gpu, Im2colLayout::makeForward(getPaddedGeometry(), spec.windowCount, 2),
                       kGateCount, channelCount_),
          backwardPlan_(gpu, Im2colLayout::makeTransposed(getPaddedGeometry(), spec.windowCount), 2,
                        channelCount_),
          weightGradient_(gpu,
                          Im2colLayout::makeForward(getPaddedGeometry(), spec.getFrameCount(), 2),
                          weightShape_),
          attention_(gpu, spec),
          residentKernel_(ResidentLstmKernel::createIfFaster(gpu, spec, forwardPlan_)),
          persistentKernel_(PersistentLstmKernel::createIfFaster(gpu, spec, forwardPlan_)) {
        if (residentKernel_) forwardPlan_ = residentKernel_->getPlan();
    }

    LayerMemorySizes getMemorySizes() const override { return partitionBuffers({}).sizes; }

    void packWeights(const LayerBuffers& buffers) override {
        const BufferViews views = partitionBuffers(buffers);
        packGemmWeights(gpu_, forwardPlan_, weightShape_, buffers.weights, views.forwardWeights);
        if (spec_.isTraining)
            packGemmWeights(gpu_, backwardPlan_, weightShape_, buffers.weights,
                            views.backwardWeights);
    }

    void runForward(const LayerBuffers& buffers, const Tensor& x, const Tensor& y) override {
        const BufferViews views = partitionBuffers(buffers);
        const __half* frames = stageTensor(gpu_, x, views.stagedInput).getData<__half>();
        const Tensor context = getStagedView(y, views.stagedOutput);
        if (residentKernel_) {
            residentKernel_->runForward(frames, views.forwardWeights, context);
        } else {
            computeHiddenStates(views, frames);
            gpu_.beginStage(Stage::Attention);
            attention_.runForward(views.hidden, views.attentionWeights, views.attentionScratch,
                                  context);
        }
        convertTensor(gpu_, context, y);
    }

    void computeInputGradient(const LayerBuffers& buffers, const Tensor& x, const Tensor& dy,
                              const Tensor& dx) override {
        const BufferViews views = partitionBuffers(buffers);
        attention_.runBackward(views.hidden, views.attentionWeights, views.attentionScratch,
                               stageTensor(gpu_, dy, views.stagedOutput), views.dHidden);
        const Tensor dFrames = getStagedView(dx, views.stagedInputGradient);
        for (int step = spec_.sequenceLength - 1; step >= -1; --step) {
            runBackwardStep(views, getStagedView(x, views.stagedInput).getData<__half>(),
                            dFrames.getData<__half>(), step);
        }
        convertTensor(gpu_, dFrames, dx);
    }

    void computeWeightGradient(const LayerBuffers& buffers, const Tensor& x,
                               float* dWeights) override {
        const BufferViews views = partitionBuffers(buffers);
        weightGradient_.computeGradient(getStagedView(x, views.stagedInput),
                                        getGateMatrix(views, 0), views.partialGradients, dWeights,
                                        views.hidden, spec_.windowCount);
    }

private:
    /// Pointers into the layer's packed, saved and scratch buffers.
    struct BufferViews {
        std::byte* forwardWeights;
        std::byte* backwardWeights;
        void* stagedInput;
        __half* hidden;
        __half* cells;
        __half* gates;  // Activations in training; shared input projections in scoring.
        float* attentionWeights;
        void* stagedOutput;
        void* stagedInputGradient;
        __half* dHidden;
        __half* dCell;
        float* attentionScratch;
        void* partialGradients;
        LayerMemorySizes sizes;
    };

    BufferViews partitionBuffers(const LayerBuffers& buffers) const {
        BumpAllocator packedAllocator(buffers.packed);
        BumpAllocator savedAllocator(buffers.saved);
        BumpAllocator scratchAllocator(buffers.scratch);
        const size_t stateBytes = residentKernel_ ? 0 : elementsPerStep_ * sizeof(__half);
        const size_t frameStagingBytes =
            getStagingBytes(spec_.type, spec_.getFrameCount(), spec_.shape);
        const size_t gateBytes =
            stateBytes / spec_.windowCount * spec_.getFrameCount() * kGateCount;
        const size_t trainingFactor = spec_.isTraining ? 1 : 0;
        return {
            .forwardWeights =
                packedAllocator.allocateBytes<std::byte>(forwardPlan_.getPackedBytes()),
            .backwardWeights = packedAllocator.allocateBytes<std::byte>(
                trainingFactor * backwardPlan_.getPackedBytes()),
            .stagedInput = savedAllocator.allocateBytes(frameStagingBytes),
            .hidden = savedAllocator.allocateBytes<__half>(stateBytes * spec_.sequenceLength),
            .cells = savedAllocator.allocateBytes<__half>(
                spec_.isTraining ? stateBytes * (spec_.sequenceLength - 1) : stateBytes),
            .gates = savedAllocator.allocateBytes<__half>(
                spec_.isTraining || sharesInputProjections_ ? gateBytes : 0),
            .attentionWeights = savedAllocator.allocateBytes<float>(attention_.getWeightBytes()),
            .stagedOutput = scratchAllocator.allocateBytes(
                getStagingBytes(spec_.type, spec_.windowCount, spec_.shape)),
            .stagedInputGradient =
                scratchAllocator.allocateBytes(trainingFactor * frameStagingBytes),
            .dHidden = scratchAllocator.allocateBytes<__half>(trainingFactor * stateBytes *
                                                              spec_.sequenceLength),
            .dCell = scratchAllocator.allocateBytes<__half>(trainingFactor * stateBytes),
            .attentionScratch = scratchAllocator.allocateBytes<float>(attention_.getScratchBytes()),
            .partialGradients =
                scratchAllocator.allocateBytes(trainingFactor * weightGradient_.getScratchBytes()),
            .sizes = {packedAllocator.getAllocatedBytes(), savedAllocator.getAllocatedBytes(),
                      scratchAllocator.getAllocatedBytes()}};
    }

    ConvGeometry getPaddedGeometry() const {
        return LstmSpec{{spec_.shape.height, spec_.shape.width, channelCount_}}.getGeometry();
    }

    PlanarMatrix makeStateMatrix(const __half* data) const {
        return PlanarMatrix(Tensor{const_cast<__half*>(data), ElementType::Float16, 0, 0, 0,
                                   channelCount_, channelCount_});
    }

    /// Returns the gate array (activations, input projections or gradients), starting at the first
    /// frame of `step`.
    PlanarMatrix getGateMatrix(const BufferViews& views, int step) const {
        PlanarMatrix gates = stateLayout_.gates;
        gates.data = views.gates;
        return gates.sliceFromRow(step * spec_.framesPerStep * spec_.shape.getPixelCount());
    }

    /// Returns the cell state that `step` writes, or null if no later step reads it. Scoring
    /// updates a single cell state in place.
    __half* getCellState(const BufferViews& views, int step) const {
        if (step < 0 || step == spec_.sequenceLength - 1) return nullptr;
        return views.cells + (spec_.isTraining ? step * elementsPerStep_ : 0);
    }

    void computeHiddenStates(const BufferViews& views, const __half* frames) const {
        if (persistentKernel_)
            return persistentKernel_->runForward(frames, views.forwardWeights, views.hidden);
        for (int step = 0; step < spec_.sequenceLength; ++step) runForwardStep(views, frames, step);
    }

    void runForwardStep(const BufferViews& views, const __half* frames, int step) const {
        const __half* input =
            frames + elementsPerStep_ / spec_.windowCount * spec_.framesPerStep * step;
        GemmOperands operands{.sources = {makeStateMatrix(input)},
                              .rowCount = rowsPerStep_,
                              .packedWeights = views.forwardWeights,
                              .canPrefetchWeights = step > 0};
        LstmForwardEpilogue epilogue{
            .layout = stateLayout_,
            .stateRowCount = rowsPerStep_,
            .initialSums = PlanarMatrix(Tensor{views.forwardWeights + forwardPlan_.getBiasOffset(),
                                               ElementType::Float16, 0, 0, 0, channelCount_, 0}),
            .initialSumsGateStride = static_cast<Half2Offset>(channelCount_ / 2),
            .previousCell = getCellState(views, step - 1),
            .gates = spec_.isTraining ? getGateMatrix(views, step).data : nullptr,
            .cell = getCellState(views, step),
            .hidden = views.hidden + step * elementsPerStep_};
        if (step == 0 && sharesInputProjections_) {
            operands.rowCount = spec_.getFrameCount() * spec_.shape.getPixelCount();
            epilogue.inputProjections = views.gates;
        } else if (sharesInputProjections_) {
            operands.sources[0] = makeStateMatrix(epilogue.hidden - elementsPerStep_);
            operands.firstStage = forwardPlan_.im2col.getStageCount() / 2;
            epilogue.initialSums = getGateMatrix(views, step);
            epilogue.initialSumsGateStride = stateLayout_.gateStride;
        } else if (step > 0) {
            operands.sources[1] = makeStateMatrix(epilogue.hidden - elementsPerStep_);
        }
        launchImplicitGemm(gpu_, forwardPlan_, operands, epilogue);
    }

    /// The last step has no successor whose gradients it could multiply. With `step` = -1, only the
    /// input gradient of step 0 is computed.
    void runBackwardStep(const BufferViews& views, const __half* frames, __half* dFrames,
                         int step) const {
        const bool isLastStep = step == spec_.sequenceLength - 1;
        const int64_t nextStepOffset = (step + 1) * elementsPerStep_;
        GemmOperands operands{.rowCount = rowsPerStep_,
                              .packedWeights = views.backwardWeights,
                              .canPrefetchWeights = true};
        LstmBackwardEpilogue epilogue{.layout = stateLayout_};
        if (!isLastStep) {
            operands.sources[0] = getGateMatrix(views, step + 1);
            epilogue.nextInput = spec_.hasSeluInput ? frames + nextStepOffset : nullptr;
            epilogue.dNextInput = dFrames + nextStepOffset;
        }
        if (step >= 0) {
            epilogue.gates = getGateMatrix(views, step).data;
            epilogue.previousCell = getCellState(views, step - 1);
            epilogue.dHidden = views.dHidden + step * elementsPerStep_;
            epilogue.dCellIn = isLastStep ? nullptr : views.dCell;
            epilogue.dCellOut = step > 0 ? views.dCell : nullptr;
        }
        launchImplicitGemm(gpu_, backwardPlan_, operands, epilogue);
    }

    CudaBackend& gpu_;
    LstmSpec spec_;
    WeightShape weightShape_;
    int channelCount_;  // Rounded up to a multiple of kChunkSize.
    int rowsPerStep_;   // Windows * pixels.
    int64_t elementsPerStep_;
    StateLayout stateLayout_;
    bool sharesInputProjections_;
    GemmPlan forwardPlan_;
    GemmPlan backwardPlan_;
    WeightGradient weightGradient_;
    Attention attention_;
    std::optional<ResidentLstmKernel> residentKernel_;
    std::optional<PersistentLstmKernel> persistentKernel_;
};

}  // namespace

std::unique_ptr<LstmLayer> makeFusedLstmLayer(CudaBackend& gpu, const LstmSpec& spec) {
    return std::make_unique<FusedLstmLayer>(gpu, spec);
}

}  // namespace mscred::fused
