// The kernels that all CUDA backends use outside the layers. Each makes a single pass, with one
// thread for each element or a few lanes for each sum, so that even one window occupies many
// multiprocessors.

#include <algorithm>
#include <bit>

#include "cuda/runtime/cuda_backend.h"
#include "cuda/runtime/launch.cuh"

namespace mscred::cuda {
namespace {

/// Within a graph, a kernel copies up to this size faster than a copy engine can be scheduled.
constexpr size_t kMaxKernelCopyBytes = 128 << 10;

__global__ void copyWords(uint32_t* destination, const uint32_t* source, int wordCount) {
    if (getGlobalThreadIndex() < wordCount)
        destination[getGlobalThreadIndex()] = source[getGlobalThreadIndex()];
}

__global__ void writePerturbedWindows(FaultInjectionView injection, int64_t elementCount,
                                      float* __restrict__ perturbedRows) {
    const int64_t i = getGlobalThreadIndex();
    if (i >= elementCount) return;
    const auto row = static_cast<int>(i / injection.sensorCount);
    perturbedRows[i] = injection.getPerturbedValue(
        row / injection.windowRowCount, row % injection.windowRowCount, i % injection.sensorCount);
}

/// Returns log2 of the number of lanes, at most a warp, that share a sum of `termCount` terms.
int computeLog2LaneCount(int termCount) {
    return std::bit_width(static_cast<unsigned>(std::min(termCount, kWarpSize) - 1));
}

/// Computes the row sum and the diagonal element of the cell errors, `errors` [windows, sensors,
/// scales]. A group of 2^log2LaneCount lanes computes each element.
__global__ void sumSensorErrors(CellErrorSpec spec, const float* __restrict__ observed,
                                const float* __restrict__ reconstructed, int sensorCount,
                                int scaleCount, unsigned sumCount, int log2LaneCount,
                                SensorError* __restrict__ errors) {
    const auto sumIndex = static_cast<unsigned>(getGlobalThreadIndex() >> log2LaneCount);
    const int laneCount = 1 << log2LaneCount;
    const int lane = threadIdx.x & (laneCount - 1);
    const unsigned row = sumIndex / scaleCount;
    const int sensor = row % sensorCount;
    const int64_t windowOffset = int64_t{row - sensor} * sensorCount * scaleCount;
    float rowSum = 0, diagonal = 0;
    if (sumIndex < sumCount) {
#pragma unroll 4
        for (int otherSensor = lane; otherSensor < sensorCount; otherSensor += laneCount) {
            const int cellIndex =
                (sensor * sensorCount + otherSensor) * scaleCount + sumIndex % scaleCount;
            const float error =
                computeCellError(spec, cellIndex, observed[windowOffset + cellIndex],
                                 reconstructed[windowOffset + cellIndex]);
            rowSum += error;
            if (otherSensor == sensor) diagonal = error;
        }
    }
    rowSum = sumOverLanes(rowSum, laneCount);
    if (sumIndex < sumCount && lane == (sensor & (laneCount - 1)))
        errors[sumIndex] = {rowSum, diagonal};
}

/// Adds sum((output - target)^2) of each row to `rowLosses`, and writes
/// gradient = scale * (output - target), times the SELU derivative if `hasSelu`. A group of
/// 2^log2LaneCount lanes computes each row.
__global__ void computeRowLossGradients(const float* __restrict__ target,
                                        const float* __restrict__ output, bool hasSelu, float scale,
                                        int64_t rowCount, int rowLength, int log2LaneCount,
                                        float* __restrict__ gradient,
                                        float* __restrict__ rowLosses) {
    const int64_t row = getGlobalThreadIndex() >> log2LaneCount;
    const int laneCount = 1 << log2LaneCount;
    const int lane = threadIdx.x & (laneCount - 1);
    float rowSum = 0;
    if (row < rowCount) {
#pragma unroll 4
        for (int column = lane; column < rowLength; column += laneCount) {
            const int64_t offset = row * rowLength + column;
            const float difference = output[offset] - target[offset];
            rowSum += difference * difference;
            gradient[offset] =
                scale * difference * (hasSelu ? computeSeluDerivative(output[offset]) : 1.0F);
        }
    }
    rowSum = sumOverLanes(rowSum, laneCount);
    if (row < rowCount && lane == 0) rowLosses[row] += rowSum;
}

__global__ void updateAdamElements(const AdamStep* __restrict__ step,
                                   const float* __restrict__ gradients, float* __restrict__ weights,
                                   float* __restrict__ firstMoments,
                                   float* __restrict__ secondMoments, int64_t parameterCount) {
    const int64_t i = getGlobalThreadIndex();
    if (i >= parameterCount) return;
    float weight = weights[i], firstMoment = firstMoments[i], secondMoment = secondMoments[i];
    applyAdamUpdate(*step, gradients[i], weight, firstMoment, secondMoment);
    weights[i] = weight;
    firstMoments[i] = firstMoment;
    secondMoments[i] = secondMoment;
}

}  // namespace

void CudaBackend::copyMemory(void* destination, const void* source, size_t byteCount) {
    const auto alignmentBits =
        reinterpret_cast<uintptr_t>(destination) | reinterpret_cast<uintptr_t>(source) | byteCount;
    if (byteCount > kMaxKernelCopyBytes || alignmentBits % sizeof(uint32_t) != 0)
        return checkCudaStatus(
            cudaMemcpyAsync(destination, source, byteCount, cudaMemcpyDefault, getStream()));
    const int wordCount = static_cast<int>(byteCount / sizeof(uint32_t));
    launchLinearGrid(copyWords, wordCount, getStream(), static_cast<uint32_t*>(destination),
                     static_cast<const uint32_t*>(source), wordCount);
}

void CudaBackend::injectFaults(const FaultInjectionView& injection, float* perturbedRows) {
    const int64_t elementCount =
        int64_t{injection.windowCount} * injection.windowRowCount * injection.sensorCount;
    launchLinearGrid(writePerturbedWindows, elementCount, getStream(), injection, elementCount,
                     perturbedRows);
}

void CudaBackend::computeSensorErrors(const CellErrorSpec& spec, const Tensor& observed,
                                      const Tensor& reconstructed, SensorError* errors) {
    const int64_t sumCount = int64_t{observed.imageCount} * observed.height * observed.channelCount;
    // Each lane sums about four cells or more, which amortises its index arithmetic.
    const int log2LaneCount = computeLog2LaneCount(ceilDiv(observed.width, 4));
    launchLinearGrid(sumSensorErrors, sumCount << log2LaneCount, getStream(), spec,
                     observed.getData<float>(), reconstructed.getData<float>(), observed.height,
                     observed.channelCount, static_cast<unsigned>(sumCount), log2LaneCount, errors);
}

void CudaBackend::computeLossGradient(const Tensor& target, const Tensor& output, bool hasSelu,
                                      float scale, const Tensor& gradient, float* rowLosses) {
    const int64_t rowCount = int64_t{target.imageCount} * target.height;
    const int rowLength = target.width * target.channelCount;
    const int log2LaneCount = computeLog2LaneCount(rowLength);
    launchLinearGrid(computeRowLossGradients, rowCount << log2LaneCount, getStream(),
                     target.getData<float>(), output.getData<float>(), hasSelu, scale, rowCount,
                     rowLength, log2LaneCount, gradient.getData<float>(), rowLosses);
}

void CudaBackend::applyAdamStep(const AdamStep* step, const float* gradients, float* weights,
                                float* firstMoments, float* secondMoments, int64_t parameterCount) {
    launchLinearGrid(updateAdamElements, parameterCount, getStream(), step, gradients, weights,
                     firstMoments, secondMoments, parameterCount);
}

}  // namespace mscred::cuda
