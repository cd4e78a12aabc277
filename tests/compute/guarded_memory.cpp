#include "tests/compute/guarded_memory.h"

#include <QtCore/qfloat16.h>

#include <cmath>

namespace mscred::testing {
namespace {

constexpr size_t kGuardBytes = 4096;
constexpr unsigned char kPoison = 0xFF;  // All bits set is a NaN in both element types.

/// Returns the number of bytes from the first element of `tensor` to the end of its last.
size_t getExtentBytes(const Tensor& tensor) {
    return tensor.getByteCount() -
           (tensor.pitch - tensor.channelCount) * getElementBytes(tensor.type);
}

/// Calls visit(dense index, element) on a host copy of the tensor's extent.
template <typename Visit>
void forEachElement(const Tensor& tensor, void* hostCopy, Visit visit) {
    const auto visitElements = [&](auto* elements) {
        for (int64_t p = 0; p < tensor.getPixelCount(); ++p)
            for (int c = 0; c < tensor.channelCount; ++c)
                visit(p * tensor.channelCount + c, elements[p * tensor.pitch + c]);
    };
    if (tensor.type == ElementType::Float32)
        visitElements(static_cast<float*>(hostCopy));
    else
        visitElements(static_cast<qfloat16*>(hostCopy));
}

}  // namespace

void* GuardedMemory::allocatePoisoned(const std::string& name, size_t byteCount) {
    const std::vector<unsigned char> poison(byteCount + 2 * kGuardBytes, kPoison);
    const Buffer buffer = backend_.allocateBuffer(poison.size(), MemorySpace::Device);
    backend_.copyToDevice(buffer.get(), poison.data(), poison.size());
    allocations_.push_back({name, buffer, byteCount});
    return static_cast<std::byte*>(buffer.get()) + kGuardBytes;
}

Tensor GuardedMemory::allocatePoisoned(const std::string& name, int imageCount,
                                       FeatureMapShape shape, ElementType type,
                                       ChannelPadding padding) {
    const int pitch = padding.leadingCount + shape.channelCount + padding.trailingCount;
    Tensor paddedTensor{nullptr, type, imageCount, shape.height, shape.width, pitch, pitch};
    paddedTensor.data = allocatePoisoned(name, paddedTensor.getByteCount());
    Allocation& allocation = allocations_.back();
    allocation.pixelBytes = pitch * getElementBytes(type);
    allocation.writableBegin = padding.leadingCount * getElementBytes(type);
    allocation.writableEnd = allocation.writableBegin + shape.channelCount * getElementBytes(type);
    return paddedTensor.sliceChannels(padding.leadingCount, shape.channelCount);
}

Tensor GuardedMemory::uploadTensor(const std::string& name, const reference::FeatureMaps& maps,
                                   ElementType type, ChannelPadding padding) {
    const Tensor tensor = allocatePoisoned(name, maps.imageCount, maps.shape, type, padding);
    std::vector<unsigned char> hostCopy(getExtentBytes(tensor), kPoison);
    forEachElement(tensor, hostCopy.data(), [&]<typename T>(int64_t index, T& element) {
        element = T(static_cast<float>(maps.values[index]));
    });
    backend_.copyToDevice(tensor.data, hostCopy.data(), hostCopy.size());
    return tensor;
}

Tensor GuardedMemory::uploadTensor(const std::string& name, const reference::Values& values) {
    return uploadTensor(name, {1, {1, 1, static_cast<int>(values.size())}, values});
}

void GuardedMemory::poisonAllocation(const void* memory) {
    for (const Allocation& allocation : allocations_) {
        std::byte* start = static_cast<std::byte*>(allocation.buffer.get()) + kGuardBytes;
        if (start != memory || allocation.byteCount == 0) continue;
        const std::vector<unsigned char> poison(allocation.byteCount, kPoison);
        backend_.copyToDevice(start, poison.data(), poison.size());
    }
}

reference::Values GuardedMemory::downloadTensor(const Tensor& tensor) {
    std::vector<unsigned char> hostCopy(getExtentBytes(tensor));
    backend_.copyToHost(hostCopy.data(), tensor.data, hostCopy.size());
    reference::Values values(tensor.getPixelCount() * tensor.channelCount);
    forEachElement(tensor, hostCopy.data(), [&](int64_t index, const auto& element) {
        values[index] = static_cast<float>(element);
    });
    return values;
}

void GuardedMemory::checkGuards(FailureCollector& failures) {
    const auto isIntact = [](const unsigned char* begin, size_t count) {
        return std::all_of(begin, begin + count,
                           [](unsigned char byte) { return byte == kPoison; });
    };
    for (const auto& [name, buffer, byteCount, pixelBytes, writableBegin, writableEnd] :
         allocations_) {
        std::vector<unsigned char> hostCopy(byteCount + 2 * kGuardBytes);
        backend_.copyToHost(hostCopy.data(), buffer.get(), hostCopy.size());
        const unsigned char* start = hostCopy.data() + kGuardBytes;
        failures.expectTrue(isIntact(hostCopy.data(), kGuardBytes),
                            "out-of-bounds write before " + name);
        failures.expectTrue(isIntact(start + byteCount, kGuardBytes),
                            "out-of-bounds write after " + name);
        bool isPaddingIntact = true;
        for (size_t offset = 0; offset < byteCount && writableEnd - writableBegin < pixelBytes;
             offset += pixelBytes)
            isPaddingIntact = isPaddingIntact && isIntact(start + offset, writableBegin) &&
                              isIntact(start + offset + writableEnd, pixelBytes - writableEnd);
        failures.expectTrue(isPaddingIntact,
                            "out-of-bounds write to the channel padding of " + name);
    }
}

reference::FeatureMaps generateNoiseMaps(int imageCount, FeatureMapShape shape, uint32_t seed) {
    reference::FeatureMaps maps{imageCount, shape};
    maps.values = reference::generateNoise(maps.values.size(), seed, 1.5F);
    for (double& value : maps.values) value = std::round(value * 1024) / 1024;
    return maps;
}

}  // namespace mscred::testing
