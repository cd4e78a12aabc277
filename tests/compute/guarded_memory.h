#pragma once

#include "tests/compute/backend_suite.h"

namespace mscred::testing {

/// The numbers of unused channels before and after a tensor's channels in each pixel.
struct ChannelPadding {
    int leadingCount = 0;
    int trailingCount = 0;
};

/// Allocates device memory that is filled with NaN and surrounded by guard bands of NaN, so that
/// tests detect missing writes and out-of-bounds reads and writes.
class GuardedMemory {
public:
    explicit GuardedMemory(Backend& backend) : backend_(backend) {}

    void* allocatePoisoned(const std::string& name, size_t byteCount);
    Tensor allocatePoisoned(const std::string& name, int imageCount, FeatureMapShape shape,
                            ElementType type = ElementType::Float32, ChannelPadding padding = {});
    Tensor uploadTensor(const std::string& name, const reference::FeatureMaps& maps,
                        ElementType type = ElementType::Float32, ChannelPadding padding = {});
    /// Uploads `values` as a one-dimensional Float32 tensor.
    Tensor uploadTensor(const std::string& name, const reference::Values& values);

    template <typename T>
    const T* uploadArray(const std::string& name, std::span<const T> values) {
        void* memory = allocatePoisoned(name, values.size_bytes());
        backend_.copyToDevice(memory, values.data(), values.size_bytes());
        return static_cast<const T*>(memory);
    }

    /// Refills with NaN the allocation for which allocatePoisoned() returned `memory`.
    void poisonAllocation(const void* memory);
    reference::Values downloadTensor(const Tensor& tensor);
    /// Records a failure for each guard band or channel padding that has been overwritten.
    void checkGuards(FailureCollector& failures);

private:
    struct Allocation {
        std::string name;
        Buffer buffer;
        size_t byteCount;  ///< Excludes the guard bands.
        /// Within each pixel of `pixelBytes` bytes, only [writableBegin, writableEnd) may be
        /// written.
        size_t pixelBytes = 1, writableBegin = 0, writableEnd = 1;
    };

    Backend& backend_;
    std::vector<Allocation> allocations_;
};

/// Returns noise that is exactly representable in Float16, so that tensors of both element types
/// receive the same input.
reference::FeatureMaps generateNoiseMaps(int imageCount, FeatureMapShape shape, uint32_t seed);

}  // namespace mscred::testing
