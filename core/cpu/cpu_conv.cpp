#include "core/cpu/cpu_conv.h"

#include "core/cpu/packed_matrix.h"

namespace mscred::cpu {
namespace {

/// The combined size of one task's patches and sums (96 KiB), which is a small fraction of a core's
/// L2 cache.
constexpr int64_t kFloatsPerTask = 24 * 1024;
constexpr int64_t kMinPixelsPerTask = 24;

/// The weight gradient is summed over slices of the output pixels. The slice count depends only on
/// the layer's shape, so the summation order is independent of the thread count.
constexpr int kMaxSliceCount = 32;
constexpr int64_t kMinPixelsPerSlice = 128;
constexpr int64_t kMaxSliceSumFloatCount = 2 << 20;
constexpr int kMinRowsPerPartition = 96;

/// Computes convOutput = im2col(convInput) * weights in the forward direction, and
/// convInput = col2im(convOutput * transpose(weights)) in the transposed direction.
class CpuConv final : public ConvLayer {
public:
    CpuConv(CpuContext& context, QueueScheduler& scheduler, const ConvSpec& spec)
        : scheduler_(scheduler),
          kernels_(context.kernels),
          threadCount_(context.threadPool.getWorkerCount()),
          spec_(spec),
          geometry_(spec.geometry),
          patchSize_(geometry_.getTapCount() * geometry_.convInput.channelCount),
          weightMatrix_(kernels_, patchSize_, geometry_.convOutput.channelCount),
          transposedWeightMatrix_(kernels_, geometry_.convOutput.channelCount, patchSize_),
          patchPitch_(roundUp(patchSize_, kFloatsPerCacheLine) + kFloatsPerCacheLine),
          inputPitch_(roundUp(geometry_.convInput.channelCount, kernels_.laneCount)),
          outputPixels_{0, int64_t{spec.imageCount} * geometry_.convOutput.getPixelCount()} {
        const int64_t floatsPerPixel = patchPitch_ + weightMatrix_.getPaddedColumnCount();
        pixelsPerTask_ = std::max(kFloatsPerTask / floatsPerPixel, kMinPixelsPerTask);
        // Adjacent col2im tasks both compute the convOutput rows at their boundary, so each task
        // covers enough rows to amortise that overlap.
        const int overlapRowCount = ceilDiv(geometry_.kernelSize, geometry_.stride) - 1;
        stridesPerTask_ =
            std::max<int64_t>(pixelsPerTask_ / geometry_.convOutput.width, 1 + 7 * overlapRowCount);
        sliceCount_ =
            std::clamp<int64_t>(std::min(outputPixels_.size() / kMinPixelsPerSlice,
                                         kMaxSliceSumFloatCount / weightMatrix_.getElementCount()),
                                1, kMaxSliceCount);

        if (needsWeightMatrix())
            weightOffset_ = packedLayout_.reserveElements(weightMatrix_.getElementCount());
        if (needsTransposedWeightMatrix())
            transposedWeightOffset_ =
                packedLayout_.reserveElements(transposedWeightMatrix_.getElementCount());
        const int64_t col2imRowCount =
            std::max<int64_t>(stridesPerTask_ + overlapRowCount + 1,
                              getImagesPerTask() * geometry_.convOutput.height);
        patchesOffset_ = workerLayout_.reserveElements(
            std::max(pixelsPerTask_, col2imRowCount * geometry_.convOutput.width) * patchPitch_);
        sumsOffset_ = workerLayout_.reserveElements(
            std::max(pixelsPerTask_ * weightMatrix_.getPaddedColumnCount(),
                     stridesPerTask_ * geometry_.stride * geometry_.convInput.width * inputPitch_));
        scratchLayout_.reserveElements(context.threadPool.getWorkerCount() *
                                       workerLayout_.getElementCount());
        if (spec.isTraining)
            sliceSumsOffset_ =
                scratchLayout_.reserveElements(sliceCount_ * weightMatrix_.getElementCount());
    }

    LayerMemorySizes getMemorySizes() const override {
        return {packedLayout_.getByteCount(), 0, scratchLayout_.getByteCount()};
    }

