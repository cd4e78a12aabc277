#include "cuda/fused/attention.cuh"
#include "cuda/fused/narrow_lstm_tile.cuh"
#include "cuda/fused/resident_lstm_kernel.cuh"
#include "cuda/fused/row_pipeline.cuh"
#include "cuda/fused/weight_ring_buffer.cuh"

namespace mscred::fused {
namespace {

/// The frame of the next step is fetched while that of the current step is multiplied.
constexpr int kFrameBufferCount = 2;
/// One 32-bit register holds a bit for each tap of each tile of a task.
constexpr int kMaxTilesPerTask = 32 / kLstmTapCount;
/// Larger tasks of several windows would leave multiprocessors idle in a small batch.
constexpr int kMaxCombinedRowCount = 5 * kWarpGroupRowCount;

/// Returns the number of warp groups whose registers fit in a multiprocessor.
constexpr int getMaxWarpGroupCount(int chunkCount) {
    return chunkCount == 1 ? 6 : 4;
}

struct ResidentLstmArguments {
    Im2colLayout im2col;
    /// A thread group's shared memory holds, in order: the frame buffers, a buffer for the hidden
    /// state of each step, and the attention weights [windowsPerTask, sequenceLength].
    BlockConfig config;
    const uint4* frames;
    int64_t chunksPerStep;  // The distance between a window's consecutive frames.
    const uint4* weights;
    const __half* bias;
    Tensor output;
    FastDivisor pixelCount;
    int sequenceLength;
    int rowsPerTask;
};

/// Returns the dot product of `chunkCount` chunks of `a` and `b` in every lane of the warp.
__device__ float computeDotProduct(const HalfChunk* a, const HalfChunk* b, int chunkCount) {
    WarpDotProduct dotProduct;
#pragma unroll 2
    for (int firstChunk = 0; firstChunk < chunkCount; firstChunk += 32) {
        const int chunk = firstChunk + threadIdx.x % 32;
        const bool isInBounds = chunk < chunkCount;
        dotProduct.addProducts(isInBounds ? a[chunk] : HalfChunk{},
                               isInBounds ? b[chunk] : HalfChunk{});
    }
    return dotProduct.computeSum();
}

/// One thread's part in the tasks of its thread group. A task is identified by its first row.
template <int kChunkCount>
class TaskRunner {
public:
    using Tile = NarrowLstmTile<kChunkCount>;

    __device__ TaskRunner(const ResidentLstmArguments& arguments,
                          const SharedMemoryLayout& sharedLayout, int threadGroup)
        : arguments_(arguments),
          sharedLayout_(sharedLayout),
          threadGroup_(threadGroup),
          coordinates_{threadIdx.x - threadGroup * arguments.config.threadsPerGroup},
          tile_(arguments.bias, sharedLayout.weightsAddress, coordinates_.threadIndex),
          taps_{sharedLayout.zeroRowAddress, coordinates_.getFragmentHalf()} {
        // Every task starts with the first pixel of a window, so all have the same tap masks.
        const int row = coordinates_.getFragmentRow();
        for (int tile = 0; tile * getTileRowCount() < arguments.rowsPerTask; ++tile) {
            const int taskRow = tile * getTileRowCount() + row;
            const uint32_t rowMask =
                taskRow < arguments.rowsPerTask ? arguments.im2col.getRowIndex(taskRow).mask : 0;
#pragma unroll
            for (int tap = 0; tap < kLstmTapCount; ++tap) {
                if (taps_.isTapInBounds(tap, rowMask))
                    tapBits_ |= 1U << (tile * kLstmTapCount + tap);
            }
        }
#pragma unroll
        for (int tap = 0; tap < kLstmTapCount; ++tap) {
            const int tapRow =
                row + tap / kLstmKernelSize * arguments.im2col.x.sourceSize + tap % kLstmKernelSize;
            taps_.frameOffsets[tap] = taps_.hiddenOffsets[tap] = preventRematerialisation(
                getSwizzledOffset<kChunkCount>(tapRow, taps_.getFirstChunk()));
        }
        stateOffset_ = preventRematerialisation(
            getSwizzledOffset<kChunkCount>(
                Tile::Accumulators::getRowIndex(coordinates_.threadIndex, 0),
                tile_.getChannel() / kChunkSize) +
            tile_.getChannel() % kChunkSize * 2);
    }

    /// Starts to copy the task's frames of `step` into the frame buffer that is not in use.
    __device__ void fetchFrames(int firstRow, int step) {
        frameBufferIndex_ ^= 1;
        const uint4* source =
            arguments_.frames + step * arguments_.chunksPerStep + int64_t{firstRow} * kChunkCount;
        const uint32_t buffer = getBufferAddress(frameBufferIndex_);
        forEachChunk(firstRow, [&](int chunk, uint32_t byteOffset) {
            copyChunkAsync<false>(buffer + byteOffset, source + chunk, true);
        });
        commitCopyGroup();
    }

