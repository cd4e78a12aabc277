#include "cuda/runtime/cuda_backend.h"

#include <cstdlib>
#include <cstring>
#include <utility>

#include "core/base/thread_pool.h"

namespace mscred::cuda {

CudaBackend::CudaBackend() {
    const char* stageTimesSetting = std::getenv("MSCRED_STAGE_TIMES");
    profiler_.isEnabled =
        stageTimesSetting == nullptr || std::string_view(stageTimesSetting) != "0";
}

Buffer CudaBackend::allocateBuffer(size_t byteCount, MemorySpace memorySpace) {
    void* memory = nullptr;
    if (memorySpace == MemorySpace::Device) {
        checkCudaStatus(cudaMalloc(&memory, byteCount));
        return {memory, cudaFree};
    }
    checkCudaStatus(cudaHostAlloc(&memory, byteCount, cudaHostAllocMapped));
    return {memory, cudaFreeHost};
}

size_t CudaBackend::getAvailableBytes() const {
    size_t availableBytes = 0;
    size_t totalBytes = 0;
    checkCudaStatus(cudaMemGetInfo(&availableBytes, &totalBytes));
    return availableBytes;
}

void CudaBackend::zeroMemory(void* memory, size_t byteCount) {
    checkCudaStatus(cudaMemsetAsync(memory, 0, byteCount, getStream()));
}

// The driver copies pageable host memory to a pinned buffer on one thread, which reaches a tenth of
// the bus bandwidth. Uploads of 32 MiB or more therefore fill a pinned buffer on several threads.
void CudaBackend::copyToDevice(void* destination, const void* source, size_t byteCount) {
    constexpr size_t kBytesPerTask = 1 << 20;
    constexpr size_t kPinnedBufferBytes = 8 * kBytesPerTask;
    if (byteCount < 4 * kPinnedBufferBytes)
        return copyAndRecordTime(destination, source, byteCount);
    const Buffer pinnedBuffer = allocateBuffer(kPinnedBufferBytes, MemorySpace::Staging);
    ThreadPool pool(std::min<int>(getUsableCoreCount(), kPinnedBufferBytes / kBytesPerTask));
    for (size_t copiedBytes = 0; copiedBytes < byteCount; copiedBytes += kPinnedBufferBytes) {
        const size_t blockBytes = std::min(kPinnedBufferBytes, byteCount - copiedBytes);
        pool.runTasks(ceilDiv(blockBytes, kBytesPerTask),
                      [&](int64_t taskIndex, int /*workerIndex*/) {
                          const size_t taskOffset = taskIndex * kBytesPerTask;
                          std::memcpy(static_cast<char*>(pinnedBuffer.get()) + taskOffset,
                                      static_cast<const char*>(source) + copiedBytes + taskOffset,
                                      std::min(kBytesPerTask, blockBytes - taskOffset));
                      });
        copyAndRecordTime(static_cast<char*>(destination) + copiedBytes, pinnedBuffer.get(),
                          blockBytes);
    }
}

void CudaBackend::copyToHost(void* destination, const void* source, size_t byteCount) {
    copyAndRecordTime(destination, source, byteCount);
}

// With cudaMemcpyDefault, CUDA infers the direction of the copy from the two addresses.
void CudaBackend::copyAndRecordTime(void* destination, const void* source, size_t byteCount) {
    checkCudaStatus(cudaEventRecord(transferStart_.get(), getStream()));
    checkCudaStatus(
        cudaMemcpyAsync(destination, source, byteCount, cudaMemcpyDefault, getStream()));
    checkCudaStatus(cudaEventRecord(transferEnd_.get(), getStream()));
    profiler_.stageTimes[Stage::Transfers] += measureElapsedSeconds(transferStart_, transferEnd_);
}

std::unique_ptr<CommandGraph> CudaBackend::recordGraph(std::function<void()> enqueueOperations) {
    return std::make_unique<CudaCommandGraph>(streamPool_, profiler_, std::move(enqueueOperations));
}

StageTimes CudaBackend::collectStageTimes() {
    checkCudaStatus(cudaStreamSynchronize(getStream()));
    for (CudaCommandGraph* graph : profiler_.graphs) graph->collectTiming();
    return std::exchange(profiler_.stageTimes, {});
}

}  // namespace mscred::cuda
