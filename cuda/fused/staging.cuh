#pragma once

#include "core/compute/layers.h"
#include "cuda/fused/half_vector.cuh"
#include "cuda/fused/launch.cuh"
#include "cuda/fused/tiling.h"

// The GEMM kernels read float16 tensors whose channel count is a multiple of kChunkSize. Any other
// tensor, such as a frame with three float32 scales, is first converted to that form in a staging
// buffer.

namespace mscred::fused {

MSCRED_HOST_DEVICE bool isChunked(ElementType type, int channelCount) {
    return type == ElementType::Float16 && channelCount % kChunkSize == 0;
}

/// Returns the size of the staging buffer that stageTensor() needs, or 0 if it needs none.
size_t getStagingBytes(ElementType type, int imageCount, const FeatureMapShape& shape);

/// Throws BackendError if `tensor` satisfies isChunked() but a pixel is not 16-byte aligned.
void requireChunkAlignment(const Tensor& tensor);

/// Returns `tensor` if it satisfies isChunked(), and otherwise a contiguous, padded float16 view of
/// `stagingBuffer` with the same image count, height and width. It copies no values.
Tensor getStagedView(const Tensor& tensor, void* stagingBuffer);
/// Returns getStagedView() after converting the values of `tensor` into it.
Tensor stageTensor(const CudaBackend& gpu, const Tensor& tensor, void* stagingBuffer);
/// Converts `source` into `destination`, unless they have the same address. Channels that `source`
/// lacks are set to zero.
void convertTensor(const CudaBackend& gpu, const Tensor& source, const Tensor& destination);

__device__ __forceinline__ void storeChunk(const Tensor& tensor, int64_t pixel, int channel,
                                           const float (&values)[kChunkSize]) {
    const int64_t offset = pixel * tensor.pitch + channel;
    if (isChunked(tensor.type, tensor.channelCount))
        return storeAsHalves(tensor.getData<__half>() + offset, values);
#pragma unroll
    for (int i = 0; i < kChunkSize; ++i) {
        if (channel + i >= tensor.channelCount) break;
        if (tensor.type == ElementType::Float32) {
            tensor.getData<float>()[offset + i] = values[i];
        } else {
            tensor.getData<uint16_t>()[offset + i] =
                static_cast<uint16_t>(packHalves(values[i], 0.0F));
        }
    }
}

}  // namespace mscred::fused
