// The cuda-shared backend. It adds the same products in the same order as cuda-global, but reuses
// each loaded value many times:
//
// - A block copies a panel of a and a panel of b into shared memory, where each value is used for a
//   whole row or column of the block's tile of c.
// - A thread keeps up to 8 x 8 accumulators in registers, so four 16-byte loads feed 64
//   multiply-adds.
// - The panels are double-buffered: the next pair loads while the current pair is multiplied.

#include "cuda/im2col/im2col_backend.h"

namespace mscred::cuda {
namespace {

using Float4 = lowering::ChannelVector<4>;

/// A block computes a kTileSize x kTileSize tile of c. Each of its threads computes
/// kRowVectorCount x kColumnVectorCount sub-tiles of 4 x 4 elements.
template <int kSize, int kDepthPerPanel, int kRowVectors, int kColumnVectors, int kMinBlocks>
struct TileConfig {
    static constexpr int kTileSize = kSize, kPanelDepth = kDepthPerPanel,
                         kResidentBlockCount = kMinBlocks;
    static constexpr int kRowVectorCount = kRowVectors, kColumnVectorCount = kColumnVectors;
    static constexpr int kThreadRowCount = kTileSize / (4 * kRowVectorCount),
                         kThreadColumnCount = kTileSize / (4 * kColumnVectorCount);
    static constexpr int kThreadCount = kThreadRowCount * kThreadColumnCount;
    /// One Float4 of padding in each row reduces bank conflicts when a panel is stored transposed.
    using Panel = Float4[kPanelDepth][kTileSize / 4 + 1];
};

using LargeTiles = TileConfig<128, 16, 2, 2, 2>;
using MediumTiles = TileConfig<64, 16, 2, 1, 4>;
using SmallTiles = TileConfig<32, 32, 1, 1, 8>;

template <typename T>
bool isFloat4Aligned(lowering::Matrix<T> matrix, int columnCount) {
    return reinterpret_cast<uintptr_t>(matrix.data) % sizeof(Float4) == 0 &&
           matrix.pitch % 4 == 0 && columnCount % 4 == 0;
}

/// Copies one thread's elements of successive panels from global to shared memory, through
/// registers. A panel is [k, outer] in shared memory, where the outer dimension is m for a and n
/// for b. kIsKContiguous means that the matrix is [outer, k] in global memory, and must be
/// transposed.
template <typename Config, bool kIsKContiguous, bool kIsVectorised>
class PanelLoader {
public:
    __device__ PanelLoader(lowering::Matrix<const float> matrix, int firstOuterIndex, int outerSize,
                           int firstK)
        : pitch_(matrix.pitch), remainingOuterSize_(outerSize - firstOuterIndex) {
        nextPanel_ =
            matrix.data +
            int64_t{(kIsKContiguous ? firstOuterIndex : firstK) + getRowIndex(0)} * pitch_ +
            (kIsKContiguous ? firstK : firstOuterIndex) + getColumnIndex();
    }

    /// Loads the next panel into registers. Elements beyond the matrix or `remainingDepth` are
    /// zero.
    __device__ void loadPanel(int remainingDepth) {
        const int remainingColumnCount =
            (kIsKContiguous ? remainingDepth : remainingOuterSize_) - getColumnIndex();
#pragma unroll
        for (int i = 0; i < kVectorsPerThread; ++i) {
            const float* source = nextPanel_ + int64_t{i * kRowsPerIteration} * pitch_;
            const bool isInBounds =
                getRowIndex(i) < (kIsKContiguous ? remainingOuterSize_ : remainingDepth);
            if constexpr (kIsVectorised) {
                registers_[i] = {};
                if (isInBounds && remainingColumnCount > 0)
                    registers_[i] = *reinterpret_cast<const Float4*>(source);
            } else {
#pragma unroll
                for (int e = 0; e < 4; ++e)
                    registers_[i].values[e] =
                        isInBounds && e < remainingColumnCount ? source[e] : 0.0F;
            }
        }
        nextPanel_ += kIsKContiguous ? Config::kPanelDepth : int64_t{Config::kPanelDepth} * pitch_;
    }

