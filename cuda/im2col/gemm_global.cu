// The cuda-global backend. One thread computes each element of c, and reads a and b directly from
// global memory.
//
// A warp covers consecutive columns of one row of c, so its reads of b and its writes are
// coalesced, and its read of a is a broadcast. Loads limit this design: each multiply-add needs two
// of them, and a multiprocessor issues only a quarter as many loads as multiply-adds per cycle.

#include "cuda/im2col/im2col_backend.h"

namespace mscred::cuda {
namespace {

constexpr int kBlockRowCount = 8;

template <bool kIsTransposed>
__global__ void __launch_bounds__(kBlockRowCount* kWarpSize)
    multiplyFromGlobalMemory(GemmProblem problem, int splitDepth) {
    const int columnTileCount = ceilDiv(problem.n, kWarpSize);
    const int64_t row = blockIdx.x / columnTileCount * kBlockRowCount + threadIdx.y;
    const int column = blockIdx.x % columnTileCount * kWarpSize + threadIdx.x;
    if (row >= problem.m || column >= problem.n) return;

    const int firstK = blockIdx.y * splitDepth;
    const int endK = min(firstK + splitDepth, problem.k);
    float sum = 0;
#pragma unroll 8
    for (int64_t k = firstK; k < endK; ++k) {
        const float a =
            problem.a.data[kIsTransposed ? k * problem.a.pitch + row : row * problem.a.pitch + k];
        sum += a * problem.b.data[k * problem.b.pitch + column];
    }
    float& c = problem.c.data[(blockIdx.y * problem.m + row) * problem.c.pitch + column];
    c = problem.accumulate ? c + sum : sum;
}

class GlobalMemoryBackend final : public Im2colBackend {
    std::string getName() const override { return "cuda-global"; }

    void runGemm(const GemmProblem& problem, Workspace workspace) override {
        launchGemm({problem.isTransposed ? multiplyFromGlobalMemory<true>
                                         : multiplyFromGlobalMemory<false>,
                    kBlockRowCount, kWarpSize, dim3(kWarpSize, kBlockRowCount), 8},
                   problem, workspace);
    }
};

}  // namespace

std::unique_ptr<CudaBackend> makeGlobalMemoryBackend() {
    return std::make_unique<GlobalMemoryBackend>();
}

}  // namespace mscred::cuda
