#pragma once

#include <vector>

#include "core/compute/backend.h"
#include "core/compute/buffer_layout.h"

namespace mscred {

/// Throws BackendError, which states the required amount, if `backend` has fewer than `byteCount`
/// bytes available.
void requireAvailableMemory(const Backend& backend, size_t byteCount);

/// Collects all buffers of a job into one allocation, so that insufficient memory is detected
/// before the job starts.
class MemoryPlan {
public:
    /// Reserves `byteCount` bytes. allocateBuffers() or bindBuffers() assigns `pointer`, whose
    /// address must stay valid until then.
    template <typename T>
    void reserveBuffer(T*& pointer, size_t byteCount) {
        assignments_.emplace_back(
            [&pointer, offset = layout_.reserveElements(byteCount)](std::byte* base) {
                pointer = reinterpret_cast<T*>(base + offset);
            });
    }

    size_t getTotalBytes() const { return layout_.getByteCount(); }
    [[nodiscard]] Buffer allocateBuffers(Backend& backend) const;
    /// Assigns the reserved pointers within `memory`, a buffer of getTotalBytes() bytes that the
    /// caller owns. It is the alternative to allocateBuffers().
    void bindBuffers(void* memory) const;

private:
    std::vector<std::function<void(std::byte*)>> assignments_;
    BufferLayout<std::byte, kBufferAlignment> layout_;
};

}  // namespace mscred
