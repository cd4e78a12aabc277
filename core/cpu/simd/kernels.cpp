#include "core/cpu/simd/kernels.h"

#include <cstring>
#include <utility>

#include "core/compute/layers.h"
#include "core/cpu/simd/winograd_matrices.h"

// The remaining targets are AVX-512, AVX2, NEON and scalar code. The kernels store vectors in
// arrays, which SVE's sizeless types do not allow.
#define HWY_DISABLED_TARGETS \
    (HWY_SSSE3 | HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#define HWY_TARGET_INCLUDE "core/cpu/simd/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mscred::cpu::HWY_NAMESPACE {
namespace {

// These headers have no include guards, because they are compiled once for each instruction set.
#include "core/cpu/simd/vector_inl.h"

#include "core/cpu/simd/vector_access_inl.h"

#include "core/cpu/simd/elementwise_inl.h"
#include "core/cpu/simd/gemm_inl.h"
#include "core/cpu/simd/im2col_inl.h"
#include "core/cpu/simd/lstm_cell_inl.h"
#include "core/cpu/simd/winograd_inl.h"

const KernelTable* getKernelTable() {
    static const KernelTable table{
        .name = HWY_TARGET == HWY_AVX3 ? "AVX-512" : hwy::TargetName(HWY_TARGET),
        .laneCount = kLaneCount,
        .minChannelsPerBlock = kNarrowLaneCount,
        .runGemm = runGemm,
        .transforms = {makeTransforms<1>(), makeTransforms<2>(), makeTransforms<3>(),
                       makeTransforms<4>(), makeTransforms<5>()},
        .updateCells = updateCells,
        .backpropagateCells = backpropagateCells,
        .runIm2col = runIm2col,
        .runCol2im = runCol2im,
        .padRows = padRows,
        .storeRows = storeRows,
        .computeDotProduct = computeDotProduct,
        .computeWeightedSum = computeWeightedSum,
        .applyAdamStep = applyAdamStep};
    return &table;
}

}  // namespace
}  // namespace mscred::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mscred::cpu {

HWY_EXPORT(getKernelTable);

const KernelTable& chooseKernels() {
    return *HWY_DYNAMIC_DISPATCH(getKernelTable)();
}

}  // namespace mscred::cpu
#endif
