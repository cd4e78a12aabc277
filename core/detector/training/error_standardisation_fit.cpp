#include "core/detector/training/error_standardisation_fit.h"

#include <algorithm>

#include "core/detector/signature/signature_frame.h"
#include "core/detector/statistics.h"

namespace mscred {
namespace {

struct Moments {
    double count = 0;
    double sum = 0;
    double sumOfSquares = 0;

    double getMean() const { return sum / count; }
    double getMeanSquare() const { return sumOfSquares / count; }
    double getVariance() const { return getMeanSquare() - getMean() * getMean(); }
};

/// The moments of one value for each cell, over the frames in which both its sensors are observed.
class CellMoments {
public:
    explicit CellMoments(const TrainingData& data)
        : series_(data.series),
          sensorCount_(data.series.sensorCount),
          scaleCount_(data.model.config.shape.signature.scaleCount),
          cells_(sensorCount_ * sensorCount_ * scaleCount_) {}

    void addFrame(BufferIndex frameEnd, const auto& getCellValue) {
        for (size_t cell = 0, first = 0; first < sensorCount_; ++first) {
            for (size_t second = 0; second < sensorCount_; ++second) {
                for (size_t scale = 0; scale < scaleCount_; ++scale, ++cell) {
                    if (!series_.isPairObserved(frameEnd, first, second, scale)) continue;
                    const double value = getCellValue(cell);
                    cells_[cell].count += 1;
                    cells_[cell].sum += value;
                    cells_[cell].sumOfSquares += value * value;
                }
            }
        }
    }

    std::vector<float> computeMeans() const {
        std::vector<float> means(cells_.size());
        for (size_t cell = 0; cell < cells_.size(); ++cell)
            if (cells_[cell].count > 0) means[cell] = cells_[cell].getMean();
        return means;
    }

    /// Returns 1 / ((d + pooled d) / 2 + floor) for each cell's dispersion d. The pooled value is
    /// the mean over the diagonal, or the off-diagonal, cells of the same scale. Without it, any
    /// change in a cell that was nearly constant would dominate the score.
    std::vector<float> computeInverseDispersions(const auto& getDispersion, double floor) const {
        std::vector<Moments> groups(2 * scaleCount_);
        const auto getGroup = [&](size_t cell) -> Moments& {
            return groups[cell % scaleCount_ + (isDiagonal(cell) ? scaleCount_ : 0)];
        };
        for (size_t cell = 0; cell < cells_.size(); ++cell) {
            if (cells_[cell].count == 0) continue;
            getGroup(cell).count += 1;
            getGroup(cell).sum += getDispersion(cells_[cell]);
        }
        std::vector<float> inverses(cells_.size());
        for (size_t cell = 0; cell < cells_.size(); ++cell) {
            if (cells_[cell].count == 0) continue;
            inverses[cell] =
                1 / ((getDispersion(cells_[cell]) + getGroup(cell).getMean()) / 2 + floor);
        }
        return inverses;
    }

private:
    bool isDiagonal(size_t cell) const { return cell / scaleCount_ % (sensorCount_ + 1) == 0; }

    const PreprocessedSeries& series_;
    size_t sensorCount_;
    size_t scaleCount_;
    std::vector<Moments> cells_;
};

}  // namespace

ErrorStandardisation fitErrorStandardisation(const TrainingData& data, const JobControl& job) {
    const DetectorConfig& config = data.model.config;
    constexpr float kPublishedCountThreshold = 0.005F;
    if (config.scoring.cellError == ScoringConfig::CellError::Count)
        return {.terms = {.countThreshold = kPublishedCountThreshold}};

    const size_t sensorCount = data.series.sensorCount;
    const size_t frameCount =
        std::clamp<size_t>((1 << 24) / (sensorCount * sensorCount), 128, 2048);
    CellMoments moments(data);
    for (const int32_t windowEnd : sampleEquidistant(data.fitWindowEnds, frameCount)) {
        job.throwIfCancelled();
        const BufferIndex frameEnd(windowEnd);
        const SignatureFrame frame = computeSignatureFrame(
            config.shape.signature, data.series.getValuesUpTo(frameEnd), sensorCount);
        moments.addFrame(frameEnd, [&](size_t cell) { return frame.cells[cell]; });
    }
    constexpr double kVarianceFloor = 5e-4;  // Keeps 16-bit rounding out of the score.
    ErrorStandardisation standardisation{
        .cellMean = moments.computeMeans(),
        .inverseVariance =
            moments.computeInverseDispersions(std::mem_fn(&Moments::getVariance), kVarianceFloor),
        .terms = {.residualCoefficient = 0, .distanceCoefficient = 1}};
    standardisation.residualInverseVariance.resize(standardisation.inverseVariance.size());
    return standardisation;
}

std::vector<float> fitResidualInverseVariances(Scorer& scorer, const TrainingData& data,
                                               std::span<const int32_t> windowEnds,
                                               const JobControl& job) {
    // Windows that lie one frame stride apart share frames, and still cover every step.
    constexpr int64_t kMinWindowCount = 256;
    const int stride = data.model.config.shape.frameStride;
    const int64_t phaseCount = ceilDiv(kMinWindowCount * stride, std::ssize(windowEnds));
    std::vector<int32_t> sample;
    for (size_t index = 0; index < windowEnds.size(); ++index)
        if (static_cast<int64_t>(index) % stride < phaseCount) sample.push_back(windowEnds[index]);

    CellMoments squaredResiduals(data);
    scorer.reconstructWindows(sample, [&](size_t index, std::span<const float> observed,
                                          std::span<const float> reconstructed) {
        job.throwIfCancelled();
        squaredResiduals.addFrame(BufferIndex(sample[index]), [&](size_t cell) {
            const double residual = observed[cell] - reconstructed[cell];
            return residual * residual;
        });
    });
    // The dispersion is the square root of the residual's fourth moment. A variance would give too
    // much weight to a cell that the network usually reconstructs well but occasionally does not.
    constexpr double kDispersionFloor = 0.02;
    return squaredResiduals.computeInverseDispersions(
        [](const Moments& cell) { return std::sqrt(cell.getMeanSquare()); }, kDispersionFloor);
}

}  // namespace mscred
