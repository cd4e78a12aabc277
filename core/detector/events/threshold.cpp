#include "core/detector/events/threshold.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <format>
#include <numeric>

#include "core/base/errors.h"

namespace mscred {
namespace {

constexpr std::string_view kRatePrefix = "rate:";

void validateRule(const ThresholdRule& rule) {
    using Kind = ThresholdRule::Kind;
    if (rule.kind == Kind::FalseAlarmRate && !(rule.value > 0 && rule.value < 1)) {
        throw InputError(std::format(
            "The false-alarm rate is {}; it must lie between 0 and 1, such as 0.01 for 1%.",
            rule.value));
    }
    if (rule.kind == Kind::Manual && !(rule.value >= 0 && rule.value < 1e30)) {
        throw InputError(
            std::format("The threshold is {}; it must be finite and not negative.", rule.value));
    }
}

/// Returns the fraction of the distribution with these `quantiles` that is at most `value`.
double evaluateDistribution(const std::vector<float>& quantiles, float value) {
    const auto upper = std::ranges::upper_bound(quantiles, value);
    if (upper == quantiles.begin() || upper == quantiles.end())
        return upper == quantiles.end() ? 1 : 0;
    const double fraction = (value - upper[-1]) / (*upper - upper[-1]);
    return (upper - quantiles.begin() - 1 + fraction) / (quantiles.size() - 1);
}

/// Returns a quantile of the larger of the two scores, which are taken to be independent.
float computeScoreQuantile(const Calibration& calibration, double probability) {
    float low = calibration.getQuantile(probability);
    if (calibration.ratioQuantiles.empty()) return low;
    float high = std::max(calibration.quantiles.back(),
                          calibration.threshold * calibration.ratioQuantiles.back());
    for (int iteration = 0; iteration < 40; ++iteration) {
        const float middle = std::midpoint(low, high);
        const double fraction =
            evaluateDistribution(calibration.quantiles, middle) *
            evaluateDistribution(calibration.ratioQuantiles, middle / calibration.threshold);
        (fraction < probability ? low : high) = middle;
    }
    return high;
}

}  // namespace

ThresholdRule parseThresholdRule(std::string_view text) {
    using Kind = ThresholdRule::Kind;
    if (text == "default") return {Kind::Calibrated};
    if (text == "paper") return {Kind::Paper};
    const bool isRate = text.starts_with(kRatePrefix);
    ThresholdRule rule{isRate ? Kind::FalseAlarmRate : Kind::Manual};
    const char* end = text.data() + text.size();
    const auto result =
        std::from_chars(text.data() + (isRate ? kRatePrefix.size() : 0), end, rule.value);
    if (result.ec != std::errc() || result.ptr != end) {
        throw InputError(std::format(
            "\"{}\" is not a threshold. Give default, paper, a false-alarm rate such as rate:0.01, "
            "or a number.",
            text));
    }
    validateRule(rule);
    return rule;
}

std::string formatThresholdRule(const ThresholdRule& rule) {
    using Kind = ThresholdRule::Kind;
    if (rule.kind == Kind::Calibrated) return "default";
    if (rule.kind == Kind::Paper) return "paper";
    return std::format("{}{}", rule.kind == Kind::Manual ? "" : kRatePrefix, rule.value);
}

float Calibration::getQuantile(double probability) const {
    const double position = probability * (quantiles.size() - 1);
    const auto lower = static_cast<size_t>(position);
    const size_t upper = std::min(lower + 1, quantiles.size() - 1);
    return std::lerp(quantiles[lower], quantiles[upper], static_cast<float>(position - lower));
}

float computeThreshold(const Calibration& calibration, const ThresholdRule& rule) {
    using Kind = ThresholdRule::Kind;
    validateRule(rule);
    if (rule.kind == Kind::Manual) return static_cast<float>(rule.value);
    if (rule.kind == Kind::Paper) return 1.5F * computeScoreQuantile(calibration, 1);
    if (rule.kind == Kind::FalseAlarmRate) return computeScoreQuantile(calibration, 1 - rule.value);
    return calibration.threshold;
}

}  // namespace mscred
