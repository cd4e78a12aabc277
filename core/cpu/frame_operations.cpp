#include "core/cpu/frame_operations.h"

#include <vector>

namespace mscred::cpu {
namespace {

/// Calls task(row) for each row of each matrix. Rows are indexed consecutively across matrices.
template <typename Task>
void forEachMatrixRow(const ParallelExecutor& executor, const Tensor& matrices, const Task& task) {
    constexpr int kCellsPerTask = 1 << 13;
    const IndexRange allRows{0, int64_t{matrices.imageCount} * matrices.height};
    executor.runRangeTasks(allRows, ceilDiv(kCellsPerTask, matrices.width),
                           [&](IndexRange rows, int) {
                               for (int64_t row = rows.first; row < rows.end; ++row) task(row);
                           });
}

/// Computes the signature matrices of one frame. The scales are nested, so each scale adds only its
/// additional rows to the product sums of the previous scale.
class SignatureBuilder {
public:
    SignatureBuilder(const KernelTable& kernels, const SignatureSpec& spec, int sensorCount)
        : kernels_(kernels),
          spec_(spec),
          sensorCount_(sensorCount),
          pitch_(roundUp(sensorCount, kernels.laneCount)),
          paddedRows_(int64_t{spec.getMaxScaleLength()} * pitch_),
          productSums_(int64_t{sensorCount} * pitch_),
          gains_(sensorCount) {}

    void buildFrame(const float* firstRow, float* frame) {
        const MatrixView rows{paddedRows_.data(), pitch_};
        kernels_.padRows({firstRow, sensorCount_}, rows, spec_.getMaxScaleLength(), sensorCount_);
        for (int scale = 0; scale < spec_.scaleCount; ++scale) {
            const int scaleLength = spec_.scaleLengths[scale];
            const int newRowCount = scaleLength - (scale > 0 ? spec_.scaleLengths[scale - 1] : 0);
            const MatrixView newRows = rows.getSubview(spec_.getMaxScaleLength() - scaleLength);
            if (newRowCount > 0) {
                kernels_.runGemm({.a = {newRows.data, 1},
                                  .b = newRows,
                                  .c = {productSums_.data(), pitch_},
                                  .rowCount = sensorCount_,
                                  .columnCount = pitch_,
                                  .depth = newRowCount,
                                  .aDepthStride = pitch_,
                                  .accumulate = scale > 0});
            }
            writeScale(1.0F / scaleLength, frame + scale);
        }
    }

private:
    void writeScale(float inverseLength, float* cells) {
        const ConstMatrixView sums{productSums_.data(), pitch_};
        const int scaleCount = spec_.scaleCount;
        for (int i = 0; i < sensorCount_; ++i) {
            gains_[i] = computeSignatureGain(spec_.kind, sums.getRow(i)[i] * inverseLength);
        }
        for (int i = 0; i < sensorCount_; ++i, cells += sensorCount_ * scaleCount) {
            const float* row = sums.getRow(i);
            const float gain = gains_[i] * inverseLength;
            for (int j = 0; j < sensorCount_; ++j)
                cells[j * scaleCount] = row[j] * gain * gains_[j];
            cells[i * scaleCount] = computeSignatureDiagonal(spec_.kind, row[i] * inverseLength);
        }
    }

    const KernelTable& kernels_;
    const SignatureSpec& spec_;
    int sensorCount_;
    int pitch_;
    std::vector<float> paddedRows_;
    std::vector<float> productSums_;
    std::vector<float> gains_;
};

}  // namespace

void buildSignatures(const ParallelExecutor& executor, const KernelTable& kernels,
                     const SignatureSpec& spec, const float* series, const int32_t* frameEndRows,
                     const Tensor& frames) {
    constexpr int kFramesPerTask = 16;
    const int64_t sensorCount = frames.width;
    executor.runRangeTasks(
        {0, frames.imageCount}, kFramesPerTask, [&](IndexRange frameRange, int /*workerIndex*/) {
            SignatureBuilder builder(kernels, spec, frames.width);
            for (int frame = frameRange.first; frame < frameRange.end; ++frame) {
                builder.buildFrame(
                    series + (frameEndRows[frame] + 1 - spec.getMaxScaleLength()) * sensorCount,
                    frames.sliceImages(frame, 1).getData<float>());
            }
        });
}

void sumSensorErrors(const ParallelExecutor& executor, const CellErrorSpec& spec,
                     const Tensor& observed, const Tensor& reconstructed, SensorError* errors) {
    const int sensorCount = observed.width;
    const int scaleCount = observed.channelCount;
    const int64_t cellsPerRow = int64_t{sensorCount} * scaleCount;
    forEachMatrixRow(executor, observed, [&](int64_t row) {
        const int sensor = row % sensorCount;
        const float* observedRow = observed.getData<float>() + row * cellsPerRow;
        const float* reconstructedRow = reconstructed.getData<float>() + row * cellsPerRow;
        const auto computeError = [&](int cell) {
            return computeCellError(spec, sensor * cellsPerRow + cell, observedRow[cell],
                                    reconstructedRow[cell]);
        };
        for (int scale = 0; scale < scaleCount; ++scale) {
            float sum = 0;
            for (int cell = scale; cell < cellsPerRow; cell += scaleCount)
                sum += computeError(cell);
            errors[row * scaleCount + scale] = {sum, computeError(sensor * scaleCount + scale)};
        }
    });
}

void sumSquaredErrors(const ParallelExecutor& executor, const Tensor& target, const Tensor& output,
                      bool hasSelu, float scale, const Tensor& gradient, float* rowLosses) {
    const int64_t cellsPerRow = int64_t{target.width} * target.channelCount;
    forEachMatrixRow(executor, target, [&](int64_t row) {
        const float* targetRow = target.getData<float>() + row * cellsPerRow;
        const float* outputRow = output.getData<float>() + row * cellsPerRow;
        float* gradientRow = gradient.getData<float>() + row * cellsPerRow;
        float sum = 0;
        for (int cell = 0; cell < cellsPerRow; ++cell) {
            const float difference = outputRow[cell] - targetRow[cell];
            sum += difference * difference;
            gradientRow[cell] =
                scale * difference * (hasSelu ? computeSeluDerivative(outputRow[cell]) : 1.0F);
        }
        rowLosses[row] += sum;
    });
}

}  // namespace mscred::cpu