    void packWeights(const LayerBuffers& buffers) override {
        scheduler_.enqueueOperation([=, this](const ParallelExecutor& executor) {
            auto* packed = static_cast<float*>(buffers.packed);
            const int channelCount = geometry_.convOutput.channelCount;
            if (needsWeightMatrix())
                weightMatrix_.packMatrix(executor, buffers.weights, channelCount, 1,
                                         packed + weightOffset_);
            if (needsTransposedWeightMatrix())
                transposedWeightMatrix_.packMatrix(executor, buffers.weights, 1, channelCount,
                                                   packed + transposedWeightOffset_);
        });
    }

    void runForward(const LayerBuffers& buffers, const Tensor& x, const Tensor& y) override {
        scheduler_.enqueueOperation([=, this](const ParallelExecutor& executor) {
            applyConvolution(executor, spec_.isTransposed, buffers, x, y,
                             {.hasSelu = spec_.hasSelu});
        });
    }

    void computeInputGradient(const LayerBuffers& buffers, const Tensor& x, const Tensor& dy,
                              const Tensor& dx, bool accumulate) override {
        const Epilogue epilogue{.seluOutputs = makeMatrixView(x),
                                .seluDerivativeChannelCount = spec_.seluInputChannelCount,
                                .accumulate = accumulate};
        scheduler_.enqueueOperation([=, this](const ParallelExecutor& executor) {
            applyConvolution(executor, !spec_.isTransposed, buffers, dy, dx, epilogue);
        });
    }

    void computeWeightGradient(const LayerBuffers& buffers, const Tensor& x, const Tensor& dy,
                               float* dWeights) override {
        const MatrixView convInput = makeMatrixView(spec_.isTransposed ? dy : x);
        const MatrixView convOutput = makeMatrixView(spec_.isTransposed ? x : dy);
        scheduler_.enqueueOperation([=, this](const ParallelExecutor& executor) {
            sumWeightGradient(executor, buffers, convInput, convOutput, dWeights);
        });
    }

private:
    void sumWeightGradient(const ParallelExecutor& executor, const LayerBuffers& buffers,
                           MatrixView convInput, MatrixView convOutput, float* dWeights) const {
        const MatrixView sliceSums{static_cast<float*>(buffers.scratch) + sliceSumsOffset_,
                                   weightMatrix_.getElementCount()};
        // Workers of the other queues steal from this queue when they are idle, so the work is
        // partitioned for all threads of the pool.
        const int64_t partitionCount = ceilDiv(threadCount_, sliceCount_);
        const int64_t columnPartitionCount =
            std::min<int64_t>(partitionCount, weightMatrix_.getPanelCount());
        const int64_t rowPartitionCount = std::min<int64_t>(
            partitionCount / columnPartitionCount, ceilDiv(patchSize_, kMinRowsPerPartition));
        executor.runTasks(
            sliceCount_ * columnPartitionCount * rowPartitionCount,
            [&](int64_t index, int workerIndex) {
                const int64_t slice = index / (columnPartitionCount * rowPartitionCount);
                accumulateSliceGradient(
                    executor, outputPixels_.getPartition(slice, sliceCount_),
                    IndexRange{0, patchSize_}.getPartition(index % rowPartitionCount,
                                                           rowPartitionCount),
                    IndexRange{0, weightMatrix_.getPanelCount()}.getPartition(
                        index / rowPartitionCount % columnPartitionCount, columnPartitionCount),
                    convInput, convOutput, getWorkerMemory(buffers, workerIndex),
                    sliceSums.getRow(slice));
            });
        executor.runRangeTasks(
            {0, patchSize_}, patchSize_, [&](IndexRange rows, int /*workerIndex*/) {
                for (int slice = 0; slice < sliceCount_; ++slice) {
                    const MatrixView sums{sliceSums.getRow(slice),
                                          weightMatrix_.getPaddedColumnCount()};
                    kernels_.storeRows(
                        sums.getSubview(rows.first),
                        MatrixView{dWeights, geometry_.convOutput.channelCount}.getSubview(
                            rows.first),
                        rows.size(), geometry_.convOutput.channelCount, {.accumulate = slice > 0});
                }
            });
    }

