#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <utility>

namespace mscred {

using namespace std::chrono_literals;

// No function in this header depends on the system's locale or time zone.

using Duration = std::chrono::nanoseconds;
/// A position on a series' time axis, whose meaning TimeKind gives. For TimeKind::Elapsed the epoch
/// is the start of the series.
using Time = std::chrono::sys_time<Duration>;

inline constexpr Time kNoTime = Time::min();

/// The supported range, 1899 to 2189, in which the difference of any two times fits a Duration.
inline constexpr Time kMinTime{std::chrono::days(-25'932)};
inline constexpr Time kMaxTime{std::chrono::days(80'353)};

enum class TimeKind {
    None,     ///< The rows have only indices.
    Local,    ///< Wall-clock times in an unspecified time zone.
    Utc,      ///< The file contains UTC offsets or Unix time.
    Elapsed,  ///< Time since an origin that has no date.
};

/// The UTC times [first, last] of consecutive rows that a file writes with one offset from UTC.
struct UtcOffsetSpan {
    Time first;
    Time last;
    Duration offset{};
};

/// Formats `time` as ISO 8601 ("2024-06-19T21:00:00"), with fractional seconds if they are non-zero
/// and the suffix Z for TimeKind::Utc. TimeKind::Elapsed is formatted as seconds.
std::string formatTime(Time time, TimeKind kind);
void appendTime(std::string& text, Time time, TimeKind kind);

/// The unit symbols of formatDuration(), in descending order of length.
inline constexpr std::pair<std::string_view, Duration> kDurationUnits[]{
    {"d", 24h}, {"h", 1h}, {"min", 1min}, {"s", 1s}, {"ms", 1ms}, {"us", 1us}, {"ns", 1ns}};

/// Formats `duration` with a unit: "250 ms", "90 s", "5 min", "3 d".
std::string formatDuration(Duration duration);

inline double toSeconds(Duration duration) {
    return std::chrono::duration<double>(duration).count();
}

}  // namespace mscred
