#pragma once

#include "core/cpu/parallel_executor.h"

namespace mscred::cpu {

/// The right-hand operand [depth, columns] of a GEMM, stored as consecutive column panels.
class PackedMatrix {
public:
    PackedMatrix(const KernelTable& kernels, int depth, int columnCount)
        : kernels_(kernels), depth_(depth), columnCount_(columnCount) {}

    int getPaddedColumnCount() const { return roundUp(columnCount_, kernels_.laneCount); }
    int64_t getElementCount() const { return int64_t{depth_} * getPaddedColumnCount(); }
    int getPanelCount() const { return ceilDiv(columnCount_, kernels_.getPanelWidth()); }
    IndexRange getPanel(int64_t index) const {
        return IndexRange{0, getPaddedColumnCount()}.getSegment(index, kernels_.getPanelWidth());
    }

    void packMatrix(const ParallelExecutor& executor, const float* source, ptrdiff_t depthStride,
                    ptrdiff_t columnStride, float* packed) const {
        constexpr int kDepthPerTask = 64;
        executor.runTasks(
            getPanelCount() * ceilDiv(depth_, kDepthPerTask),
            [&](int64_t index, int /*workerIndex*/) {
                const IndexRange columns = getPanel(index % getPanelCount());
                const IndexRange depthRange =
                    IndexRange{0, depth_}.getSegment(index / getPanelCount(), kDepthPerTask);
                float* destination =
                    packed + columns.first * depth_ + depthRange.first * columns.size();
                for (int64_t k = depthRange.first; k < depthRange.end; ++k) {
                    for (int64_t n = columns.first; n < columns.end; ++n) {
                        *destination++ =
                            n < columnCount_ ? source[k * depthStride + n * columnStride] : 0.0F;
                    }
                }
            });
    }

    void runGemm(ConstMatrixView a, int64_t rowCount, const float* packed, MatrixView c) const {
        for (int index = 0; index < getPanelCount(); ++index) {
            const IndexRange columns = getPanel(index);
            kernels_.runGemm({.a = a,
                              .b = {packed + columns.first * depth_, columns.size()},
                              .c = c.getSubview(0, columns.first),
                              .rowCount = static_cast<int>(rowCount),
                              .columnCount = static_cast<int>(columns.size()),
                              .depth = depth_});
        }
    }

private:
    const KernelTable& kernels_;
    int depth_;
    int columnCount_;
};

}  // namespace mscred::cpu
