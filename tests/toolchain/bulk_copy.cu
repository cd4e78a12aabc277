// cuda_toolchain_test.sh inspects the machine code of this kernel.

#include "cuda/fused/ptx.cuh"

__global__ void copyToSharedMemory(const uint4* source, int byteCount) {
    const uint32_t address = mscred::fused::getDynamicSharedAddress();
    mscred::fused::copyBulkAsync(address, source, byteCount, address + byteCount, 0);
}
