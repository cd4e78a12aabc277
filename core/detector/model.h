#pragma once

#include "core/detector/detector_config.h"
#include "core/detector/events/threshold.h"
#include "core/detector/expected/expected_value_model.h"
#include "core/detector/operating/operating_rules.h"
#include "core/detector/preprocess/preprocessing_parameters.h"
#include "core/network/scorer.h"
#include "core/timeseries/resampling_config.h"
#include "core/timeseries/row_range.h"

namespace mscred {

struct EpochLoss {
    double training = 0;
    double validation = 0;
};

/// The central 99% of a sensor's normal values, in its unit.
struct NormalRange {
    double low = 0;   ///< The 0.5th percentile.
    double high = 0;  ///< The 99.5th percentile.
};

/// Rows that were declared normal, and a hash of their values that identifies them in a later file.
struct TrainedRange {
    RowRange rows;
    uint64_t hash = 0;
};

/// What a model was trained on, for display. Empty in models of formats 1 and 2.
struct TrainingOrigin {
    std::vector<std::string> fileNames;  ///< Without their directories.
    std::string start;                   ///< The first normal row's time or number, as text.
    std::string end;                     ///< The last normal row's time or number.
};

/// Everything that detection needs. It is a plain value, and runs on any backend.
struct Model {
    std::vector<std::string> sensorNames;
    std::vector<std::string> units;  ///< One for each sensor; empty where it is unknown.
    std::vector<NormalRange> normalRanges;
    OperatingRules operatingRules;
    ResamplingConfig resampling;
    DetectorConfig config;
    PreprocessingParameters preprocessing;
    std::vector<float> parameters;  ///< The network's weights.
    ErrorStandardisation errorStandardisation;
    std::vector<float> scaleFactors;  ///< For each scale, the factor from its error to the score.
    ExpectedValueModel expectedValues;
    Calibration calibration;
    ThresholdRule thresholdRule;
    EventRules eventRules;

    TrainingOrigin origin;
    std::vector<TrainedRange> trainedRanges;
    std::vector<EpochLoss> epochLosses;
    int bestEpoch = 0;  ///< Counted from 1; 0 where the initial weights were kept.

    /// Returns the index into OperatingRules::definitions of a calculated sensor.
    std::optional<int> findDefinition(int sensor) const;
    /// Returns the sensors that data must supply: the measured ones in the model's order, then the
    /// other inputs of expressions.
    std::vector<std::string> listSourceNames() const;
    /// The number of later steps on which a step's score depends.
    int getLookAhead() const {
        return std::max(config.getLookAhead(), expectedValues.isFitted() ? kDeviationRadius : 0);
    }
    float getThreshold() const { return computeThreshold(calibration, thresholdRule); }
    /// Returns a hash of 16 hexadecimal digits that distinguishes trained models.
    std::string computeIdentity() const;
};

}  // namespace mscred
