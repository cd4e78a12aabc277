#pragma once

#include "core/compute/buffer_layout.h"
#include "core/compute/layers.h"

namespace mscred {

/// Allocates consecutive regions of one buffer, each aligned to kBufferAlignment. If `base` is
/// nullptr, every allocation returns nullptr and getAllocatedBytes() gives the required buffer
/// size.
class BumpAllocator {
public:
    explicit BumpAllocator(void* base) : base_(static_cast<std::byte*>(base)) {}

    template <typename T = void>
    T* allocateBytes(size_t byteCount) {
        const int64_t offset = layout_.reserveElements(byteCount);
        void* allocation = base_ == nullptr ? nullptr : base_ + offset;
        return static_cast<T*>(allocation);
    }
    float* allocateFloats(int64_t elementCount) {
        return allocateBytes<float>(elementCount * sizeof(float));
    }
    size_t getAllocatedBytes() const { return layout_.getByteCount(); }

private:
    std::byte* base_;
    BufferLayout<std::byte, kBufferAlignment> layout_;
};

}  // namespace mscred
