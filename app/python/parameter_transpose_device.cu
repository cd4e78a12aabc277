#include "app/python/parameter_transpose.h"
#include "cuda/runtime/launch.cuh"

namespace mscred::binding {
namespace {

/// Each entry describes a copy from [outer, middle, inner] to [inner, middle, outer].
struct TransposeBatch {
    struct {
        const float* source;
        float* destination;
        unsigned outer, middle, inner;
        unsigned endBlock;
    } entries[kMaxParameterCount];
};

__global__ void transposeParameters(const __grid_constant__ TransposeBatch batch) {
    int entryIndex = 0;
    while (blockIdx.x >= batch.entries[entryIndex].endBlock) ++entryIndex;
    const auto& entry = batch.entries[entryIndex];
    const unsigned firstBlock = entryIndex > 0 ? batch.entries[entryIndex - 1].endBlock : 0;
    const unsigned index = (blockIdx.x - firstBlock) * cuda::kLinearBlockSize + threadIdx.x;
    const unsigned rowIndex = index / entry.outer;
    if (rowIndex >= entry.middle * entry.inner) return;
    entry.destination[index] =
        entry.source[(index % entry.outer * entry.middle + rowIndex % entry.middle) * entry.inner +
                     rowIndex / entry.middle];
}

}  // namespace

void transposeParametersOnDevice(std::span<const Parameter> parameters, float* flatParameters,
                                 CopyDirection direction, void* stream) {
    TransposeBatch batch{};
    unsigned blockCount = 0;
    auto* nextEntry = batch.entries;
    for (const Parameter& parameter : parameters) {
        blockCount += ceilDiv(parameter.getElementCount(), cuda::kLinearBlockSize);
        const unsigned outputChannelCount = parameter.outputChannelCount;
        const unsigned inputChannelCount = parameter.inputChannelCount;
        const unsigned tapCount = parameter.tapCount;
        if (direction == CopyDirection::ToEngine)
            *nextEntry++ = {parameter.data,    flatParameters, outputChannelCount,
                            inputChannelCount, tapCount,       blockCount};
        else
            *nextEntry++ = {flatParameters,    parameter.data,     tapCount,
                            inputChannelCount, outputChannelCount, blockCount};
        flatParameters += parameter.getElementCount();
    }
    cuda::launchLinearGrid(transposeParameters, int64_t{blockCount} * cuda::kLinearBlockSize,
                           static_cast<cudaStream_t>(stream), batch);
}

}  // namespace mscred::binding
