#include "core/detector/signature/signature_frame.h"

#include <Eigen/Core>

namespace mscred {

SignatureFrame computeSignatureFrame(const SignatureSpec& spec, std::span<const float> values,
                                     int sensorCount) {
    const Eigen::Map<const Eigen::MatrixXf> steps(values.data(), sensorCount,
                                                  std::ssize(values) / sensorCount);
    SignatureFrame frame{sensorCount, spec.scaleCount};
    frame.cells.resize(size_t{1} * sensorCount * sensorCount * spec.scaleCount);
    Eigen::MatrixXf productSums = Eigen::MatrixXf::Zero(sensorCount, sensorCount);
    std::vector<float> gains(sensorCount);
    for (int scale = 0, summedLength = 0; scale < spec.scaleCount; ++scale) {
        // Each scale extends the previous scale's sums further into the past.
        const int length = spec.scaleLengths[scale];
        const Eigen::MatrixXf earlierSteps =
            steps.middleCols(steps.cols() - length, length - summedLength);
        productSums.noalias() += earlierSteps * earlierSteps.transpose();
        summedLength = length;
        for (int i = 0; i < sensorCount; ++i)
            gains[i] = computeSignatureGain(spec.kind, productSums(i, i) / length);
        for (int i = 0; i < sensorCount; ++i) {
            float* row = &frame.cells[frame.getCellIndex(scale, i, 0)];
            const float gain = gains[i] / length;
            for (int j = 0; j < sensorCount; ++j)
                row[j * spec.scaleCount] = productSums(j, i) * gain * gains[j];
            row[i * spec.scaleCount] =
                computeSignatureDiagonal(spec.kind, productSums(i, i) / length);
        }
    }
    return frame;
}

std::pair<float, float> getSignatureRange(SignatureKind kind) {
    return {kind == SignatureKind::Correlation ? -1.0F : 0.0F, 1.0F};
}

}  // namespace mscred
