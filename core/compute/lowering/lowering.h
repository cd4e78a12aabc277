#pragma once

#include <variant>

#include "core/compute/backend.h"
#include "core/compute/lowering/lstm_elements.h"
#include "core/compute/strided_view.h"

/// Implements the layers in Float32 as im2col, GEMM, col2im and element-wise operations. The
/// backends that use it differ only in their KernelLauncher.
namespace mscred::lowering {

template <typename T>
using Matrix = StridedView<T, int>;

/// Describes c[m, n] = a[m, k] * b[k, n] for row-major matrices.
struct GemmProblem {
    int m, n, k;
    Matrix<const float> a, b;
    Matrix<float> c;
    /// This flag is set for a weight gradient: `a` is stored as [k, m], k is large, and `c` is
    /// dense and may be accumulated into.
    bool isTransposed = false;
    bool accumulate = false;
};

struct Workspace {
    float* data;
    int64_t elementCount;
};

using ElementwiseOperation =
    std::variant<Im2col<1>, Im2col<4>, Col2im<1>, Col2im<4>, ApplyEpilogue, Transpose, StridedSum,
                 CellForward, Softmax, AttentionSum, SoftmaxBackward, CellBackward>;

/// Each function enqueues its kernels on the backend's selected queue.
class KernelLauncher {
public:
    virtual ~KernelLauncher() = default;
    virtual void runGemm(const GemmProblem& problem, Workspace workspace) = 0;
    virtual void runElementwise(const ElementwiseOperation& operation) = 0;
    /// Computes dotProducts[window, step] = <states.hidden[step, window], featureMaps[window]>.
    virtual void computeHiddenDotProducts(const LstmStates& states, const Tensor& featureMaps,
                                          float* dotProducts) = 0;
};

struct LoweringTarget {
    Backend& backend;
    KernelLauncher& kernels;
    /// The size limit of the im2col buffer. Images are processed in groups that fit it, or one at a
    /// time if a single image exceeds it.
    size_t columnBufferBytes;
};

std::unique_ptr<ConvLayer> makeLoweredConv(const LoweringTarget& target, const ConvSpec& spec);
std::unique_ptr<LstmLayer> makeLoweredLstm(const LoweringTarget& target, const LstmSpec& spec);

}  // namespace mscred::lowering
