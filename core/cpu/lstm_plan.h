#pragma once

#include "core/cpu/parallel_executor.h"

namespace mscred::cpu {

/// The tile count of a forward chunk, which is small enough for the transformed inputs to stay in
/// cache across channel blocks. A backward chunk may be larger, because each one also has to
/// accumulate into the weight gradient.
inline constexpr int kMinTilesPerChunk = 32;

/// The shapes, work partitioning and buffer offsets of one ConvLSTM layer.
///
/// Channels are padded with zeros and divided into blocks of one SIMD vector. The four gates of a
/// block are adjacent in memory, so the task that computes them can also update those cells. The
/// input and recurrent kernels form one matrix, whose rows are the channels of x followed by the
/// channels of h.
///
/// Work is divided at three levels: a group is a set of windows that run through all steps
/// together, a chunk is the tile rows of one GEMM, and a strip is the tile rows of one cell update.
struct LstmPlan {
    LstmPlan(CpuContext& context, const LstmSpec& spec);

    CpuContext& context;
    const KernelTable& kernels;
    LstmSpec spec;

    int channelsPerBlock;
    int paddedChannelCount;  ///< A multiple of channelsPerBlock.
    int blockCount;
    int gatesPerBlock;       ///< The matrix columns of one block: 4 * channelsPerBlock.
    int concatChannelCount;  ///< The padded channels of x and h together.
    int panelCount;          ///< The number of GEMM panels across those channels.
    int64_t pixelCount;      ///< The number of pixels in one feature map.
    int64_t floatsPerMap;

    Tiling tiling;
    /// Describes the kernel taps that overlap the feature map as a feature map of one tile, so that
    /// the tile transforms also apply to the weights.
    Tiling kernelTiling;
    int tapCount;
    int pointCount;
    const WinogradTransforms& transforms;

    /// The maximum number of tile rows that are transformed and multiplied at once.
    int tileRowsPerChunk;
    /// The maximum number of tile rows whose gates are buffered at once, which fit in the L1 cache.
    int tileRowsPerStrip;

    /// The maximum number of windows in a forward group: as many as fit in one chunk, but at
    /// least 1. A group runs through all steps before the next, so its states stay in cache.
    int windowsPerGroup;
    /// The number of windows whose states are stored at the same time.
    int forwardStateSlotCount;
    /// Each backward group accumulates its own weight gradient. This count therefore determines the
    /// summation order and must not depend on the thread count.
    int backwardGroupCount;
    /// The number of chunks in each backward group, which exceeds 1 only for a group of one window.
    int backwardChunkCount;

    /// Training uses the transformed weights only once in each direction, so each pass packs its
    /// own form of them, and both forms share one region of the scratch buffer.
    struct : FloatBufferLayout {
        /// The forward shape is [blocks, points, concatChannelCount, gatesPerBlock]. The backward
        /// shape is [points, blocks * gatesPerBlock, panel channels] for each panel.
        int64_t weights = 0;
        int64_t bias = 0;  ///< [blocks, gatesPerBlock]
    } packedLayout;

    struct : FloatBufferLayout {
        int64_t x = 0;                  ///< Present only if needsInputPadding().
        int64_t hidden = 0, cells = 0;  ///< [steps, windows, pixels, channels]
        int64_t gates = 0;              ///< [steps, blocks, windows, pixels, gatesPerBlock]
        int64_t attention = 0;          ///< [windows, steps]
    } savedLayout;

    /// The layout of the private region that each worker has in the scratch buffer.
    struct : FloatBufferLayout {
        int64_t inputs = 0, sums = 0, stripBuffer = 0;
    } workerLayout;

    /// The layout of the region that each running backward group has in the scratch buffer.
    struct : FloatBufferLayout {
        int64_t dy = 0, dHidden = 0, dCells = 0, dx = 0, dAttentionLogits = 0, inputs = 0,
                dPreactivations = 0;
    } groupLayout;

    struct : FloatBufferLayout {
        int64_t workerBuffers = 0, groupBuffers = 0, packedWeights = 0;
        int64_t y = 0;  ///< [forwardStateSlotCount, pixels, channels]
        /// Scoring only. `cells` has the shape of `y`, and `hidden` has that shape for each step.
        int64_t hidden = 0, cells = 0;
        /// Scoring only. `x` is the padded input, and `projections` has the shape
        /// [blocks, frames, pixels, gatesPerBlock].
        int64_t x = 0, projections = 0;
        /// For each backward group, the kernel gradient and then the bias gradient. The former has
        /// the shape [blocks, taps, concatChannelCount, gatesPerBlock].
        int64_t gradients = 0;
    } scratchLayout;

    int64_t getKernelFloatCount() const {
        return int64_t{tapCount} * concatChannelCount * blockCount * gatesPerBlock;
    }
    int64_t getGradientFloatCount() const {
        return getKernelFloatCount() + blockCount * gatesPerBlock;
    }
    bool needsInputPadding() const { return paddedChannelCount != spec.shape.channelCount; }
    IndexRange getPanel(int64_t panelIndex) const {
        return IndexRange{0, concatChannelCount}.getSegment(panelIndex, kernels.getPanelWidth());
    }

    /// Returns a view at `data` of the transformed tiles of one chunk, with `columnCount` columns.
    WinogradPlanes makeChunkPlanes(float* data, int columnCount) const;
    float* getPackedMemory(const LayerBuffers& buffers) const;
    float* getWorkerMemory(const LayerBuffers& buffers, int workerIndex) const;
    /// `workerIndex` is the caller index of the executor that runs the group.
    float* getGroupMemory(const LayerBuffers& buffers, int64_t groupIndex, int workerIndex) const;
    /// Returns the frames with padded channels, as the input transform reads them.
    MatrixView getInputFrames(const LayerBuffers& buffers, const Tensor& x) const;
    /// Returns the saved gates [windows * pixels, gatesPerBlock] of `step` and `blockIndex`.
    MatrixView getSavedGates(const LayerBuffers& buffers, int step, int64_t blockIndex) const;
    /// `offset` is savedLayout.hidden or savedLayout.cells.
    MatrixView getSavedState(const LayerBuffers& buffers, int64_t offset, int step) const;

private:
    int64_t getChunkFloatCount(int columnCount) const;

    void planMemory();
};

/// The arguments that all passes over a ConvLSTM layer share.
struct LstmPassContext {
    const LstmPlan& plan;
    const LayerBuffers& buffers;
    const ParallelExecutor& executor;
};

enum class PassDirection { Forward, Backward };

void packLstmWeights(const LstmPassContext& passContext, PassDirection direction);
void runLstmForward(const LstmPassContext& passContext, const Tensor& x, const Tensor& y);
/// Computes `dx`, and stores the partial weight gradient of each backward group in the scratch
/// buffer for sumLstmGradients().
void runLstmBackward(const LstmPassContext& passContext, const Tensor& x, const Tensor& dy,
                     const Tensor& dx);
void sumLstmGradients(const LstmPassContext& passContext, float* dWeights);

}  // namespace mscred::cpu
