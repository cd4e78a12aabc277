#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "core/base/stage_times.h"
#include "core/compute/cell_math.h"
#include "core/compute/fault_math.h"
#include "core/compute/layers.h"
#include "core/compute/residual_math.h"
#include "core/compute/signature_math.h"

namespace mscred {

/// Owns an allocation that is aligned to kBufferAlignment. It must be released before its backend
/// is destroyed.
using Buffer = std::shared_ptr<void>;

enum class MemorySpace {
    Device,   ///< The memory in which the backend computes.
    Staging,  ///< Host memory that copyMemory() accesses asynchronously.
};

struct BackendOptions {
    int threadCount = 0;  ///< For the cpu backend; 0 selects all usable cores.
    /// A backend with long-running operations polls this token within them and throws
    /// CancelledError.
    std::stop_token stopToken;
};

/// A fixed sequence of backend operations that is recorded once and launched many times.
class CommandGraph {
public:
    virtual ~CommandGraph() = default;
    /// Enqueues one execution after all previously enqueued work, and may return before it has
    /// completed.
    virtual void launchAsync() = 0;
    /// Blocks until the latest launch of this graph, if any, has completed.
    virtual void waitForCompletion() = 0;
};

/// The number of execution queues. Operations on different queues may run concurrently.
inline constexpr int kQueueCount = 6;

/// Executes layer-sized operations on one device. Only one thread may call it at a time, and the
/// operations take effect in call order. Failures throw BackendError.
class Backend {
public:
    virtual ~Backend() = default;

    virtual std::string getName() const = 0;
    /// Returns the fastest element type for activations between layers. Every backend also accepts
    /// Float32.
    virtual ElementType getActivationType() const { return ElementType::Float32; }
    /// Returns the number of matrix cells per scoring batch (windowCount * sensorCount^2) that
    /// saturates the device for a network of the given `width`.
    virtual int64_t getScoringBatchCellCount(int width) const = 0;

    virtual Buffer allocateBuffer(size_t byteCount, MemorySpace memorySpace) = 0;
    virtual size_t getAvailableBytes() const = 0;
    virtual void zeroMemory(void* memory, size_t byteCount) = 0;
    /// Copies within Device memory, or between Device and Staging memory.
    virtual void copyMemory(void* destination, const void* source, size_t byteCount) = 0;
    /// These two functions copy between Device memory and arbitrary host memory. They block until
    /// all previously enqueued work and the copy have completed.
    virtual void copyToDevice(void* destination, const void* source, size_t byteCount) = 0;
    virtual void copyToHost(void* destination, const void* source, size_t byteCount) = 0;

    /// The returned layers hold a reference to this backend, which must outlive them.
    virtual std::unique_ptr<ConvLayer> makeConvLayer(const ConvSpec& spec) = 0;
    virtual std::unique_ptr<LstmLayer> makeLstmLayer(const LstmSpec& spec) = 0;

    /// Writes the perturbed rows of every window to `perturbedRows` [windows, windowRowCount,
    /// sensors].
    virtual void injectFaults(const FaultInjectionView& injection, float* perturbedRows) = 0;
    /// Computes the signature matrices of frame f from the rows of `series` [rows, sensors] that
    /// end at frameEndRows[f], inclusive. `frames` is a dense Float32 tensor [frames, sensors,
    /// sensors, scales].
    virtual void computeSignatures(const SignatureSpec& spec, const float* series,
                                   const int32_t* frameEndRows, const Tensor& frames) = 0;
    /// Reduces the cell errors that `spec` defines to `errors` [windows, sensors, scales].
    /// `observed` and `reconstructed` are dense Float32 tensors [windows, sensors, sensors,
    /// scales].
    virtual void computeSensorErrors(const CellErrorSpec& spec, const Tensor& observed,
                                     const Tensor& reconstructed, SensorError* errors) = 0;
    /// Computes gradient = scale * (output - target), multiplied by the SELU derivative at `output`
    /// if `hasSelu`, and adds the sum of (output - target)^2 over each matrix row to `rowLosses`
    /// [windows, sensors]. All three tensors are dense Float32.
    virtual void computeLossGradient(const Tensor& target, const Tensor& output, bool hasSelu,
                                     float scale, const Tensor& gradient, float* rowLosses) = 0;
    virtual void applyAdamStep(const AdamStep* step, const float* gradients, float* weights,
                               float* firstMoments, float* secondMoments,
                               int64_t parameterCount) = 0;

    /// Selects the execution queue, in [0, kQueueCount), for subsequent operations. A sequence of
    /// operations starts and ends on queue 0, which must have waited for every other queue that was
    /// used. A backend may ignore queues and execute all operations in call order.
    virtual void selectQueue(int /*queueIndex*/) {}
    /// Makes the selected queue wait for all operations that have been enqueued on the given queue
    /// so far.
    virtual void waitForQueue(int /*queueIndex*/) {}

    /// Records the operations that `enqueueOperations` issues, whose arguments must not change
    /// between launches. A backend may call the function at every launch or only once.
    virtual std::unique_ptr<CommandGraph> recordGraph(std::function<void()> enqueueOperations) = 0;
    /// Attributes the time of the subsequent operations of a CommandGraph to `stage`.
    virtual void beginStage(Stage stage) = 0;
    /// Waits for all enqueued work, and returns the time spent in command graphs, copyToDevice()
    /// and copyToHost() since the previous call.
    virtual StageTimes collectStageTimes() = 0;
};

}  // namespace mscred