    bool needsWeightMatrix() const { return spec_.isTraining || !spec_.isTransposed; }
    bool needsTransposedWeightMatrix() const { return spec_.isTraining || spec_.isTransposed; }
    int getStridesPerImage() const { return ceilDiv(geometry_.convInput.height, geometry_.stride); }
    int64_t getImagesPerTask() const { return stridesPerTask_ / getStridesPerImage(); }

    float* getWorkerMemory(const LayerBuffers& buffers, int workerIndex) const {
        return static_cast<float*>(buffers.scratch) + workerIndex * workerLayout_.getElementCount();
    }

    void applyConvolution(const ParallelExecutor& executor, bool isTransposed,
                          const LayerBuffers& buffers, const Tensor& source,
                          const Tensor& destination, const Epilogue& epilogue) const {
        const auto* packed = static_cast<const float*>(buffers.packed);
        const auto storeOutput = [&](MatrixView sums, IndexRange pixels) {
            Epilogue taskEpilogue = epilogue;
            if (taskEpilogue.seluDerivativeChannelCount > 0)
                taskEpilogue.seluOutputs = taskEpilogue.seluOutputs.getSubview(pixels.first);
            kernels_.storeRows(sums, makeMatrixView(destination).getSubview(pixels.first),
                               pixels.size(), destination.channelCount, taskEpilogue);
        };
        if (!isTransposed) {
            executor.runRangeTasks(
                outputPixels_, pixelsPerTask_, [&](IndexRange pixels, int workerIndex) {
                    const MatrixView patches{getWorkerMemory(buffers, workerIndex) + patchesOffset_,
                                             patchPitch_};
                    const MatrixView sums{getWorkerMemory(buffers, workerIndex) + sumsOffset_,
                                          weightMatrix_.getPaddedColumnCount()};
                    kernels_.runIm2col(geometry_, makeMatrixView(source), pixels, patches);
                    weightMatrix_.runGemm(patches, pixels.size(), packed + weightOffset_, sums);
                    storeOutput(sums, pixels);
                });
            return;
        }
        runCol2imTasks(executor, [&](IndexRange inputRows, IndexRange outputRows, int workerIndex) {
            const MatrixView patches{getWorkerMemory(buffers, workerIndex) + patchesOffset_,
                                     patchPitch_};
            const MatrixView sums{getWorkerMemory(buffers, workerIndex) + sumsOffset_, inputPitch_};
            if (outputRows.size() > 0) {
                transposedWeightMatrix_.runGemm(makeMatrixView(source).getSubview(
                                                    outputRows.first * geometry_.convOutput.width),
                                                outputRows.size() * geometry_.convOutput.width,
                                                packed + transposedWeightOffset_, patches);
            }
            kernels_.runCol2im(geometry_, patches, outputRows, inputRows, sums);
            storeOutput(sums, {inputRows.first * geometry_.convInput.width,
                               inputRows.end * geometry_.convInput.width});
        });
    }

    /// Calls task(inputRows, outputRows, workerIndex), where `outputRows` are the convOutput rows
    /// whose patches overlap the convInput rows `inputRows`. A task covers several whole images if
    /// they are small and there is at least one for each worker, and part of one image otherwise.
    template <typename Task>
    void runCol2imTasks(const ParallelExecutor& executor, const Task& task) const {
        const int height = geometry_.convInput.height;
        if (getImagesPerTask() > 0 && spec_.imageCount >= executor.getWorkerCount()) {
            executor.runRangeTasks({0, spec_.imageCount}, getImagesPerTask(),
                                   [&](IndexRange images, int workerIndex) {
                                       task({images.first * height, images.end * height},
                                            {images.first * geometry_.convOutput.height,
                                             images.end * geometry_.convOutput.height},
                                            workerIndex);
                                   });
            return;
        }
        const int64_t minPartitionCount = ceilDiv<int64_t>(getStridesPerImage(), stridesPerTask_);
        const int64_t partitionCount =
            std::min<int64_t>(spec_.imageCount < executor.getWorkerCount()
                                  ? roundUp(minPartitionCount, executor.getWorkerCount())
                                  : minPartitionCount,
                              getStridesPerImage());
        executor.runTasks(spec_.imageCount * partitionCount, [&](int64_t index, int workerIndex) {
            const int64_t image = index / partitionCount;
            const IndexRange strides = IndexRange{0, getStridesPerImage()}.getPartition(
                index % partitionCount, partitionCount);
            const int firstInputRow = strides.first * geometry_.stride;
            const int endInputRow = std::min<int>(strides.end * geometry_.stride, height);
            const int firstOutputRow =
                ceilDiv(std::max(firstInputRow + geometry_.padTop - geometry_.kernelSize + 1, 0),
                        geometry_.stride);
            const int endOutputRow =
                std::min(ceilDiv(endInputRow + geometry_.padTop, geometry_.stride),
                         geometry_.convOutput.height);
            task({image * height + firstInputRow, image * height + endInputRow},
                 {image * geometry_.convOutput.height + firstOutputRow,
                  image * geometry_.convOutput.height + endOutputRow},
                 workerIndex);
        });
    }

