// The GEMM kernel. Each micro-kernel keeps a block of sums in registers, loads consecutive rows of
// b, and broadcasts the elements of a.

constexpr bool kHas32Registers = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64;
constexpr int kVectorsPerBlock = kHas32Registers ? kVectorsPerPanel : 2;

constexpr int getMaxBlockRowCount(int vectorCount) {
    return vectorCount <= kVectorsPerBlock / 2 ? 8 : 6;
}

/// The current operand and prefetch addresses of a GEMM.
struct GemmCursor {
    const float* a;
    const float* b;
    float* c;
    /// The prefetch address in the next matrix b of the batch, which may be in main memory.
    const float* nextB;
    ptrdiff_t nextBStride;
    const float* prefetchAddress;
    int prefetchLineCount;  ///< The cache lines to prefetch for each block.
};

template <int kRowCount, int kVectorCount>
void multiplyBlocks(const GemmProblem& problem, GemmCursor& cursor, int blockCount) {
    const ptrdiff_t aPitch = problem.a.pitch;
    const ptrdiff_t cPitch = problem.c.pitch;
    for (; blockCount > 0;
         --blockCount, cursor.a += kRowCount * aPitch, cursor.c += kRowCount * cPitch) {
        for (int line = 0; line < cursor.prefetchLineCount;
             ++line, cursor.prefetchAddress += kFloatsPerCacheLine) {
            __builtin_prefetch(cursor.prefetchAddress, 0, 2);
        }
        Vec sums[kRowCount * kVectorCount];
#pragma GCC unroll 24
        for (int i = 0; i < kRowCount * kVectorCount; ++i) sums[i] = hn::Zero(kFullTag);

        const float* a = cursor.a;
        const float* b = cursor.b;
        const float* nextB = cursor.nextB;
        int remainingDepth = problem.depth;
        do {
            Vec row[kVectorCount];
#pragma GCC unroll 4
            for (int v = 0; v < kVectorCount; ++v) row[v] = loadVector(b + v * kLaneCount);
            __builtin_prefetch(nextB, 0, 2);
#pragma GCC unroll 24
            for (int i = 0; i < kRowCount * kVectorCount; ++i) {
                const Vec factor = hn::Set(kFullTag, a[i / kVectorCount * aPitch]);
                sums[i] = hn::MulAdd(factor, row[i % kVectorCount], sums[i]);
            }
            a += problem.aDepthStride;
            b += problem.b.pitch;
            nextB += cursor.nextBStride;
        } while (--remainingDepth > 0);
        cursor.nextB = nextB;

        float* const c = cursor.c;
        if (problem.accumulate) {
#pragma GCC unroll 24
            for (int i = 0; i < kRowCount * kVectorCount; ++i) {
                sums[i] = hn::Add(sums[i], loadVector(c + i / kVectorCount * cPitch +
                                                      i % kVectorCount * kLaneCount));
            }
        }
#pragma GCC unroll 24
        for (int i = 0; i < kRowCount * kVectorCount; ++i) {
            storeVector(sums[i], c + i / kVectorCount * cPitch + i % kVectorCount * kLaneCount);
        }
    }
}

using MicroKernel = void (*)(const GemmProblem&, GemmCursor&, int blockCount);

template <int kVectorCount, int... kRowIndices>
MicroKernel selectMicroKernel(int rowCount,
                              std::integer_sequence<int, kRowIndices...> /*rowIndices*/) {
    static constexpr MicroKernel kKernelsByRowCount[] = {
        multiplyBlocks<kRowIndices + 1, kVectorCount>...};
    return kKernelsByRowCount[rowCount - 1];
}

template <int kVectorCount = kVectorsPerBlock>
MicroKernel selectMicroKernel(int rowCount, int vectorCount) {
    if constexpr (kVectorCount > 1) {
        if (vectorCount < kVectorCount)
            return selectMicroKernel<kVectorCount - 1>(rowCount, vectorCount);
    }
    return selectMicroKernel<kVectorCount>(
        rowCount, std::make_integer_sequence<int, getMaxBlockRowCount(kVectorCount)>());
}

void runGemm(const GemmProblem& problem) {
    for (int column = 0; column < problem.columnCount; column += kVectorsPerBlock * kLaneCount) {
        const int vectorCount =
            std::min((problem.columnCount - column) / kLaneCount, kVectorsPerBlock);
        // The blocks have nearly equal row counts, because a last block of few rows would have too
        // few independent sums to hide the latency of the multiply-add instructions.
        const int blockCount = ceilDiv(problem.rowCount, getMaxBlockRowCount(vectorCount));
        const int extendedBlockCount = problem.rowCount % blockCount;
        const MicroKernel baseKernel =
            selectMicroKernel(problem.rowCount / blockCount, vectorCount);
        const MicroKernel extendedKernel =
            selectMicroKernel(ceilDiv(problem.rowCount, blockCount), vectorCount);

        GemmCursor cursor{.prefetchAddress = problem.prefetchRange.data()};
        if (column == 0) {
            cursor.prefetchLineCount = ceilDiv(
                problem.prefetchRange.size(), kFloatsPerCacheLine * blockCount * problem.batchSize);
        }
        if (problem.batchSize > 1 && problem.b.pitch <= kVectorsPerPanel * kLaneCount) {
            cursor.nextBStride =
                std::min<ptrdiff_t>(ceilDiv(problem.b.pitch, blockCount), kFloatsPerCacheLine);
        }
        for (int i = 0; i < problem.batchSize; ++i) {
            cursor.a = problem.a.data + i * problem.aBatchStride;
            cursor.b = problem.b.data + i * problem.bBatchStride + column;
            cursor.c = problem.c.data + i * problem.cBatchStride + column;
            cursor.nextB = problem.b.data + (i + 1) * problem.bBatchStride;
            if (extendedBlockCount > 0) extendedKernel(problem, cursor, extendedBlockCount);
            baseKernel(problem, cursor, blockCount - extendedBlockCount);
        }
    }
}
