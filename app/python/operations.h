#pragma once

#include "app/python/parameter_transpose.h"
#include "core/compute/backend.h"

// One interface to the layers and to the whole network, on dense Float32 tensors that the caller
// owns. mscred/_native.py mirrors the two structs and the enum.

namespace mscred::binding {

enum class OperationKind : int32_t { Conv, ConvTransposed, Lstm, Network };

struct OperationRequest {
    OperationKind kind;
    int32_t isTraining;
    int32_t inputShape[4];  ///< Images, height, width and channels.
    int32_t outputShape[4];
    /// The kernel size and stride of a convolution, or the sequence length and width of the
    /// network, whose windows are independent in training and consecutive otherwise.
    int32_t options[2];
};

/// The buffers have the alignment of PyTorch's allocator. On the host that is 64 bytes, which
/// suffices for every SIMD target.
struct OperationBuffers {
    float* x;
    float* y;
    void* saved;  ///< Kept from runForward() to runBackward(), which may overwrite it.
    void* scratch;
    float* dy;
    float* dx;  ///< May be null, except for the ConvLSTM.
};

/// Writes the weights to the array in the forward pass; reads their gradients in the backward pass.
using ParameterCopyCallback = std::function<void(float* flatParameters)>;

class Operation {
public:
    virtual ~Operation() = default;
    virtual size_t getSavedByteCount() const = 0;
    virtual size_t getScratchByteCount() const = 0;
    virtual void runForward(const OperationBuffers& buffers,
                            const ParameterCopyCallback& readWeights) = 0;
    virtual void runBackward(const OperationBuffers& buffers,
                             const ParameterCopyCallback& writeGradients) = 0;
};

std::unique_ptr<Operation> makeOperation(Backend& backend, const OperationRequest& request);

Tensor makeDenseTensor(float* data, const int32_t* shape);

}  // namespace mscred::binding
