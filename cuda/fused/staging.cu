#include "core/base/errors.h"
#include "cuda/fused/fused_backend.h"
#include "cuda/fused/staging.cuh"

namespace mscred::fused {
namespace {

/// Loads one chunk of a tensor of any element type. Channels beyond the tensor's are zero.
__device__ __forceinline__ void loadChunk(const Tensor& tensor, int64_t pixel, int channel,
                                          float (&values)[kChunkSize]) {
    const int64_t offset = pixel * tensor.pitch + channel;
    if (isChunked(tensor.type, tensor.channelCount)) {
        const auto halves = HalfChunk::loadFrom(tensor.getData<__half>() + offset);
#pragma unroll
        for (int i = 0; i < kChunkSize; ++i) values[i] = halves[i];
        return;
    }
#pragma unroll
    for (int i = 0; i < kChunkSize; ++i) {
        values[i] = 0.0F;
        if (channel + i >= tensor.channelCount) continue;
        values[i] = tensor.type == ElementType::Float32
                        ? tensor.getData<float>()[offset + i]
                        : __half2float(tensor.getData<__half>()[offset + i]);
    }
}

__global__ void convertChunks(const Tensor source, const Tensor destination, int chunksPerPixel) {
    synchroniseGridDependency();
    const int index = blockIdx.x * blockDim.x + threadIdx.x;
    const int pixel = index / chunksPerPixel;
    if (pixel >= destination.getPixelCount()) return;
    float values[kChunkSize];
    loadChunk(source, pixel, index % chunksPerPixel * kChunkSize, values);
    storeChunk(destination, pixel, index % chunksPerPixel * kChunkSize, values);
}

}  // namespace

size_t getStagingBytes(ElementType type, int imageCount, const FeatureMapShape& shape) {
    if (isChunked(type, shape.channelCount)) return 0;
    return sizeof(__half) * imageCount * shape.getPixelCount() *
           roundUp(shape.channelCount, kChunkSize);
}

void requireChunkAlignment(const Tensor& tensor) {
    const bool isAligned =
        tensor.pitch % kChunkSize == 0 && reinterpret_cast<uintptr_t>(tensor.data) % 16 == 0;
    if (isAligned || !isChunked(tensor.type, tensor.channelCount)) return;
    throw BackendError(
        "cuda-fused requires the address and the pixel pitch of a float16 tensor to be "
        "multiples of 16 bytes; the pitch is " +
        std::to_string(tensor.pitch) + " elements.");
}

Tensor getStagedView(const Tensor& tensor, void* stagingBuffer) {
    requireChunkAlignment(tensor);
    if (isChunked(tensor.type, tensor.channelCount)) return tensor;
    const int channelCount = roundUp(tensor.channelCount, kChunkSize);
    return {stagingBuffer, ElementType::Float16, tensor.imageCount, tensor.height,
            tensor.width,  channelCount,         channelCount};
}

Tensor stageTensor(const CudaBackend& gpu, const Tensor& tensor, void* stagingBuffer) {
    const Tensor view = getStagedView(tensor, stagingBuffer);
    convertTensor(gpu, tensor, view);
    return view;
}

void convertTensor(const CudaBackend& gpu, const Tensor& source, const Tensor& destination) {
    if (source.data == destination.data) return;
    constexpr int kThreadCount = 256;
    const int chunksPerPixel = ceilDiv(destination.channelCount, kChunkSize);
    launchKernel(gpu, convertChunks,
                 ceilDiv(destination.getPixelCount() * chunksPerPixel, kThreadCount), kThreadCount,
                 0, source, destination, chunksPerPixel);
}

}  // namespace mscred::fused

void mscred::cuda::loadFusedKernel() {
    loadKernel(reinterpret_cast<const void*>(fused::convertChunks));
}
