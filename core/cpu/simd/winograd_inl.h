// The transforms between feature maps and the Winograd domain. Each computes
// M * tile * transpose(M) independently for every channel, where M is a TransformMatrix.

/// Returns the dot product of row `row` of kMatrix with `values`. After unrolling, the coefficients
/// are compile-time constants, so zeros are eliminated and ones become additions.
template <const TransformMatrix& kMatrix, typename V>
HWY_INLINE V applyMatrixRow(int row, const V* values) {
    const hn::DFromV<V> d;
    int leadingColumn = 0;
#pragma GCC unroll 6
    for (int j = kMatrix.columnCount - 1; j >= 0; --j) {
        const float factor = kMatrix.elements[row][j];
        if (factor == 1 || (factor != 0 && kMatrix.elements[row][leadingColumn] != 1))
            leadingColumn = j;
    }
    V sum = hn::Mul(values[leadingColumn], hn::Set(d, kMatrix.elements[row][leadingColumn]));
#pragma GCC unroll 6
    for (int j = 0; j < kMatrix.columnCount; ++j) {
        const float factor = kMatrix.elements[row][j];
        if (j == leadingColumn || factor == 0) continue;
        sum = factor == 1    ? hn::Add(sum, values[j])
              : factor == -1 ? hn::Sub(sum, values[j])
                             : hn::MulAdd(values[j], hn::Set(d, factor), sum);
    }
    return sum;
}

/// The first pixel of a tile, and the numbers of rows and columns from there to the edges of the
/// feature map.
struct TileOrigin {
    ptrdiff_t pixel;
    int remainingRowCount;
    int remainingColumnCount;
};

/// Iterates over the tiles of a TileRegion in row-major order.
class TileIterator {
public:
    explicit TileIterator(const TileRegion& region)
        : tiling_(region.tiling),
          remainingRowCount_(tiling_.height - region.tileRows.first %
                                                  tiling_.getTileRowsPerImage() *
                                                  tiling_.tileSize) {}

    HWY_INLINE TileOrigin getNextTile() {
        const TileOrigin origin{tileRowFirstPixel_ + x_, remainingRowCount_, tiling_.width - x_};
        x_ += tiling_.tileSize;
        if (x_ >= tiling_.width) {
            x_ = 0;
            tileRowFirstPixel_ += std::min(remainingRowCount_, tiling_.tileSize) * tiling_.width;
            remainingRowCount_ = remainingRowCount_ > tiling_.tileSize
                                     ? remainingRowCount_ - tiling_.tileSize
                                     : tiling_.height;
        }
        return origin;
    }

private:
    Tiling tiling_;
    int remainingRowCount_;
    int x_ = 0;
    ptrdiff_t tileRowFirstPixel_ = 0;
};

template <const TransformMatrix& kMatrix, typename D = FullTag>
void transformToWinograd(const TileRegion& region, ConstMatrixView map,
                         const WinogradPlanes& planes) {
    constexpr int kInputSize = kMatrix.columnCount;
    constexpr int kOutputSize = kMatrix.rowCount;
    const D d;
    const ptrdiff_t rowPitch = region.tiling.width * map.pitch;
    const ptrdiff_t stride = planes.planeStride;
    TileIterator iterator(region);
    for (int64_t tile = 0, tileCount = region.tiling.getTileCount(region.tileRows);
         tile < tileCount; ++tile) {
        const TileOrigin origin = iterator.getNextTile();
        for (int channel = 0; channel < region.channelCount; channel += hn::MaxLanes(d)) {
            const float* source = map.getRow(origin.pixel) + channel;
            hn::Vec<D> intermediate[kOutputSize][kInputSize];
#pragma GCC unroll 6
            for (int y = 0; y < kInputSize; ++y) {
                const int validColumnCount =
                    y < origin.remainingRowCount ? origin.remainingColumnCount : 0;
                hn::Vec<D> row[kInputSize];
#pragma GCC unroll 6
                for (int x = 0; x < kInputSize; ++x) {
                    row[x] = x < validColumnCount
                                 ? hn::LoadU(d, source + y * rowPitch + x * map.pitch)
                                 : hn::Zero(d);
                }
#pragma GCC unroll 6
                for (int j = 0; j < kOutputSize; ++j)
                    intermediate[j][y] = applyMatrixRow<kMatrix>(j, row);
            }
            float* destination = planes.tiles.getRow(tile) + channel;
#pragma GCC unroll 36
            for (int point = 0; point < kOutputSize * kOutputSize; ++point, destination += stride) {
                hn::StoreU(
                    applyMatrixRow<kMatrix>(point % kOutputSize, intermediate[point / kOutputSize]),
                    d, destination);
            }
        }
    }
}

