#pragma once

#include "cuda/runtime/cuda_command_graph.h"

namespace mscred::cuda {

/// The base class of the CUDA backends, which implements every Backend operation except the layers.
/// It runs on the CUDA device that is current when it is constructed.
class CudaBackend : public Backend {
public:
    const Device& getDevice() const { return device_; }
    int getCurrentQueue() const { return streamPool_.getCurrentQueue(); }
    /// Returns the stream of the selected queue. Call it for each launch, because the stream
    /// changes while a CommandGraph is recorded.
    cudaStream_t getStream() const { return streamPool_.getStream(getCurrentQueue()); }
    /// Replaces the stream of queue 0 by `externalStream`, which the caller (such as PyTorch) owns.
    void setExternalStream(cudaStream_t externalStream) {
        streamPool_.replaceFirstStream(externalStream);
    }

    Buffer allocateBuffer(size_t byteCount, MemorySpace memorySpace) override;
    size_t getAvailableBytes() const override;
    void zeroMemory(void* memory, size_t byteCount) override;
    void copyToDevice(void* destination, const void* source, size_t byteCount) override;
    void copyToHost(void* destination, const void* source, size_t byteCount) override;

    // The following operations are defined in common_operations.cu and signatures.cu.
    void copyMemory(void* destination, const void* source, size_t byteCount) override;
    void injectFaults(const FaultInjectionView& injection, float* perturbedRows) override;
    void computeSignatures(const SignatureSpec& spec, const float* series,
                           const int32_t* frameEndRows, const Tensor& frames) override;
    void computeSensorErrors(const CellErrorSpec& spec, const Tensor& observed,
                             const Tensor& reconstructed, SensorError* errors) override;
    void computeLossGradient(const Tensor& target, const Tensor& output, bool hasSelu, float scale,
                             const Tensor& gradient, float* rowLosses) override;
    void applyAdamStep(const AdamStep* step, const float* gradients, float* weights,
                       float* firstMoments, float* secondMoments, int64_t parameterCount) override;

    void selectQueue(int queueIndex) override { streamPool_.selectQueue(queueIndex); }
    void waitForQueue(int queueIndex) override { streamPool_.waitForQueue(queueIndex); }

    std::unique_ptr<CommandGraph> recordGraph(std::function<void()> enqueueOperations) override;
    void beginStage(Stage stage) override { streamPool_.beginStage(stage); }
    StageTimes collectStageTimes() override;

protected:
    CudaBackend();

private:
    void copyAndRecordTime(void* destination, const void* source, size_t byteCount);

    Device device_ = Device::queryCurrent();
    StreamPool streamPool_;
    StageProfiler profiler_;
    Event transferStart_ = makeEvent(true), transferEnd_ = makeEvent(true);
};

}  // namespace mscred::cuda