    __device__ void storePanel(typename Config::Panel& panel) const {
#pragma unroll
        for (int i = 0; i < kVectorsPerThread; ++i) {
            if constexpr (kIsKContiguous) {
#pragma unroll
                for (int e = 0; e < 4; ++e)
                    panel[getColumnIndex() + e][getRowIndex(i) / 4].values[getRowIndex(i) % 4] =
                        registers_[i].values[e];
            } else {
                panel[getRowIndex(i)][getColumnIndex() / 4] = registers_[i];
            }
        }
    }

private:
    static constexpr int kVectorsPerRow =
        (kIsKContiguous ? Config::kPanelDepth : Config::kTileSize) / 4;
    static constexpr int kRowsPerIteration = Config::kThreadCount / kVectorsPerRow;
    static constexpr int kVectorsPerThread =
        Config::kTileSize * Config::kPanelDepth / 4 / Config::kThreadCount;

    // These indices refer to the panel in its global-memory orientation.
    static __device__ int getRowIndex(int i) {
        return threadIdx.x / kVectorsPerRow + i * kRowsPerIteration;
    }
    static __device__ int getColumnIndex() { return threadIdx.x % kVectorsPerRow * 4; }

    const float* nextPanel_;
    int pitch_;
    int remainingOuterSize_;
    Float4 registers_[kVectorsPerThread];
};

/// One thread's accumulators. Its sub-tiles are interleaved with those of the other threads, so
/// that a warp reads consecutive Float4 vectors from shared memory and writes consecutive vectors
/// of c.
template <typename Config>
class ThreadTile {
public:
    __device__ void accumulateProducts(const typename Config::Panel& a,
                                       const typename Config::Panel& b) {
#pragma unroll
        for (int k = 0; k < Config::kPanelDepth; ++k) {
            Float4 aVectors[Config::kRowVectorCount], bVectors[Config::kColumnVectorCount];
#pragma unroll
            for (int i = 0; i < Config::kRowVectorCount; ++i) aVectors[i] = a[k][getVectorRow(i)];
#pragma unroll
            for (int j = 0; j < Config::kColumnVectorCount; ++j)
                bVectors[j] = b[k][getVectorColumn(j)];
#pragma unroll
            for (int r = 0; r < 4 * Config::kRowVectorCount; ++r)
#pragma unroll
                for (int c = 0; c < 4 * Config::kColumnVectorCount; ++c)
                    accumulators_[r][c / 4].values[c % 4] +=
                        aVectors[r / 4].values[r % 4] * bVectors[c / 4].values[c % 4];
        }
    }

    template <bool kIsVectorised>
    __device__ void storeResults(const GemmProblem& problem, int firstRow, int firstColumn) {
#pragma unroll
        for (int r = 0; r < 4 * Config::kRowVectorCount; ++r)
#pragma unroll
            for (int j = 0; j < Config::kColumnVectorCount; ++j) {
                const int row = firstRow + 4 * getVectorRow(r / 4) + r % 4;
                const int column = firstColumn + 4 * getVectorColumn(j);
                if (row >= problem.m || column >= problem.n) continue;
                float* destination = problem.c.data +
                                     (int64_t{blockIdx.y} * problem.m + row) * problem.c.pitch +
                                     column;
                if (kIsVectorised && !problem.accumulate) {
                    *reinterpret_cast<Float4*>(destination) = accumulators_[r][j];
                    continue;
                }
#pragma unroll
                for (int e = 0; e < 4; ++e)
                    if (column + e < problem.n)
                        destination[e] = accumulators_[r][j].values[e] +
                                         (problem.accumulate ? destination[e] : 0);
            }
    }

private:
    static __device__ int getVectorRow(int i) {
        return threadIdx.x / Config::kThreadColumnCount + i * Config::kThreadRowCount;
    }
    static __device__ int getVectorColumn(int j) {
        return threadIdx.x % Config::kThreadColumnCount + j * Config::kThreadColumnCount;
    }

