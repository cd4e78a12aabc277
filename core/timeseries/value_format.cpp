#include "core/timeseries/value_format.h"

#include <algorithm>
#include <complex>
#include <numbers>
#include <utility>

#include "core/base/strings.h"

namespace mscred {
namespace {

/// Returns up to about 128 evenly spaced runs of consecutive values, without missing values.
std::vector<double> sampleValues(std::span<const double> values, std::span<const RowRange> ranges) {
    constexpr int64_t kRunCount = 128;
    constexpr int64_t kRunLength = 2 * RoundingMonitor::kWindowLength;
    int64_t rowCount = 0;
    for (const RowRange& range : ranges) rowCount += range.getRowCount();
    const int64_t stride = rowCount / kRunCount + 1;
    std::vector<double> sample;
    for (const auto [first, last] : ranges) {
        for (int64_t runFirst = first; runFirst <= last; runFirst += stride) {
            const int64_t end = std::min(runFirst + stride, last + 1);
            const size_t maxSize = sample.size() + kRunLength;
            for (int64_t row = runFirst; row < end && sample.size() < maxSize; ++row)
                if (!std::isnan(values[row])) sample.push_back(values[row]);
        }
    }
    return sample;
}

/// Returns the period that the sensor's name and unit imply, or 0. Degrees alone do not suffice,
/// since temperatures are often given in "deg".
double findAnglePeriod(const SensorView& sensor) {
    const std::string name = toLowerCase(sensor.name);
    const std::string unit = normaliseKeyword(sensor.unit);
    if (isOneOf(unit, {"rad", "radian", "radians"})) return 2 * std::numbers::pi;
    const auto containsAny = [&](std::initializer_list<std::string_view> keywords) {
        return std::ranges::any_of(keywords, [&](auto keyword) { return name.contains(keyword); });
    };
    const bool isInDegrees = isOneOf(unit, {"deg", "degree", "degrees", "°", "º"});
    const bool isAngle =
        (containsAny({"direction", "azimuth", "heading", "yaw", "angle"}) ||
         normaliseKeyword(name).contains("winddir"))
            ? isInDegrees || unit.empty()
            : isInDegrees && containsAny({"dir", "pos", "phase", "course", "wind", "nacelle"});
    return isAngle && !name.contains("temp") ? 360 : 0;
}

}  // namespace

ValueFormat estimateValueFormat(const SensorView& sensor, std::span<const RowRange> trainingRows) {
    std::vector<double> values = sampleValues(sensor.values, trainingRows);
    if (values.empty()) return {};
    ValueFormat format;
    RoundingMonitor monitor(0, 1);
    std::vector<double> steps;
    steps.reserve(values.size());
    for (const double value : values) steps.push_back(monitor.observeValue(value));
    std::ranges::sort(steps);
    format.roundingStep = steps[steps.size() / 2];

    // The central 95% is about four standard deviations wide, and excludes error codes.
    std::ranges::sort(values);
    const auto central =
        std::span(values).subspan(values.size() / 40, (values.size() * 19 + 19) / 20);
    const double median = values[values.size() / 2];
    format.maxRoundingStep =
        std::min(std::max(central.back() - central.front(), std::abs(median) / 100), 1.0);

    const double period = findAnglePeriod(sensor);
    if (period == 0 || central.front() < -0.51 * period || central.back() > 1.01 * period)
        return format;
    const double radiansPerUnit = 2 * std::numbers::pi / period;
    std::complex<double> resultant;
    for (const double value : central) resultant += std::polar(1.0, value * radiansPerUnit);
    format.period = period;
    format.centre = unwrapAngle(std::arg(resultant) / radiansPerUnit, median, period);
    return format;
}

RoundingMonitor::RoundingMonitor(double minStep, double maxStep) {
    for (const double power : kPowersOfTen) {
        if (1 / power > maxStep) ++minDecimalCount_;
        if (1 / power > 1.5 * minStep) ++maxDecimalCount_;
    }
}

double RoundingMonitor::observeValue(double value) {
    constexpr double kRelativeTolerance = 1e-13;
    if (std::abs(value) > 0) {
        ++valueCount_;
        if (std::exchange(lastValue_, value) != value) lastChange_ = valueCount_;
        for (int decimalCount = maxDecimalCount_; decimalCount >= minDecimalCount_;
             --decimalCount) {
            const double scaled = value * kPowersOfTen[decimalCount];
            if (std::abs(scaled - std::rint(scaled)) <= kRelativeTolerance * std::abs(scaled))
                continue;
            lastMismatches_[decimalCount] = valueCount_;
            break;
        }
    }
    const auto isRounded = [&](int64_t lastMismatch) {
        return valueCount_ - lastMismatch >= kWindowLength &&
               (lastMismatch == 0 || lastChange_ > lastMismatch + 1);
    };
    int decimalCount = maxDecimalCount_;
    while (decimalCount >= minDecimalCount_ && isRounded(lastMismatches_[decimalCount]))
        --decimalCount;
    return decimalCount == maxDecimalCount_ ? 0 : 1 / kPowersOfTen[decimalCount + 1];
}

}  // namespace mscred
