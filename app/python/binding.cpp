// The C interface that mscred/_native.py calls. Python has validated every shape. Each function
// returns null, or an error message that stays valid until the thread's next error.

#include <algorithm>

#include "app/python/error_capture.h"
#include "app/python/operations.h"
#include "core/base/errors.h"
#include "core/cpu/cpu_backend.h"
#ifdef MSCRED_WITH_CUDA
#include "cuda/cuda_backends.h"
#endif

namespace mscred::binding {

struct Engine {
    std::unique_ptr<Backend> backend;
    /// Enqueues subsequent operations on `stream`, which is PyTorch's current CUDA stream.
    std::function<void(void* stream)> setStream = [](void* /*stream*/) {};
    void (*transposeParameters)(std::span<const Parameter>, float* flatParameters, CopyDirection,
                                void* stream) =
        [](std::span<const Parameter> parameters, float* flatParameters, CopyDirection direction,
           void* /*stream*/) { transposeParametersOnHost(parameters, flatParameters, direction); };
};

namespace {

Engine makeCudaEngine([[maybe_unused]] const char* name, [[maybe_unused]] int deviceIndex) {
#ifdef MSCRED_WITH_CUDA
    cuda::checkCudaStatus(cudaSetDevice(deviceIndex));
    auto backend = cuda::makeBackend(name);
    const auto setStream = [deviceIndex, &cudaBackend = *backend](void* stream) {
        cuda::checkCudaStatus(cudaSetDevice(deviceIndex));
        cudaBackend.selectQueue(0);  // A failed call may have left another queue selected.
        cudaBackend.setExternalStream(static_cast<cudaStream_t>(stream));
    };
    return {std::move(backend), setStream, transposeParametersOnDevice};
#else
    throw BackendError("the package was built without the CUDA toolkit");
#endif
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

/// An engine lives as long as the process.
const char* mscredCreateEngine(const char* name, int deviceIndex, int threadCount,
                               Engine** engine) {
    return captureErrorMessage([&] {
        *engine = new Engine(std::string_view(name) == "cpu"
                                 ? Engine{makeCpuBackend({.threadCount = threadCount})}
                                 : makeCudaEngine(name, deviceIndex));
    });
}

const char* mscredCreateOperation(Engine* engine, void* stream, const OperationRequest* request,
                                  Operation** operation, size_t* savedByteCount,
                                  size_t* scratchByteCount) {
    return captureErrorMessage([&] {
        engine->setStream(stream);
        *operation = makeOperation(*engine->backend, *request).release();
        *savedByteCount = (*operation)->getSavedByteCount();
        *scratchByteCount = (*operation)->getScratchByteCount();
    });
}

const char* mscredDestroyOperation(Operation* operation) {
    return captureErrorMessage([&] { delete operation; });
}

/// Runs the forward pass if `buffers->dy` is null. Otherwise runs the backward pass and writes the
/// weight gradients to `parameters`.
const char* mscredRunOperation(Engine* engine, void* stream, Operation* operation,
                               const OperationBuffers* buffers, const Parameter* parameters,
                               int parameterCount) {
    return captureErrorMessage([&] {
        const CopyDirection direction =
            buffers->dy == nullptr ? CopyDirection::ToEngine : CopyDirection::ToTorch;
        const ParameterCopyCallback copyParameters = [&](float* flatParameters) {
            engine->transposeParameters({parameters, parameters + parameterCount}, flatParameters,
                                        direction, stream);
        };
        engine->setStream(stream);
        if (direction == CopyDirection::ToEngine)
            operation->runForward(*buffers, copyParameters);
        else
            operation->runBackward(*buffers, copyParameters);
    });
}

const char* mscredComputeSignatures(Engine* engine, void* stream, int isCorrelation,
                                    const int32_t* scaleLengths, const float* series,
                                    const int32_t* frameEndRows, float* frames,
                                    const int32_t* shape) {
    return captureErrorMessage([&] {
        SignatureSpec spec{
            isCorrelation != 0 ? SignatureKind::Correlation : SignatureKind::InnerProduct,
            shape[3]};
        std::copy_n(scaleLengths, spec.scaleCount, spec.scaleLengths);
        engine->setStream(stream);
        engine->backend->computeSignatures(spec, series, frameEndRows,
                                           makeDenseTensor(frames, shape));
    });
}
}
#pragma GCC visibility pop

}  // namespace mscred::binding
