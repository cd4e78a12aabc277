#include "core/io/table/clock_changes.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <ranges>
#include <set>

#include "core/timeseries/sampling_interval.h"

namespace mscred {
namespace {

namespace chrono = std::chrono;

/// Returns whether `clockTime` is before 04:30 on a Sunday in March, April or September to
/// November, when nearly all countries change their clocks.
bool isDstTransitionTime(Time clockTime) {
    const auto day = chrono::floor<chrono::days>(clockTime);
    const auto month = static_cast<unsigned>(chrono::year_month_day(day).month());
    const bool isTransitionMonth = month == 3 || month == 4 || (month >= 9 && month <= 11);
    return isTransitionMonth && chrono::weekday(day) == chrono::Sunday &&
           clockTime - day < 4h + 30min;
}

bool isAtStartOfHour(Time clockTime, Duration samplingInterval) {
    return clockTime - chrono::floor<chrono::hours>(clockTime) <= samplingInterval;
}

/// Returns whether `row` has the same values as an earlier row at `time`. An export with
/// overlapping ranges also steps back in time, but unlike a DST transition it repeats the values.
bool repeatsEarlierRow(const Series& series, int64_t row, Time time) {
    int64_t earlierRow = row - 1;
    while (earlierRow > 0 && series.times[earlierRow] > time) --earlierRow;
    return series.times[earlierRow] == time &&
           std::ranges::none_of(series.sensors, [&](const Sensor& sensor) {
               return sensor.values[earlierRow] < sensor.values[row] ||
                      sensor.values[earlierRow] > sensor.values[row];
           });
}

Time getChangeClockTime(const ClockChange& change) {
    return change.effectiveTime - change.offset;
}

bool isSameNight(Time a, Time b) {
    return chrono::abs(a - b) < 24h;
}

bool hasClockChange(const SeriesPart& part, Time clockTime) {
    return std::ranges::any_of(part.series.clockChanges, [&](const ClockChange& change) {
        return isSameNight(clockTime, getChangeClockTime(change));
    });
}

Time getFirstClockTime(const SeriesPart& part) {
    return part.series.toClockTime(part.series.times.front());
}

Time getLastClockTime(const SeriesPart& part) {
    return part.series.toClockTime(part.series.times.back());
}

/// Returns whether at least half of the rows that `a` and `b` share in `hour` have equal values.
bool haveDuplicateRows(const Series& a, const Series& b, Time hour) {
    constexpr double kRelativeTolerance = 1e-6;  // Covers a copy in float32.
    int64_t sharedCount = 0;
    int64_t equalCount = 0;
    for (int64_t row = std::ranges::lower_bound(a.times, a.toAxisTime(hour)) - a.times.begin();
         row < a.getRowCount() && a.toClockTime(a.times[row]) < hour + 1h; ++row) {
        const Time time = b.toAxisTime(a.toClockTime(a.times[row]));
        const int64_t otherRow = std::ranges::lower_bound(b.times, time) - b.times.begin();
        if (otherRow == b.getRowCount() || b.times[otherRow] != time) continue;
        ++sharedCount;
        const auto haveEqualValues = [&](const Sensor& x, const Sensor& y) {
            const double value = x.values[row];
            return !(std::abs(value - y.values[otherRow]) > kRelativeTolerance * std::abs(value));
        };
        if (std::ranges::equal(a.sensors, b.sensors, haveEqualValues)) ++equalCount;
    }
    return sharedCount > 0 && 2 * equalCount >= sharedCount;
}

/// Returns whether one part ends with `hour`, another starts with it, and the parts cover some of
/// the hour twice with different values.
bool isHourRepeatedBetween(std::span<const SeriesPart> parts, Time hour) {
    std::vector<const SeriesPart*> withinHour;
    Duration samplingInterval{};
    for (const SeriesPart& part : parts) {
        if (getLastClockTime(part) < hour || getFirstClockTime(part) >= hour + 1h) continue;
        if (getFirstClockTime(part) < hour && getLastClockTime(part) >= hour + 1h) return false;
        withinHour.push_back(&part);
        samplingInterval = std::max(samplingInterval, estimateSamplingInterval(part.series.times));
    }
    if (samplingInterval > 1h) return false;
    const Duration maxInterval = std::max<Duration>(samplingInterval + samplingInterval / 2, 30min);
    bool hasWrap = false;
    bool hasConflict = false;
    for (const auto [earlier, later] : std::views::cartesian_product(withinHour, withinHour)) {
        if (earlier == later) continue;
        const Time end = getLastClockTime(*earlier);
        const Time start = getFirstClockTime(*later);
        hasWrap |= end < hour + 1h && start >= hour && start + 1h - end <= maxInterval;
        hasConflict = hasConflict ||
                      (start <= end && getFirstClockTime(*earlier) <= getLastClockTime(*later) &&
                       !haveDuplicateRows(earlier->series, later->series, hour));
    }
    return hasWrap && hasConflict;
}

/// Returns, for each part, whether it ends in the first pass through the repeated `hour`. That
/// holds if it starts before the hour, or if it belongs to the chain of parts that leads up to the
/// change. Of two parts with the same end, the first by name joins the chain.
std::vector<bool> findFirstPassParts(std::span<const SeriesPart> parts, Time hour) {
    std::vector<bool> isFirstPass(parts.size());
    std::vector<size_t> enclosed;
    Time chainStart = hour + 1h;
    Time chainLimit = hour - 1ns;  // The first pass is already covered up to here.
    for (size_t index = 0; index < parts.size(); ++index) {
        const Time first = getFirstClockTime(parts[index]);
        const Time last = getLastClockTime(parts[index]);
        if (hasClockChange(parts[index], hour)) {
            chainStart = std::min(chainStart, first);
        } else if (last < hour + 1h && first < hour) {
            isFirstPass[index] = true;
            chainLimit = std::max(chainLimit, last);
        } else if (last < hour + 1h) {
            enclosed.push_back(index);
        }
    }
    std::ranges::sort(enclosed, [&](size_t a, size_t b) {
        const Duration difference = getLastClockTime(parts[a]) - getLastClockTime(parts[b]);
        return difference != 0s ? difference > 0s
                                : strverscmp(parts[a].name.c_str(), parts[b].name.c_str()) < 0;
    });
    for (const size_t index : enclosed) {
        const Time first = getFirstClockTime(parts[index]);
        const Time last = getLastClockTime(parts[index]);
        // Neighbouring parts may share their boundary row.
        isFirstPass[index] =
            last <= chainStart && first < chainStart && first >= chainLimit && last > chainLimit;
        if (isFirstPass[index]) chainStart = first;
    }
    return isFirstPass;
}

}  // namespace

void resolveRepeatedDstHours(Series& series) {
    std::vector<Time>& times = series.times;
    if (series.timeKind != TimeKind::Local ||
        std::ranges::adjacent_find(times, std::greater_equal()) == times.end())
        return;
    const Duration samplingInterval = estimateSamplingInterval(times);
    if (samplingInterval == 0s || samplingInterval > 1h) return;

    Duration offset{};
    Time maxTime = times[0];
    Time previousChangeTime = kMinTime - chrono::days(2);
    for (int64_t row = 1; row < series.getRowCount(); ++row) {
        const Time clockTime = times[row];
        // The interval from the previous row, assuming that the clock was set back by one hour.
        const Duration correctedInterval = clockTime + offset + 1h - times[row - 1];
        const bool isCandidate = correctedInterval > 0s && correctedInterval <= 1h &&
                                 times[row - 1] == maxTime &&
                                 clockTime > previousChangeTime + chrono::days(30);
        if (isCandidate) {
            const bool isNominalInterval =
                correctedInterval <= samplingInterval + samplingInterval / 2;
            const bool isClockChange =
                isDstTransitionTime(clockTime)
                    ? isNominalInterval || correctedInterval <= 30min
                    : isNominalInterval && samplingInterval <= 15min &&
                          isAtStartOfHour(clockTime, samplingInterval) &&
                          !repeatsEarlierRow(series, row, clockTime + offset);
            if (isClockChange) {
                offset += 1h;
                previousChangeTime = clockTime;
                series.clockChanges.push_back({clockTime + offset, offset});
                series.notices.push_back(makeDiagnostic(
                    "hour-repeated",
                    "The hour from {time} repeats at row {row} (a daylight-saving clock change); "
                    "all rows are kept in file order.",
                    {{"time", formatTime(clockTime, TimeKind::Local)}, {"row", row}}));
            }
        }
        times[row] = clockTime + offset;
        maxTime = std::max(maxTime, times[row]);
    }
}

void removeSkippedDstHours(Series& series) {
    if (series.timeKind != TimeKind::Local) return;
    const Duration samplingInterval = estimateSamplingInterval(series.times);
    if (samplingInterval > 1h) return;

    std::vector<ClockChange> changes;
    auto nextChange = series.clockChanges.begin();
    Duration repeatedHourOffset{};
    Duration skippedHourOffset{};
    for (int64_t row = 1; row < series.getRowCount(); ++row) {
        const Time time = series.times[row];
        for (; nextChange != series.clockChanges.end() && nextChange->effectiveTime <= time;
             ++nextChange) {
            repeatedHourOffset = nextChange->offset;
            changes.push_back({nextChange->effectiveTime - skippedHourOffset,
                               repeatedHourOffset - skippedHourOffset});
        }
        const Duration correctedInterval = time - skippedHourOffset - 1h - series.times[row - 1];
        const Time clockTime = time - repeatedHourOffset;
        if (correctedInterval > 0s &&
            correctedInterval <= samplingInterval + samplingInterval / 2 &&
            isAtStartOfHour(clockTime, samplingInterval) && isDstTransitionTime(clockTime)) {
            skippedHourOffset += 1h;
            changes.push_back({time - skippedHourOffset, repeatedHourOffset - skippedHourOffset});
            series.notices.push_back(
                makeDiagnostic("hour-skipped",
                               "The hour before {time} is skipped (a daylight-saving clock change) "
                               "and is not treated as a gap.",
                               {{"time", formatTime(clockTime, TimeKind::Local)}}));
        }
        series.times[row] = time - skippedHourOffset;
    }
    if (skippedHourOffset > 0s) series.clockChanges = std::move(changes);
}

std::vector<Time> findRepeatedHoursBetween(std::span<const SeriesPart> parts) {
    std::set<Time> candidates;
    for (const SeriesPart& part : parts) {
        if (part.series.timeKind != TimeKind::Local) return {};
        const Time first = getFirstClockTime(part);
        if (isDstTransitionTime(first)) candidates.insert(chrono::floor<chrono::hours>(first));
    }
    std::vector<Time> hours;
    for (const Time hour : candidates) {
        const bool isKnown = (!hours.empty() && isSameNight(hours.back(), hour)) ||
                             std::ranges::any_of(parts, [&](const SeriesPart& part) {
                                 return hasClockChange(part, hour);
                             });
        if (!isKnown && isHourRepeatedBetween(parts, hour)) hours.push_back(hour);
    }
    return hours;
}

std::vector<ClockChange> unifyClockChanges(std::span<SeriesPart> parts,
                                           std::vector<Time> transitionTimes) {
    for (const SeriesPart& part : parts)
        std::ranges::transform(part.series.clockChanges, std::back_inserter(transitionTimes),
                               getChangeClockTime);
    std::ranges::sort(transitionTimes);
    transitionTimes.erase(std::unique(transitionTimes.begin(), transitionTimes.end(), isSameNight),
                          transitionTimes.end());

    // For each part, the transitions that it does not contain but after which it gains one hour.
    std::vector<std::vector<Time>> unobservedTransitionsByPart(parts.size());
    for (const Time clockTime : transitionTimes) {
        const std::vector<bool> isFirstPass = findFirstPassParts(parts, clockTime);
        for (size_t index = 0; index < parts.size(); ++index) {
            if (!isFirstPass[index] && !hasClockChange(parts[index], clockTime))
                unobservedTransitionsByPart[index].push_back(clockTime);
        }
    }
    for (const auto& [part, unobservedTransitions] :
         std::views::zip(parts, unobservedTransitionsByPart)) {
        if (unobservedTransitions.empty()) continue;
        Series& series = part.series;
        for (Time& time : series.times) {
            time +=
                1h * (std::ranges::upper_bound(unobservedTransitions, series.toClockTime(time)) -
                      unobservedTransitions.begin());
        }
    }
    std::vector<ClockChange> changes;
    for (const Time clockTime : transitionTimes) {
        const Duration offset = 1h * (std::ssize(changes) + 1);
        changes.push_back({clockTime + offset, offset});
    }
    return changes;
}

}  // namespace mscred
