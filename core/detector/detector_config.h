#pragma once

#include <cstdint>
#include <span>

#include "core/network/device_series.h"

namespace mscred {

inline constexpr int kMaxSensorCount = 1024;
inline constexpr int kMaxWidth = 128;
inline constexpr int kMaxScaleLength = 10'000;  ///< Also the largest frame stride.
inline constexpr int kMaxBatchSize = 4096;
inline constexpr int kMaxEpochCount = 100'000;

/// A named way of filling in a DetectorConfig. No algorithm depends on it.
enum class Preset { Default, Paper };

enum class PreprocessingMethod {
    Innovation,  ///< Whitened innovations plus control-limit exceedances.
    MinMax,      ///< Each sensor's normal range becomes [0, 1].
};

struct TrainingConfig {
    enum class Objective {
        Denoising,       ///< The input has an injected fault; the target is the unperturbed frame.
        Reconstruction,  ///< The target is the last input frame.
    };
    enum class Schedule {
        Cosine,  ///< The learning rate falls along a half cosine to a tenth.
        Constant,
    };

    Objective objective = Objective::Denoising;
    Schedule schedule = Schedule::Cosine;
    int batchSize = 0;
    int epochCount = 0;
    int iterationsPerEpoch = 0;
    float learningRate = 0;
    uint64_t seed = 0;
    /// Whether values far from the others count as outliers even in a long stretch, provided that
    /// they do not recur.
    bool excludesIsolatedStretches = false;
};

struct ScoringConfig {
    enum class CellError {
        Standardised,  ///< The larger of the distance term and the residual term.
        Count,         ///< 1 where the squared residual exceeds a fixed limit, and otherwise 0.
    };
    enum class SensorAggregation {
        RootMeanSquare,  ///< Of each sensor's diagonal cell plus the mean of its matrix row.
        Sum,             ///< Of all cells.
    };
    enum class ScaleNormalisation {
        UnitMean,     ///< Each scale's error has a mean of 1 on the validation windows.
        EqualMaxima,  ///< Each scale has the shortest scale's maximum on them.
    };
    enum class ScaleAggregation { Maximum, Shortest };
    enum class ThresholdMethod {
        TailMargin,       ///< The 99th percentile of the validation scores plus a margin.
        MaximumMultiple,  ///< 1.5 times the largest validation score.
    };
    enum class SeverityRule {
        Magnitude,     ///< By Event::magnitude: medium from 60, high from 600.
        LongestScale,  ///< By the longest scale in alarm: the shortest, an intermediate, the
                       ///< longest.
    };

    CellError cellError = CellError::Standardised;
    SensorAggregation sensorAggregation = SensorAggregation::RootMeanSquare;
    ScaleNormalisation scaleNormalisation = ScaleNormalisation::UnitMean;
    ScaleAggregation scaleAggregation = ScaleAggregation::Maximum;
    ThresholdMethod thresholdMethod = ThresholdMethod::TailMargin;
    /// Whether a step takes, at each scale, the smallest error of the frames that contain it.
    bool usesSlidingMinimum = true;
    int smoothingRadius = 0;  ///< Of the centred moving average, in steps.
    SeverityRule severityRule = SeverityRule::Magnitude;
};

/// Every choice of algorithm and size. A model file stores it whole, so a stored model does not
/// depend on the present presets.
struct DetectorConfig {
    Preset preset = Preset::Default;  ///< For display.
    PreprocessingMethod preprocessing = PreprocessingMethod::Innovation;
    ModelShape shape;
    TrainingConfig training;
    ScoringConfig scoring;
    /// Whether there is a deviation score beside the signature score.
    bool hasExpectedValues = true;
    /// Whether a window may read the steps before a gap, so that short segments are scored too.
    /// The innovation filter and the look-ahead stop at a gap in either case.
    bool bridgesGaps = false;
    bool estimatesValueFormats = false;  ///< See ResamplingConfig::valueFormats.

    /// The number of steps that one window reads, including the lags of its preprocessing.
    int64_t getHistoryLength() const;
    /// The number of later steps on which a step's signature score depends.
    int getLookAhead() const;
    /// The smallest number of normal steps that training accepts. They must be consecutive unless
    /// bridgesGaps is set.
    int64_t getMinTrainingLength() const;

    /// Throws InputError unless there are 1 to kMaxScaleCount ascending lengths within the limit.
    void setScaleLengths(std::span<const int> scaleLengths);
};

/// Throws InputError for a value that is out of range.
void validateDetectorConfig(const DetectorConfig& config);

}  // namespace mscred