    /// Waits for the latest fetchFrames() and for the thread group, and returns the buffer.
    __device__ uint32_t acquireFrames() const {
        waitForCopyGroups<0>();
        synchroniseGroup();
        return getBufferAddress(frameBufferIndex_);
    }

    /// Computes the hidden states of `step`. Until the last step overwrites them, the cell states
    /// occupy that step's buffer.
    __device__ void runStep(int firstRow, int step, uint32_t frameAddress) {
        const uint32_t warpGroupOffset = makeWarpUniform(
            coordinates_.threadIndex / kWarpGroupThreadCount * kWarpGroupRowCount * kPixelBytes);
        const uint32_t rowBytes = getRowCount(firstRow) * kPixelBytes;
        uint32_t tapBits = tapBits_;
#pragma unroll 1
        for (uint32_t tileOffset = 0; tileOffset + warpGroupOffset < rowBytes;
             tileOffset += getTileRowCount() * kPixelBytes, tapBits >>= kLstmTapCount) {
#pragma unroll
            for (int tap = 0; tap < kLstmTapCount; ++tap)
                taps_.isInBounds[tap] = (tapBits >> tap & 1) != 0;
            tile_.computeGateSums(step, taps_, frameAddress + tileOffset,
                                  getHiddenAddress(step - 1) + tileOffset);
#pragma unroll
            for (int i = 0; i < Tile::Accumulators::kVectorCount; ++i) {
                // A thread's two rows are eight apart, which is the period of the swizzle.
                const uint32_t byteOffset = tileOffset + stateOffset_ + 8 * i * kPixelBytes;
                auto& storedCells = *getPointer<StateVector>(getLastHiddenAddress() + byteOffset);
                StateVector cells = step > 0 ? storedCells : StateVector{};
                const StateVector hidden = tile_.updateStates(i, cells);
                storedCells = cells;
                *getPointer<StateVector>(getHiddenAddress(step) + byteOffset) = hidden;
            }
        }
    }

    /// Computes the attention over the hidden states of all steps, and stores its output.
    __device__ void applyAttention(int firstRow) const {
        const int sequenceLength = arguments_.sequenceLength;
        const int threadCount = arguments_.config.threadsPerGroup;
        const int windowCount = arguments_.pixelCount.divide(getRowCount(firstRow));
        const int chunksPerWindow = arguments_.pixelCount.value * kChunkCount;
        float* weights = getPointer<float>(getHiddenAddress(sequenceLength));
        synchroniseGroup();
        // The swizzle permutes chunks only within a row, and equally in all buffers.
        for (int i = makeWarpUniform(coordinates_.threadIndex / 32);
             i < windowCount * sequenceLength; i += threadCount / 32) {
            const int firstChunk = i / sequenceLength * chunksPerWindow;
            const float logit = computeDotProduct(
                getPointer<HalfChunk>(getHiddenAddress(i % sequenceLength)) + firstChunk,
                getPointer<HalfChunk>(getLastHiddenAddress()) + firstChunk, chunksPerWindow);
            if (threadIdx.x % 32 == 0) weights[i] = logit;
        }
        synchroniseGroup();
        for (int window = coordinates_.threadIndex; window < windowCount; window += threadCount)
            computeAttentionWeights(weights + window * sequenceLength, sequenceLength);
        synchroniseGroup();
        forEachChunk(firstRow, [&](uint32_t chunk, uint32_t byteOffset) {
            const int row = chunk / kChunkCount;
            float weightedSum[kChunkSize] = {};
            accumulateWeightedStates(
                weights + arguments_.pixelCount.divide(row) * sequenceLength, sequenceLength,
                [&](int step) {
                    return *getPointer<HalfChunk>(getHiddenAddress(step) + byteOffset);
                },
                weightedSum);
            storeAsHalves(arguments_.output.getData<__half>() +
                              int64_t{firstRow + row} * arguments_.output.pitch +
                              chunk % kChunkCount * kChunkSize,
                          weightedSum);
        });
    }

private:
    using StateVector = Tile::StateVector;
    static constexpr int kPixelBytes = kChunkCount * 16;

