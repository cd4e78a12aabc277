#include "core/timeseries/time.h"

#include <format>

namespace mscred {
namespace {

namespace chrono = std::chrono;

/// Overwrites the `digitCount` characters at `digits` with the zero-padded `value`.
void writeDigits(char* digits, int digitCount, uint64_t value) {
    for (; digitCount > 0; value /= 10) digits[--digitCount] = static_cast<char>('0' + value % 10);
}

/// Appends 0, 3, 6 or 9 decimal places, the fewest that represent `subseconds` exactly.
void appendFraction(std::string& text, Duration subseconds) {
    if (subseconds == 0s) return;
    char digits[] = ".000000000";
    writeDigits(digits + 1, 9, subseconds.count());
    text.append(digits, subseconds % 1ms == 0s ? 4 : subseconds % 1us == 0s ? 7 : 10);
}

}  // namespace

// Exports call this for every row, and std::format would dominate their run time.
void appendTime(std::string& text, Time time, TimeKind kind) {
    if (kind == TimeKind::Elapsed) {
        const Duration magnitude = chrono::abs(time.time_since_epoch());
        if (time < Time()) text += '-';
        text += std::to_string(magnitude / 1s);
        appendFraction(text, magnitude % 1s);
        return;
    }
    const auto midnight = chrono::floor<chrono::days>(time);
    const chrono::year_month_day date(midnight);
    const chrono::hh_mm_ss timeOfDay(time - midnight);
    char digits[] = "YYYY-MM-DDThh:mm:ss";
    writeDigits(digits, 4, static_cast<int>(date.year()));
    writeDigits(digits + 5, 2, static_cast<unsigned>(date.month()));
    writeDigits(digits + 8, 2, static_cast<unsigned>(date.day()));
    writeDigits(digits + 11, 2, timeOfDay.hours().count());
    writeDigits(digits + 14, 2, timeOfDay.minutes().count());
    writeDigits(digits + 17, 2, timeOfDay.seconds().count());
    text.append(digits, sizeof digits - 1);
    appendFraction(text, timeOfDay.subseconds());
    if (kind == TimeKind::Utc) text += 'Z';
}

std::string formatTime(Time time, TimeKind kind) {
    std::string text;
    appendTime(text, time, kind);
    return text;
}

std::string formatDuration(Duration duration) {
    for (const auto& [name, unit] : kDurationUnits) {
        const bool isExactMultiple = duration >= unit && duration % unit == 0s;
        if (isExactMultiple && duration / unit < 1000)
            return std::format("{} {}", duration / unit, name);
        if (duration >= 2 * unit && (unit <= 1s || duration >= 4 * unit)) {
            return std::format("{:.4g} {}", 1.0 * duration / unit, name);
        }
    }
    return "0 s";
}

}  // namespace mscred
