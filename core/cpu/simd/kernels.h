#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "core/compute/cell_math.h"
#include "core/compute/conv_geometry.h"
#include "core/compute/strided_view.h"
#include "core/cpu/tiling.h"

// The single-threaded SIMD kernels of the cpu backend. All pitches and strides are in floats.

namespace mscred::cpu {

using MatrixView = StridedView<float>;
using ConstMatrixView = StridedView<const float>;

inline constexpr int kFloatsPerCacheLine = 16;

/// The GEMM processes this many vectors of columns at once, so operands are packed into panels of
/// that width.
inline constexpr int kVectorsPerPanel = 4;

/// Describes c = a * b for each of `batchSize` matrices. Every sum is accumulated in ascending
/// order of the depth index, independently of the shape.
struct GemmProblem {
    ConstMatrixView a;
    ConstMatrixView b;
    MatrixView c;
    int rowCount = 0;
    int columnCount = 0;  ///< A multiple of the vector length.
    int depth = 0;
    ptrdiff_t aDepthStride = 1;  ///< The stride of `a` along the depth axis.
    bool accumulate = false;
    int batchSize = 1;
    ptrdiff_t aBatchStride = 0;
    ptrdiff_t bBatchStride = 0;
    ptrdiff_t cBatchStride = 0;
    /// Memory that the caller accesses next. The GEMM prefetches it while its arithmetic units are
    /// busy.
    std::span<const float> prefetchRange;
};

/// Tiles in the Winograd domain, stored as one plane [tiles, channels] for each transform point.
struct WinogradPlanes {
    MatrixView tiles;
    ptrdiff_t planeStride = 0;

    WinogradPlanes getSubview(ptrdiff_t tile, ptrdiff_t channel) const {
        return {tiles.getSubview(tile, channel), planeStride};
    }
};

/// The tiles and channels that a transform processes. The accompanying feature map view starts at
/// the first pixel of the first tile row.
struct TileRegion {
    Tiling tiling;
    IndexRange tileRows;
    /// A multiple of the vector length. The input transforms also accept
    /// KernelTable::minChannelsPerBlock.
    int channelCount = 0;
};

using ToWinogradTransform = void (*)(const TileRegion&, ConstMatrixView map, const WinogradPlanes&);
/// Computes map = addend + the inverse-transformed tiles.
using FromWinogradTransform = void (*)(const TileRegion&, const WinogradPlanes&,
                                       ConstMatrixView addend, MatrixView map);

/// The input, weight and output transforms of one tile size, and their adjoints for the backward
/// pass.
struct WinogradTransforms {
    ToWinogradTransform transformInput, transformWeights, transformOutputGradient;
    FromWinogradTransform transformOutput, transformWeightGradient, transformInputGradient;
};

/// One channel block of consecutive pixels. Its gates are a dense array [pixelCount, 4,
/// channelCount].
struct CellBlock {
    int pixelCount = 0;
    int channelCount = 0;
    ptrdiff_t pitch = 0;                  ///< The pixel pitch of the states and their gradients.
    const float* previousCell = nullptr;  ///< Null at the first step.
};

/// The element-wise operations that are applied to sums before they are stored in a tensor.
struct Epilogue {
    bool hasSelu = false;
    /// The SELU outputs from which the derivatives of the leading channels are computed.
    ConstMatrixView seluOutputs;
    int seluDerivativeChannelCount = 0;
    bool accumulate = false;
};

struct KernelTable {
    const char* name;
    int laneCount;
    /// Half of `laneCount` if the cells of two pixels can share a vector, and `laneCount`
    /// otherwise.
    int minChannelsPerBlock;

    void (*runGemm)(const GemmProblem&);
    std::array<WinogradTransforms, kMaxTileSize> transforms;  ///< Indexed by tile size - 1.

    /// `gates` receives the activated gates unless it is null.
    void (*updateCells)(const CellBlock&, const float* preactivations, float* gates, float* cell,
                        float* hidden);
    void (*backpropagateCells)(const CellBlock&, const float* gates, const float* dHidden,
                               float* dCell, float* dPreactivations);

    /// Writes one row [taps, channels] of `patches` for each output pixel, and may overwrite up to
    /// one vector beyond the end of that row.
    void (*runIm2col)(const ConvGeometry&, ConstMatrixView convInput, IndexRange outputPixels,
                      MatrixView patches);
    /// Accumulates the patches of `outputRows` into `inputRows` of `convInput`, whose pixel pitch
    /// is a multiple of the vector length. Rows are indexed consecutively across images.
    void (*runCol2im)(const ConvGeometry&, ConstMatrixView patches, IndexRange outputRows,
                      IndexRange inputRows, MatrixView convInput);

    /// Copies `channelCount` floats of each row, and pads each destination row with zeros to its
    /// pitch.
    void (*padRows)(ConstMatrixView source, MatrixView destination, int64_t rowCount,
                    int channelCount);

    void (*storeRows)(ConstMatrixView source, MatrixView destination, int64_t rowCount,
                      int channelCount, const Epilogue&);
    float (*computeDotProduct)(const float* a, const float* b, int64_t elementCount);
    /// Computes sum[i] = the sum over k of weights[k] * terms[k][i], for i in [0, elementCount).
    void (*computeWeightedSum)(const float* const* terms, const float* weights, int termCount,
                               float* sum, int64_t elementCount);
    void (*applyAdamStep)(const AdamStep&, const float* gradients, float* weights,
                          float* firstMoments, float* secondMoments, int64_t elementCount);

    int getPanelWidth() const { return kVectorsPerPanel * laneCount; }
};

/// Returns the kernels for the best instruction set that Highway reports at the time of the call.
const KernelTable& chooseKernels();

}  // namespace mscred::cpu