    __device__ int getTileRowCount() const { return arguments_.config.threadsPerGroup / 2; }
    /// Returns the number of rows of a task, which is not positive after the last task.
    __device__ int getRowCount(int firstRow) const {
        return min(arguments_.rowsPerTask, arguments_.im2col.rowCount - firstRow);
    }
    __device__ uint32_t getBufferAddress(int bufferIndex) const {
        return sharedLayout_.buffersAddress + bufferIndex * arguments_.config.bufferBytes;
    }
    __device__ uint32_t getHiddenAddress(int step) const {
        return getBufferAddress(kFrameBufferCount + step);
    }
    __device__ uint32_t getLastHiddenAddress() const {
        return getHiddenAddress(arguments_.sequenceLength - 1);
    }
    template <typename T>
    __device__ T* getPointer(uint32_t address) const {
        return static_cast<T*>(sharedLayout_.getPointer(address));
    }
    __device__ void synchroniseGroup() const {
        synchroniseThreadGroup(threadGroup_, arguments_.config.threadsPerGroup);
    }

    /// Calls visitChunk(chunk, byteOffset) for this thread's chunks of a task. `chunk` is the index
    /// in row-major order, and `byteOffset` the swizzled offset in a buffer.
    template <typename Visitor>
    __device__ void forEachChunk(int firstRow, Visitor visitChunk) const {
        const uint32_t threadIndex = coordinates_.threadIndex;
        const int threadCount = arguments_.config.threadsPerGroup;
        uint32_t byteOffset =
            getSwizzledOffset<kChunkCount>(threadIndex / kChunkCount, threadIndex % kChunkCount);
#pragma unroll 1
        for (int chunk = threadIndex; chunk < getRowCount(firstRow) * kChunkCount;
             chunk += threadCount, byteOffset += threadCount * 16)
            visitChunk(chunk, byteOffset);
    }

