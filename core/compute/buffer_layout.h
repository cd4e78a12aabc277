#pragma once

#include <cstddef>

#include "core/compute/host_device.h"

namespace mscred {

/// Assigns consecutive offsets to arrays of T within one buffer. Offsets and lengths count
/// elements, and each array starts at a multiple of `kAlignmentBytes`.
template <typename T, size_t kAlignmentBytes>
class BufferLayout {
public:
    int64_t reserveElements(int64_t elementCount) {
        const int64_t offset = elementCount_;
        elementCount_ += roundUp(elementCount, kAlignmentBytes / sizeof(T));
        return offset;
    }
    int64_t getElementCount() const { return elementCount_; }
    size_t getByteCount() const { return elementCount_ * sizeof(T); }

private:
    int64_t elementCount_ = 0;
};

}  // namespace mscred