    Float4 accumulators_[4 * Config::kRowVectorCount][Config::kColumnVectorCount] = {};
};

template <typename Config, bool kIsTransposed, bool kIsVectorised>
__global__ void __launch_bounds__(Config::kThreadCount, Config::kResidentBlockCount)
    multiplyFromSharedMemory(GemmProblem problem, int splitDepth) {
    __shared__ typename Config::Panel panelsA[2], panelsB[2];
    const int columnTileCount = ceilDiv(problem.n, Config::kTileSize);
    const int firstRow = blockIdx.x / columnTileCount * Config::kTileSize;
    const int firstColumn = blockIdx.x % columnTileCount * Config::kTileSize;
    const int firstK = blockIdx.y * splitDepth;
    PanelLoader<Config, !kIsTransposed, kIsVectorised> aLoader(problem.a, firstRow, problem.m,
                                                               firstK);
    PanelLoader<Config, false, kIsVectorised> bLoader(problem.b, firstColumn, problem.n, firstK);
    ThreadTile<Config> tile;

    int remainingDepth = min(splitDepth, problem.k - firstK);
    aLoader.loadPanel(remainingDepth);
    bLoader.loadPanel(remainingDepth);
    for (int bufferIndex = 0; remainingDepth > 0; bufferIndex ^= 1) {
        // Double buffering needs only one barrier: slower threads still read the other buffer.
        aLoader.storePanel(panelsA[bufferIndex]);
        bLoader.storePanel(panelsB[bufferIndex]);
        __syncthreads();
        remainingDepth -= Config::kPanelDepth;
        aLoader.loadPanel(remainingDepth);
        bLoader.loadPanel(remainingDepth);
        tile.accumulateProducts(panelsA[bufferIndex], panelsB[bufferIndex]);
    }
    tile.template storeResults<kIsVectorised>(problem, firstRow, firstColumn);
}

class SharedMemoryBackend final : public Im2colBackend {
    std::string getName() const override { return "cuda-shared"; }

    /// Larger tiles reuse more data. This selects the largest for which c fills at least 2/3 of the
    /// tiles' area and the blocks occupy at least 3/4 of the multiprocessors.
    void runGemm(const GemmProblem& problem, Workspace workspace) override {
        const bool isVectorised =
            isFloat4Aligned(problem.a, problem.isTransposed ? problem.m : problem.k) &&
            isFloat4Aligned(problem.b, problem.n) && isFloat4Aligned(problem.c, problem.n);
        const auto isTileSizeEfficient = [&](int tileSize) {
            const int64_t tileCount =
                int64_t{ceilDiv(problem.m, tileSize)} * ceilDiv(problem.n, tileSize);
            return int64_t{problem.m} * problem.n * 3 >= tileCount * tileSize * tileSize * 2 &&
                   tileCount * getMaxSplitCount(problem, workspace) * 4 >=
                       getDevice().multiprocessorCount * 3;
        };
        if (isVectorised && isTileSizeEfficient(LargeTiles::kTileSize))
            launchTiledGemm<LargeTiles, true>(problem, workspace);
        else if (isVectorised && isTileSizeEfficient(MediumTiles::kTileSize))
            launchTiledGemm<MediumTiles, true>(problem, workspace);
        else if (isVectorised)
            launchTiledGemm<SmallTiles, true>(problem, workspace);
        else
            launchTiledGemm<SmallTiles, false>(problem, workspace);
    }

    template <typename Config, bool kIsVectorised>
    void launchTiledGemm(const GemmProblem& problem, Workspace workspace) {
        launchGemm({problem.isTransposed ? multiplyFromSharedMemory<Config, true, kIsVectorised>
                                         : multiplyFromSharedMemory<Config, false, kIsVectorised>,
                    Config::kTileSize, Config::kTileSize, Config::kThreadCount,
                    Config::kResidentBlockCount},
                   problem, workspace);
    }
};

}  // namespace

std::unique_ptr<CudaBackend> makeSharedMemoryBackend() {
    return std::make_unique<SharedMemoryBackend>();
}

}  // namespace mscred::cuda