    const ResidentLstmArguments& arguments_;
    const SharedMemoryLayout& sharedLayout_;
    int threadGroup_;
    ThreadCoordinates coordinates_;
    Tile tile_;
    TapAddressTable<kChunkCount> taps_;
    uint32_t tapBits_ = 0;  // Bit kLstmTapCount * tile + tap is set if that tap is in bounds.
    uint32_t stateOffset_;  // The offset of this thread's first state vector in a tile.
    int frameBufferIndex_ = 0;
};

template <int kChunkCount>
__global__ void __launch_bounds__(getMaxWarpGroupCount(kChunkCount) * kWarpGroupThreadCount, 1)
    computeResidentWindows(const __grid_constant__ ResidentLstmArguments arguments) {
    using Tile = NarrowLstmTile<kChunkCount>;
    const BlockConfig& config = arguments.config;
    const int threadGroup = makeWarpUniform(threadIdx.x / config.threadsPerGroup);
    const SharedMemoryLayout sharedLayout(config, Tile::kStageBytes, threadGroup);
    WeightRingBuffer<Tile::kStageBytes> weights(arguments.weights, Tile::kStageCount, 1,
                                                sharedLayout.weightsAddress, Tile::kStageCount,
                                                sharedLayout.barriersAddress);
    __syncthreads();
    synchroniseGridDependency();
    weights.fetchInitialStages();
    TaskRunner<kChunkCount> runner(arguments, sharedLayout, threadGroup);
    // Consecutive tasks go to different blocks, so that a small batch uses every multiprocessor.
    int firstRow = (threadGroup * gridDim.x + blockIdx.x) * arguments.rowsPerTask;
    const int rowStride = config.threadGroupCount * gridDim.x * arguments.rowsPerTask;
    runner.fetchFrames(firstRow, 0);
    weights.waitForInitialStages();

    for (; firstRow < arguments.im2col.rowCount; firstRow += rowStride) {
#pragma unroll 1
        for (int step = 0; step < arguments.sequenceLength; ++step) {
            const uint32_t frameAddress = runner.acquireFrames();
            const bool isLastStep = step + 1 == arguments.sequenceLength;
            runner.fetchFrames(isLastStep ? firstRow + rowStride : firstRow,
                               isLastStep ? 0 : step + 1);
            runner.runStep(firstRow, step, frameAddress);
        }
        runner.applyAttention(firstRow);
    }
}

auto selectResidentKernel(int chunkCount) {
    if (chunkCount == 1) return computeResidentWindows<1>;
    return chunkCount == 2 ? computeResidentWindows<2> : computeResidentWindows<4>;
}

/// Returns the configuration with the most thread groups of `warpGroupsPerTask` warp groups that
/// fit in a block. Its threadGroupCount is 0 if none fits.
BlockConfig computeResidentConfig(const CudaBackend& gpu, const LstmSpec& spec,
                                  const GemmPlan& plan, int windowsPerTask, int warpGroupsPerTask) {
    const int chunkCount = plan.im2col.chunksPerPixel;
    const int bufferRowCount =
        roundUp(windowsPerTask * spec.shape.getPixelCount(), kWarpGroupRowCount);
    const int attentionWeightBytes = windowsPerTask * spec.sequenceLength * sizeof(float);
    BlockConfig config{.threadGroupCount = getMaxWarpGroupCount(chunkCount) / warpGroupsPerTask,
                       .threadsPerGroup = warpGroupsPerTask * kWarpGroupThreadCount,
                       .slotCount = plan.im2col.getStageCount(),
                       .bufferCount = kFrameBufferCount + spec.sequenceLength,
                       .extraBytes = roundUp(attentionWeightBytes, kRowBytes),
                       .bufferBytes = bufferRowCount * chunkCount * 16};
    for (; config.threadGroupCount > 0; --config.threadGroupCount) {
        config.computeSharedBytes(plan.getStageBytes(), 0);
        if (config.sharedBytes <= getMaxDynamicSharedBytes(gpu)) break;
    }
    return config;
}

/// Returns the estimated throughput of `config`, in [0, 1), for comparing configurations.
double estimateEfficiency(const BlockConfig& config, int rowsPerTask) {
    const int tileRowCount = config.threadsPerGroup / 2;
    const double rowUtilisation =
        static_cast<double>(rowsPerTask) / roundUp(rowsPerTask, tileRowCount);
    // More warp groups hide more latency, and more thread groups fill each other's barrier stalls.
    const int warpGroupCount =
        config.threadGroupCount * config.threadsPerGroup / kWarpGroupThreadCount;
    return rowUtilisation * warpGroupCount / (warpGroupCount + 2) * config.threadGroupCount /
           (config.threadGroupCount + 0.2);
}

}  // namespace

std::optional<ResidentLstmKernel> ResidentLstmKernel::createIfFaster(const CudaBackend& gpu,
                                                                     const LstmSpec& spec,
                                                                     GemmPlan plan) {
    if (spec.isTraining || !isNarrowLstm(plan.im2col)) return std::nullopt;
    const int chunkCount = plan.im2col.chunksPerPixel;
    // In a small batch, the plan may have divided the gates among several column tiles.
    plan.permutation.columnCount = kGateCount * chunkCount * kChunkSize;
    plan.columnTileCount = 1;

    const int pixelCount = spec.shape.getPixelCount();
    std::optional<ResidentLstmKernel> bestKernel;
    // PersistentLstmKernel followed by Attention was measured to be faster below these limits. A
    // wider layer has more arithmetic for each byte of state, so it gains less from this kernel.
    double bestEfficiency = 0.4 + 0.05 * chunkCount;
    const int minThreadGroupCount = chunkCount == 1 ? 1 : 2;
    for (int windowCount = 1; windowCount <= std::max(kMaxCombinedRowCount / pixelCount, 1);
         ++windowCount) {
        const int rowCount = windowCount * pixelCount;
        for (int warpGroupCount = ceilDiv(rowCount, kMaxTilesPerTask * kWarpGroupRowCount);
             warpGroupCount <= getMaxWarpGroupCount(chunkCount); ++warpGroupCount) {
            const BlockConfig config =
                computeResidentConfig(gpu, spec, plan, windowCount, warpGroupCount);
            const double efficiency = estimateEfficiency(config, rowCount);
            if (config.threadGroupCount < minThreadGroupCount || efficiency <= bestEfficiency)
                continue;
            bestEfficiency = efficiency;
            bestKernel.emplace(ResidentLstmKernel(gpu, spec, plan, config, windowCount));
        }
    }
    return bestKernel;
}

void ResidentLstmKernel::runForward(const __half* frames, const void* packedWeights,
                                    const Tensor& output) const {
    const int chunkCount = plan_.im2col.chunksPerPixel;
    const int pixelCount = spec_.shape.getPixelCount();
    const ResidentLstmArguments arguments{
        .im2col = plan_.im2col,
        .config = config_,
        .frames = reinterpret_cast<const uint4*>(frames),
        .chunksPerStep = int64_t{spec_.framesPerStep} * pixelCount * chunkCount,
        .weights = static_cast<const uint4*>(packedWeights),
        .bias = plan_.getBias(packedWeights),
        .output = output,
        .pixelCount = FastDivisor(pixelCount),
        .sequenceLength = spec_.sequenceLength,
        .rowsPerTask = windowsPerTask_ * pixelCount};
    const auto kernel = selectResidentKernel(chunkCount);
    const int threadCount = config_.threadGroupCount * config_.threadsPerGroup;
    const int blockCount =
        std::min(ceilDiv(spec_.windowCount, windowsPerTask_),
                 getResidentBlockCount(gpu_, kernel, threadCount, config_.sharedBytes));
    launchKernel(gpu_, kernel, blockCount, threadCount, config_.sharedBytes, arguments);
}

}  // namespace mscred::fused
