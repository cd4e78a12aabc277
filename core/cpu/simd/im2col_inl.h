// The im2col and col2im kernels, which operate on blocks that are small enough to stay in cache.

/// Returns the output columns within `columns` for which all taps from `firstTap` to `lastTap` lie
/// inside the input feature map.
HWY_INLINE IndexRange findInteriorColumns(const ConvGeometry& geometry, IndexRange columns,
                                          int firstTap, int lastTap) {
    while (columns.size() > 0 && columns.first * geometry.stride - geometry.padLeft + firstTap < 0)
        ++columns.first;
    while (columns.size() > 0 && (columns.end - 1) * geometry.stride - geometry.padLeft + lastTap >=
                                     geometry.convInput.width) {
        --columns.end;
    }
    return columns;
}

/// copyTaps() and zeroTaps() store whole vectors. The following taps overwrite the excess floats.
HWY_INLINE void copyTaps(ConstMatrixView source, MatrixView destination, int64_t rowCount,
                         int elementCount) {
    const int tailOffset = (elementCount - 1) / kLaneCount * kLaneCount;
    const MaskedVectorAccess tailAccess(elementCount - tailOffset);
    for (int64_t row = 0; row < rowCount;
         ++row, source.data += source.pitch, destination.data += destination.pitch) {
        for (int i = 0; i < tailOffset; i += kLaneCount)
            storeVector(loadVector(source.data + i), destination.data + i);
        storeVector(tailAccess.readVector(source.data + tailOffset).v,
                    destination.data + tailOffset);
    }
}

HWY_INLINE void zeroTaps(MatrixView destination, int64_t rowCount, int elementCount) {
    for (int64_t row = 0; row < rowCount; ++row) {
        for (int i = 0; i < elementCount; i += kLaneCount)
            storeVector(hn::Zero(kFullTag), destination.getRow(row) + i);
    }
}

/// Fills one kernel row of the patches of `columns` from the corresponding row of `convInput`.
HWY_INLINE void runIm2colRow(const ConvGeometry& geometry, ConstMatrixView convInput,
                             IndexRange columns, MatrixView patches) {
    const int channelCount = geometry.convInput.channelCount;
    const auto copyColumns = [&](IndexRange columnRange, int kx, int tapCount) {
        copyTaps({convInput.getRow(columnRange.first * geometry.stride - geometry.padLeft + kx),
                  geometry.stride * convInput.pitch},
                 patches.getSubview(columnRange.first - columns.first, kx * channelCount),
                 columnRange.size(), tapCount * channelCount);
    };
    const auto copyTapByTap = [&](IndexRange columnRange) {
        for (int kx = 0; columnRange.size() > 0 && kx < geometry.kernelSize; ++kx) {
            const IndexRange interior = findInteriorColumns(geometry, columnRange, kx, kx);
            const MatrixView tap = patches.getSubview(0, kx * channelCount);
            zeroTaps(tap.getSubview(columnRange.first - columns.first),
                     interior.first - columnRange.first, channelCount);
            copyColumns(interior, kx, 1);
            zeroTaps(tap.getSubview(interior.end - columns.first), columnRange.end - interior.end,
                     channelCount);
        }
    };
    if (convInput.pitch != channelCount) return copyTapByTap(columns);
    const IndexRange interior = findInteriorColumns(geometry, columns, 0, geometry.kernelSize - 1);
    copyTapByTap({columns.first, interior.first});
    copyColumns(interior, 0, geometry.kernelSize);
    copyTapByTap({interior.end, columns.end});
}

HWY_FLATTEN void runIm2col(const ConvGeometry& callerGeometry, ConstMatrixView convInput,
                           IndexRange outputPixels, MatrixView patches) {
    const ConvGeometry geometry = callerGeometry;  // The stores below cannot alias this local copy.
    const int kernelRowLength = geometry.kernelSize * geometry.convInput.channelCount;
    int64_t image = outputPixels.first / geometry.convOutput.getPixelCount();
    int y = outputPixels.first % geometry.convOutput.getPixelCount() / geometry.convOutput.width;
    int64_t x = outputPixels.first % geometry.convOutput.width;

    for (int64_t writtenPixelCount = 0; writtenPixelCount < outputPixels.size(); x = 0) {
        const IndexRange columns{x, std::min<int64_t>(x + outputPixels.size() - writtenPixelCount,
                                                      geometry.convOutput.width)};
        for (int ky = 0; ky < geometry.kernelSize; ++ky) {
            const int row = y * geometry.stride - geometry.padTop + ky;
            if (row < 0 || row >= geometry.convInput.height) {
                zeroTaps(patches.getSubview(writtenPixelCount, ky * kernelRowLength),
                         columns.size(), kernelRowLength);
            } else {
                runIm2colRow(geometry,
                             convInput.getSubview((image * geometry.convInput.height + row) *
                                                  geometry.convInput.width),
                             columns, patches.getSubview(writtenPixelCount, ky * kernelRowLength));
            }
        }
        writtenPixelCount += columns.size();
        if (++y < geometry.convOutput.height) continue;
        y = 0;
        ++image;
    }
}

/// Adds one kernel row of a row of patches to the corresponding row of `convInput`.
HWY_INLINE void runCol2imRow(const ConvGeometry& geometry, ConstMatrixView patches,
                             MatrixView convInput) {
    for (int kx = 0; kx < geometry.kernelSize; ++kx) {
        const IndexRange interior =
            findInteriorColumns(geometry, {0, geometry.convOutput.width}, kx, kx);
        for (int c = 0; c < geometry.convInput.channelCount; c += kLaneCount) {
            const float* source =
                patches.getRow(interior.first) + kx * geometry.convInput.channelCount + c;
            float* destination =
                convInput.getRow(interior.first * geometry.stride - geometry.padLeft + kx) + c;
            for (int64_t x = 0; x < interior.size(); ++x) {
                storeVector(hn::Add(loadVector(destination), loadVector(source)), destination);
                source += patches.pitch;
                destination += geometry.stride * convInput.pitch;
            }
        }
    }
}

void runCol2im(const ConvGeometry& callerGeometry, ConstMatrixView patches, IndexRange outputRows,
               IndexRange inputRows, MatrixView convInput) {
    const ConvGeometry geometry = callerGeometry;
    std::fill_n(convInput.data, inputRows.size() * geometry.convInput.width * convInput.pitch,
                0.0F);
    for (int64_t outputRow = outputRows.first; outputRow < outputRows.end; ++outputRow) {
        const int64_t imageFirstRow =
            outputRow / geometry.convOutput.height * geometry.convInput.height;
        const int firstPatchRow =
            outputRow % geometry.convOutput.height * geometry.stride - geometry.padTop;
        for (int ky = std::max(-firstPatchRow, 0);
             ky < std::min(geometry.kernelSize, geometry.convInput.height - firstPatchRow); ++ky) {
            const int64_t row = imageFirstRow + firstPatchRow + ky;
            if (row < inputRows.first || row >= inputRows.end) continue;
            runCol2imRow(
                geometry,
                patches.getSubview((outputRow - outputRows.first) * geometry.convOutput.width,
                                   ky * geometry.kernelSize * geometry.convInput.channelCount),
                convInput.getSubview((row - inputRows.first) * geometry.convInput.width));
        }
    }
}