template <const TransformMatrix& kMatrix, typename D = FullTag>
void transformFromWinograd(const TileRegion& region, const WinogradPlanes& planes,
                           ConstMatrixView addend, MatrixView map) {
    constexpr int kInputSize = kMatrix.columnCount;
    constexpr int kOutputSize = kMatrix.rowCount;
    const D d;
    const ptrdiff_t width = region.tiling.width;
    const ptrdiff_t stride = planes.planeStride;
    TileIterator iterator(region);
    for (int64_t tile = 0, tileCount = region.tiling.getTileCount(region.tileRows);
         tile < tileCount; ++tile) {
        const TileOrigin origin = iterator.getNextTile();
        for (int channel = 0; channel < region.channelCount; channel += hn::MaxLanes(d)) {
            const float* source = planes.tiles.getRow(tile) + channel;
            hn::Vec<D> intermediate[kOutputSize][kInputSize];
#pragma GCC unroll 6
            for (int j = 0; j < kInputSize; ++j) {
                hn::Vec<D> column[kInputSize];
#pragma GCC unroll 6
                for (int i = 0; i < kInputSize; ++i, source += stride)
                    column[i] = hn::LoadU(d, source);
#pragma GCC unroll 6
                for (int y = 0; y < kOutputSize; ++y)
                    intermediate[y][j] = applyMatrixRow<kMatrix>(y, column);
            }
#pragma GCC unroll 6
            for (int y = 0; y < kOutputSize; ++y) {
                if (y >= origin.remainingRowCount) break;
                const float* addendAddress = addend.getRow(origin.pixel + y * width) + channel;
                float* destination = map.getRow(origin.pixel + y * width) + channel;
#pragma GCC unroll 6
                for (int x = 0; x < kOutputSize;
                     ++x, addendAddress += addend.pitch, destination += map.pitch) {
                    if (x >= origin.remainingColumnCount) break;
                    hn::StoreU(hn::Add(hn::LoadU(d, addendAddress),
                                       applyMatrixRow<kMatrix>(x, intermediate[y])),
                               d, destination);
                }
            }
        }
    }
}

template <int kTileSize>
struct TileMatrices {
    static constexpr TransformMatrix kInput = makeInputMatrix(kTileSize);
    static constexpr TransformMatrix kWeights = makeWeightMatrix(kTileSize);
    static constexpr TransformMatrix kOutput = makeOutputMatrix(kTileSize);
    static constexpr TransformMatrix kInputAdjoint = kInput.getTranspose();
    static constexpr TransformMatrix kWeightsAdjoint = kWeights.getTranspose();
    static constexpr TransformMatrix kOutputAdjoint = kOutput.getTranspose();
};

template <int kTileSize>
void transformInput(const TileRegion& region, ConstMatrixView map, const WinogradPlanes& planes) {
    constexpr auto& kMatrix = TileMatrices<kTileSize>::kInput;
    (region.channelCount < kLaneCount ? transformToWinograd<kMatrix, NarrowTag>
                                      : transformToWinograd<kMatrix>)(region, map, planes);
}

template <int kTileSize>
void transformInputGradient(const TileRegion& region, const WinogradPlanes& planes,
                            ConstMatrixView addend, MatrixView map) {
    constexpr auto& kMatrix = TileMatrices<kTileSize>::kInputAdjoint;
    const auto kernel = region.channelCount < kLaneCount ? transformFromWinograd<kMatrix, NarrowTag>
                                                         : transformFromWinograd<kMatrix>;
    kernel(region, planes, addend, map);
}

template <int kTileSize>
constexpr WinogradTransforms makeTransforms() {
    using Matrices = TileMatrices<kTileSize>;
    return {.transformInput = transformInput<kTileSize>,
            .transformWeights = transformToWinograd<Matrices::kWeights>,
            .transformOutputGradient = transformToWinograd<Matrices::kOutputAdjoint>,
            .transformOutput = transformFromWinograd<Matrices::kOutput>,
            .transformWeightGradient = transformFromWinograd<Matrices::kWeightsAdjoint>,
            .transformInputGradient = transformInputGradient<kTileSize>};
}
