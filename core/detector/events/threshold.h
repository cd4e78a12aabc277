#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mscred {

struct ThresholdRule {
    enum class Kind {
        Calibrated,      ///< Calibration::threshold.
        FalseAlarmRate,  ///< `value` is the fraction of normal steps allowed above the threshold.
        Paper,           ///< 1.5 times the largest validation score.
        Manual,          ///< `value` is the threshold.
    };

    Kind kind = Kind::Calibrated;
    double value = 0;

    bool operator==(const ThresholdRule&) const = default;
};

/// Parses "default", "paper", "rate:0.01" or a number. Throws InputError for anything else.
ThresholdRule parseThresholdRule(std::string_view text);
std::string formatThresholdRule(const ThresholdRule& rule);

/// How alarms, which are scores above the threshold, become events.
struct EventRules {
    int minStepCount = 1;    ///< Shorter events are dropped.
    int mergeStepCount = 0;  ///< Alarms with at most this many normal steps between them merge.
};

/// The distribution of scores on the validation steps.
struct Calibration {
    /// Evenly spaced quantiles of the signature score, from the smallest score to the largest.
    std::vector<float> quantiles;
    float threshold = 0;  ///< From ScoringConfig::thresholdMethod.
    /// The same of the deviation score over `threshold`; empty without expected values.
    std::vector<float> ratioQuantiles;

    /// Returns a quantile of the signature score, interpolated linearly.
    float getQuantile(double probability) const;
};

/// Throws InputError for a rule whose value is out of range.
float computeThreshold(const Calibration& calibration, const ThresholdRule& rule);

}  // namespace mscred