    void accumulateSliceGradient(const ParallelExecutor& executor, IndexRange slice,
                                 IndexRange rows, IndexRange panels, MatrixView convInput,
                                 MatrixView convOutput, float* workerMemory, float* sums) const {
        const IndexRange columns{weightMatrix_.getPanel(panels.first).first,
                                 weightMatrix_.getPanel(panels.end - 1).end};
        const MatrixView patches{workerMemory + patchesOffset_, patchPitch_};
        const MatrixView paddedOutputs{workerMemory + sumsOffset_,
                                       weightMatrix_.getPaddedColumnCount()};
        const int64_t segmentCount = ceilDiv(slice.size(), pixelsPerTask_);
        for (int64_t index = 0; index < segmentCount; ++index) {
            executor.throwIfCancelled();
            const IndexRange pixels = slice.getPartition(index, segmentCount);
            kernels_.runIm2col(geometry_, convInput, pixels, patches);
            MatrixView outputValues = convOutput.getSubview(pixels.first);
            if (paddedOutputs.pitch != geometry_.convOutput.channelCount) {
                kernels_.padRows(outputValues, paddedOutputs, pixels.size(),
                                 geometry_.convOutput.channelCount);
                outputValues = paddedOutputs;
            }
            kernels_.runGemm(
                {.a = {patches.data + rows.first, 1},
                 .b = outputValues.getSubview(0, columns.first),
                 .c = MatrixView{sums, paddedOutputs.pitch}.getSubview(rows.first, columns.first),
                 .rowCount = static_cast<int>(rows.size()),
                 .columnCount = static_cast<int>(columns.size()),
                 .depth = static_cast<int>(pixels.size()),
                 .aDepthStride = patchPitch_,
                 .accumulate = index > 0});
        }
    }

    QueueScheduler& scheduler_;
    const KernelTable& kernels_;
    int threadCount_;
    ConvSpec spec_;
    ConvGeometry geometry_;
    int patchSize_;
    PackedMatrix weightMatrix_;
    PackedMatrix transposedWeightMatrix_;
    int patchPitch_;  ///< Includes padding for one vector store beyond the patch.
    int inputPitch_;
    IndexRange outputPixels_;
    int64_t pixelsPerTask_;
    /// A col2im task covers at most stridesPerTask_ * stride rows of convInput.
    int64_t stridesPerTask_;
    int64_t sliceCount_;

    FloatBufferLayout packedLayout_, workerLayout_, scratchLayout_;
    // These offsets refer to packedLayout_.
    int64_t weightOffset_ = 0, transposedWeightOffset_ = 0;
    // These offsets refer to workerLayout_, which is repeated for each worker.
    int64_t patchesOffset_, sumsOffset_;
    // This offset refers to scratchLayout_.
    int64_t sliceSumsOffset_ = 0;
};

}  // namespace

std::unique_ptr<ConvLayer> makeCpuConvLayer(CpuContext& context, QueueScheduler& scheduler,
                                            const ConvSpec& spec) {
    return std::make_unique<CpuConv>(context, scheduler, spec);
}

}  // namespace mscred::cpu
