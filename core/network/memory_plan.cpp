#include "core/network/memory_plan.h"

#include <format>

#include "core/base/errors.h"

namespace mscred {

void requireAvailableMemory(const Backend& backend, size_t byteCount) {
    const size_t availableBytes = backend.getAvailableBytes();
    if (byteCount <= availableBytes) return;
    constexpr size_t kMebibyte = size_t{1} << 20;
    throw BackendError(
        "insufficient-memory", backend.getName(),
        std::format(
            "The network needs {} MiB of memory on the {} backend, which has {} MiB free. The "
            "requirement grows with the batch size, the width and the number of sensors.",
            ceilDiv(byteCount, kMebibyte), backend.getName(), availableBytes / kMebibyte));
}

Buffer MemoryPlan::allocateBuffers(Backend& backend) const {
    requireAvailableMemory(backend, getTotalBytes());
    Buffer buffer = backend.allocateBuffer(getTotalBytes(), MemorySpace::Device);
    bindBuffers(buffer.get());
    return buffer;
}

void MemoryPlan::bindBuffers(void* memory) const {
    for (const auto& assignPointer : assignments_) assignPointer(static_cast<std::byte*>(memory));
}

}  // namespace mscred
