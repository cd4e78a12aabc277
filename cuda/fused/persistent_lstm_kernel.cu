#include "cuda/fused/narrow_lstm_tile.cuh"
#include "cuda/fused/persistent_lstm_kernel.cuh"
#include "cuda/fused/row_pipeline.cuh"
#include "cuda/fused/weight_ring_buffer.cuh"

namespace mscred::fused {
namespace {

struct PersistentLstmArguments {
    RowLoaderArguments frames;  // One segment for each step.
    const uint4* weights;
    const __half* bias;
    __half* hidden;
    int rowsPerGroup;
    int ringRowCount;
};

/// One ring buffer in shared memory for each step except the last. It holds the hidden states of
/// the current tile and of the image row that follows it.
template <int kChunkCount>
struct HiddenStateRings {
    uint32_t baseAddress;
    int rowCount;
    int tileStartRow = 0;

    __device__ uint32_t getRingAddress(int step) const {
        return baseAddress + step * rowCount * kChunkCount * 16;
    }
    __device__ uint32_t getByteOffset(int row, int chunk) const {
        const int ringRow = tileStartRow + row;
        return getSwizzledOffset<kChunkCount>(ringRow < rowCount ? ringRow : ringRow - rowCount,
                                              chunk);
    }
    __device__ void moveToPreviousTile() {
        tileStartRow += (tileStartRow < kWarpGroupRowCount ? rowCount : 0) - kWarpGroupRowCount;
    }
};

template <int kChunkCount>
__device__ TapAddressTable<kChunkCount> makeTapAddressTable(
    const RowLoaderArguments& frames, const HiddenStateRings<kChunkCount>& rings,
    ThreadCoordinates coordinates, int firstRow, uint32_t zeroRowAddress) {
    TapAddressTable<kChunkCount> taps{zeroRowAddress, coordinates.getFragmentHalf()};
    const int tileRow = coordinates.getFragmentRow();
    const uint32_t rowMask =
        firstRow + tileRow < 0 ? 0 : frames.im2col.getRowIndex(firstRow + tileRow).mask;
#pragma unroll
    for (int tap = 0; tap < kLstmTapCount; ++tap) {
        const int y = tap / kLstmKernelSize;
        const int x = tap % kLstmKernelSize;
        taps.isInBounds[tap] = taps.isTapInBounds(tap, rowMask);
        taps.frameOffsets[tap] = preventRematerialisation(getSwizzledOffset<kChunkCount>(
            tileRow + y * frames.config.linePitch + x, taps.getFirstChunk()));
        taps.hiddenOffsets[tap] = preventRematerialisation(rings.getByteOffset(
            tileRow + y * frames.im2col.x.sourceSize + x, taps.getFirstChunk()));
    }
    return taps;
}

template <int kChunkCount>
__global__ void __launch_bounds__(4 * kWarpGroupThreadCount, kChunkCount == 1 ? 2 : 1)
    computeLstmSequence(const __grid_constant__ PersistentLstmArguments arguments) {
    using Tile = NarrowLstmTile<kChunkCount>;
    using Accumulators = Tile::Accumulators;
    const BlockConfig& config = arguments.frames.config;
    const Im2colLayout& im2col = arguments.frames.im2col;
    const int sequenceLength = arguments.frames.channelBlockCount;
    const int threadGroup = makeWarpUniform(threadIdx.x / kWarpGroupThreadCount);
    const ThreadCoordinates coordinates{threadIdx.x % kWarpGroupThreadCount};

    // Each step extends the receptive field by one image row and one pixel. A group therefore also
    // computes warm-up rows after its own range, up to the end of the image at most.
    const int beginRow =
        min((static_cast<int>(blockIdx.x) * config.threadGroupCount + threadGroup) *
                arguments.rowsPerGroup,
            im2col.rowCount);
    const int endRow = min(beginRow + arguments.rowsPerGroup, im2col.rowCount);
    const int warmUpEndRow = min(endRow + (sequenceLength - 1) * (im2col.x.sourceSize + 1),
                                 roundUp(endRow, im2col.y.sourceSize * im2col.x.sourceSize));
    const TileRange tiles{
        warmUpEndRow - kWarpGroupRowCount, -kWarpGroupRowCount,
        beginRow < endRow ? ceilDiv(warmUpEndRow - beginRow, kWarpGroupRowCount) : 0};

    const SharedMemoryLayout sharedLayout(config, Tile::kStageBytes, threadGroup);
    WeightRingBuffer<Tile::kStageBytes> weights(arguments.weights, Tile::kStageCount, 1,
                                                sharedLayout.weightsAddress, Tile::kStageCount,
                                                sharedLayout.barriersAddress);
    HaloRowLoader<kChunkCount> frameLoader(arguments.frames, coordinates,
                                           sharedLayout.zeroRowAddress, sharedLayout.columnTable);
    HiddenStateRings<kChunkCount> rings{
        sharedLayout.buffersAddress + config.bufferCount * config.bufferBytes,
        arguments.ringRowCount};
    __syncthreads();
    synchroniseGridDependency();
    weights.fetchInitialStages();
    RowPipeline pipeline(frameLoader, config, threadGroup, sharedLayout.buffersAddress, tiles);
    weights.waitForInitialStages();
    Tile lstmTile(arguments.bias, sharedLayout.weightsAddress, coordinates.threadIndex);
    const int channel = lstmTile.getChannel();

    for (int tile = 0, firstRow = tiles.firstRow; tile < tiles.tileCount;
         ++tile, firstRow -= kWarpGroupRowCount, rings.moveToPreviousTile()) {
        const auto taps = makeTapAddressTable(arguments.frames, rings, coordinates, firstRow,
                                              sharedLayout.zeroRowAddress);
        typename Tile::StateVector cells[Accumulators::kVectorCount] = {};
#pragma unroll 1
        for (int step = 0; step < sequenceLength; ++step) {
            // Its barrier also makes the group's hidden states of the previous step visible.
            const uint32_t frameAddress = pipeline.acquireNextBuffer();
            lstmTile.computeGateSums(step, taps, frameAddress, rings.getRingAddress(step - 1));
#pragma unroll
            for (int i = 0; i < Accumulators::kVectorCount; ++i) {
                const auto hidden = lstmTile.updateStates(i, cells[i]);
                const int tileRow = Accumulators::getRowIndex(coordinates.threadIndex, i);
                if (step + 1 < sequenceLength) {
                    const uint32_t sharedAddress =
                        rings.getRingAddress(step) +
                        rings.getByteOffset(tileRow, channel / kChunkSize) +
                        channel % kChunkSize * 2;
                    hidden.storeTo(static_cast<__half*>(sharedLayout.getPointer(sharedAddress)));
                }
                if (firstRow + tileRow < beginRow || firstRow + tileRow >= endRow) continue;
                const Half2Offset row = step * im2col.rowCount + firstRow + tileRow;
                hidden.storeTo(
                    addOffset(arguments.hidden, row * (Tile::kChannelCount / 2) + channel / 2));
            }
        }
    }
}

auto selectPersistentKernel(int chunkCount) {
    if (chunkCount == 1) return computeLstmSequence<1>;
    return chunkCount == 2 ? computeLstmSequence<2> : computeLstmSequence<4>;
}

}  // namespace

PersistentLstmKernel::PersistentLstmKernel(const CudaBackend& gpu, const LstmSpec& spec,
                                           const GemmPlan& plan)
    : gpu_(gpu),
      spec_(spec),
      plan_(plan),
      frameLayout_(plan.im2col),
      ringRowCount_(roundUp(kWarpGroupRowCount + spec.shape.width + 1, 8)) {
    // The row loader treats the frames of all steps as channel blocks of one tensor.
    frameLayout_.sourceCount = 1;
    frameLayout_.chunksPerChannelBlock = plan.im2col.chunksPerPixel;
    frameLayout_.chunksPerPixel = spec.sequenceLength * plan.im2col.chunksPerPixel;
    const int ringBytes =
        (spec.sequenceLength - 1) * ringRowCount_ * frameLayout_.chunksPerChannelBlock * 16;
    const auto computeConfig = [&](int threadGroupCount) {
        return computeBlockLayout(
            plan, frameLayout_,
            {threadGroupCount, kWarpGroupThreadCount, plan.im2col.getStageCount(), 2, ringBytes});
    };
    config_ = computeConfig(4);
    if (config_.sharedBytes > getMaxDynamicSharedBytes(gpu)) config_ = computeConfig(3);
    if (config_.sharedBytes > getMaxDynamicSharedBytes(gpu)) return;
    blockCount_ = getResidentBlockCount(
        gpu, selectPersistentKernel(frameLayout_.chunksPerChannelBlock),
        config_.threadGroupCount * kWarpGroupThreadCount, config_.sharedBytes);
}

std::optional<PersistentLstmKernel> PersistentLstmKernel::createIfFaster(const CudaBackend& gpu,
                                                                         const LstmSpec& spec,
                                                                         const GemmPlan& plan) {
    const Im2colLayout& im2col = plan.im2col;
    if (spec.isTraining || !isNarrowLstm(im2col) || plan.columnTileCount > 1) return std::nullopt;
    const PersistentLstmKernel candidate(gpu, spec, plan);
    const int warmUpRowCount =
        std::max((spec.sequenceLength - 1) * (spec.shape.width + 1), kWarpGroupRowCount / 2);
    const int64_t threadGroupCount =
        int64_t{candidate.blockCount_} * candidate.config_.threadGroupCount;
    // A wider layer gains less from this kernel, so it needs more rows to amortise the warm-up.
    if (threadGroupCount == 0 ||
        im2col.rowCount < 2 * im2col.chunksPerPixel * warmUpRowCount * threadGroupCount)
        return std::nullopt;
    return candidate;
}

void PersistentLstmKernel::runForward(const __half* frames, const void* packedWeights,
                                      __half* hidden) const {
    const int channelCount = frameLayout_.chunksPerChannelBlock * kChunkSize;
    const PlanarMatrix stepFrames(const_cast<__half*>(frames),
                                  int64_t{spec_.framesPerStep} * spec_.shape.getPixelCount(),
                                  channelCount);
    const PersistentLstmArguments arguments{
        .frames = {frameLayout_, {stepFrames, stepFrames}, config_, spec_.sequenceLength},
        .weights = static_cast<const uint4*>(packedWeights),
        .bias = plan_.getBias(packedWeights),
        .hidden = hidden,
        .rowsPerGroup = ceilDiv(frameLayout_.rowCount, blockCount_ * config_.threadGroupCount),
        .ringRowCount = ringRowCount_};
    launchKernel(gpu_, selectPersistentKernel(frameLayout_.chunksPerChannelBlock), blockCount_,
                 config_.threadGroupCount * kWarpGroupThreadCount, config_.sharedBytes, arguments);
}

}  // namespace mscred::fused
