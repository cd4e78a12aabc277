#include <algorithm>

#include "cuda/runtime/cuda_backend.h"
#include "cuda/runtime/launch.cuh"

namespace mscred::cuda {
namespace {

constexpr int kMaxTileSize = 32;
constexpr int kSharedRowCount = 64;
constexpr int kCellsPerThread = 4;

/// Computes `frames` [frames, sensors, sensors, scales]. A block computes a kTileSize x kTileSize
/// tile of one frame, and a thread four cells of one column. All scales end at the frame's end row,
/// so one backward pass over the rows of `series` accumulates the sums for all of them.
template <SignatureKind kKind, int kTileSize>
__global__ void computeSignatureTiles(const __grid_constant__ SignatureSpec spec,
                                      const float* __restrict__ series, const int32_t* frameEndRows,
                                      int sensorCount, float* __restrict__ frames) {
    __shared__ __align__(16) float rowSensorValues[kSharedRowCount][kTileSize];
    __shared__ float columnSensorValues[kSharedRowCount][kTileSize];
    const int firstRowSensor = blockIdx.z * kTileSize;
    const int firstColumnSensor = blockIdx.y * kTileSize;
    const int x = threadIdx.x;
    const int y = threadIdx.y * kCellsPerThread;
    const float* endRowValues = series + int64_t{frameEndRows[blockIdx.x]} * sensorCount;
    float* cells =
        frames + ((int64_t{blockIdx.x} * sensorCount + firstRowSensor + y) * sensorCount +
                  firstColumnSensor + x) *
                     spec.scaleCount;

    float productSums[kCellsPerThread] = {}, rowSquareSums[kCellsPerThread] = {},
          columnSquareSum = 0;
    for (int scale = 0, lag = 0; scale < spec.scaleCount; ++scale) {
        const int scaleLength = spec.scaleLengths[scale];
        while (lag < scaleLength) {
            if (lag % kSharedRowCount == 0) {
                __syncthreads();
                const int rowCount = min(kSharedRowCount, spec.getMaxScaleLength() - lag);
#pragma unroll 8
                for (int row = threadIdx.y; row < rowCount; row += blockDim.y) {
                    const float* values = endRowValues - int64_t{lag + row} * sensorCount;
                    rowSensorValues[row][x] = values[min(firstRowSensor + x, sensorCount - 1)];
                    columnSensorValues[row][x] =
                        values[min(firstColumnSensor + x, sensorCount - 1)];
                }
                __syncthreads();
            }
            const int firstRow = lag % kSharedRowCount;
            const int endRow = min(firstRow + scaleLength - lag, kSharedRowCount);
#pragma unroll 5
            for (int row = firstRow; row < endRow; ++row) {
                const float b = columnSensorValues[row][x];
                columnSquareSum += b * b;
#pragma unroll
                for (int i = 0; i < kCellsPerThread; ++i) {
                    const float a = rowSensorValues[row][y % kTileSize + i];
                    productSums[i] += a * b;
                    rowSquareSums[i] += a * a;
                }
            }
            lag += endRow - firstRow;
        }
        const float inverseLength = 1.0F / scaleLength;
#pragma unroll
        for (int i = 0; i < kCellsPerThread; ++i) {
            if (y >= kTileSize || firstRowSensor + y + i >= sensorCount ||
                firstColumnSensor + x >= sensorCount)
                break;
            const float meanProduct = productSums[i] * inverseLength;
            const float gain = computeSignatureGain(kKind, rowSquareSums[i] * inverseLength) *
                               computeSignatureGain(kKind, columnSquareSum * inverseLength);
            cells[i * sensorCount * spec.scaleCount + scale] =
                firstRowSensor + y + i == firstColumnSensor + x
                    ? computeSignatureDiagonal(kKind, meanProduct)
                    : meanProduct * gain;
        }
    }
}

template <int kTileSize>
void launchSignatureKernel(const SignatureSpec& spec, const float* series,
                           const int32_t* frameEndRows, const Tensor& frames, cudaStream_t stream) {
    const auto kernel = spec.kind == SignatureKind::Correlation
                            ? computeSignatureTiles<SignatureKind::Correlation, kTileSize>
                            : computeSignatureTiles<SignatureKind::InnerProduct, kTileSize>;
    const int tilesPerSide = ceilDiv(frames.width, kTileSize);
    // The smallest tile needs less than a warp. The surplus threads only load shared memory.
    const dim3 blockDimensions(kTileSize,
                               std::max(kTileSize / kCellsPerThread, kWarpSize / kTileSize));
    kernel<<<dim3(frames.imageCount, tilesPerSide, tilesPerSide), blockDimensions, 0, stream>>>(
        spec, series, frameEndRows, frames.width, frames.getData<float>());
    checkLaunch();
}

}  // namespace

void CudaBackend::computeSignatures(const SignatureSpec& spec, const float* series,
                                    const int32_t* frameEndRows, const Tensor& frames) {
    const int sensorCount = frames.width;
    if (sensorCount <= 8)
        return launchSignatureKernel<8>(spec, series, frameEndRows, frames, getStream());
    const bool hasLessPadding = roundUp(sensorCount, 16) < roundUp(sensorCount, kMaxTileSize) &&
                                sensorCount < 3 * kMaxTileSize;
    if (hasLessPadding)
        return launchSignatureKernel<16>(spec, series, frameEndRows, frames, getStream());
    launchSignatureKernel<kMaxTileSize>(spec, series, frameEndRows, frames, getStream());
}

}  // namespace mscred::cuda
