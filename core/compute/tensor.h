#pragma once

#include <cstddef>

#include "core/compute/host_device.h"

namespace mscred {

enum class ElementType { Float32, Float16 };

MSCRED_HOST_DEVICE constexpr size_t getElementBytes(ElementType type) {
    return type == ElementType::Float32 ? 4 : 2;
}

/// A non-owning view of [images, height, width, channels] in a backend's memory. Consecutive pixels
/// are `pitch` elements apart, so the decoder's channel concatenation is two views of one buffer
/// and needs no copy.
struct Tensor {
    void* data = nullptr;
    ElementType type = ElementType::Float32;
    int imageCount = 0;
    int height = 0;
    int width = 0;
    int channelCount = 0;
    int pitch = 0;

    template <typename T>
    MSCRED_HOST_DEVICE T* getData() const {
        return static_cast<T*>(data);
    }
    MSCRED_HOST_DEVICE int64_t getPixelCount() const {
        return int64_t{imageCount} * height * width;
    }
    size_t getByteCount() const { return getPixelCount() * pitch * getElementBytes(type); }

    Tensor sliceImages(int firstIndex, int sliceLength) const {
        Tensor view = makeOffsetView(int64_t{firstIndex} * height * width * pitch);
        view.imageCount = sliceLength;
        return view;
    }

    Tensor sliceChannels(int firstIndex, int sliceLength) const {
        Tensor view = makeOffsetView(firstIndex);
        view.channelCount = sliceLength;
        return view;
    }

private:
    Tensor makeOffsetView(int64_t elementOffset) const {
        Tensor view = *this;
        if (data != nullptr)
            view.data = getData<std::byte>() + elementOffset * getElementBytes(type);
        return view;
    }
};

}  // namespace mscred
