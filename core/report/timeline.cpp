#include "core/report/timeline.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <format>
#include <ranges>

#include "core/report/text_formatting.h"

namespace mscred {
namespace {

using namespace std::chrono_literals;

constexpr size_t kIsoDateLength = std::string_view("2024-03-05").size();
constexpr size_t kIsoMinuteLength = std::string_view("2024-03-05T14:20").size();

struct ClockTick {
    Time clockTime;
    std::string text;
};

std::chrono::sys_days floorToDay(Time clockTime) {
    return std::chrono::floor<std::chrono::days>(clockTime);
}

std::vector<ClockTick> computeMonthTicks(Time from, Time to, int maxTickCount) {
    const double minMonthsPerTick = (to - from) / (30.5 * 24h) / maxTickCount;
    int monthsPerTick = 1200;
    for (const int candidate : {600, 240, 120, 60, 24, 12, 6, 3, 2, 1})
        if (candidate >= minMonthsPerTick) monthsPerTick = candidate;

    std::vector<ClockTick> ticks;
    const std::chrono::year firstYear = std::chrono::year_month_day(floorToDay(from)).year();
    for (auto month = firstYear / std::chrono::January;; month += std::chrono::months(1)) {
        const Time clockTime = std::chrono::sys_days(month / 1);
        if (clockTime > to) return ticks;
        const std::chrono::months monthsSinceYearZero = month - 0y / std::chrono::January;
        if (clockTime >= from && monthsSinceYearZero.count() % monthsPerTick == 0)
            ticks.emplace_back(clockTime, std::format("{:%b %Y}", month));
    }
}

/// A tick at midnight is labelled with the date. If the interval contains no midnight, the first
/// tick's label includes the date.
std::vector<ClockTick> computeClockTicks(Time from, Time to, int maxTickCount) {
    // clang-format off
    constexpr Duration kTickSpacings[]{
        1ms, 5ms, 20ms, 100ms, 500ms, 1s, 2s, 5s, 15s, 30s, 1min, 2min, 5min, 15min, 30min,
        1h, 2h, 3h, 6h, 12h, 24h, 2 * 24h, 7 * 24h, 14 * 24h};
    // clang-format on
    const auto* spacing = std::ranges::lower_bound(kTickSpacings, (to - from) / maxTickCount);
    if (spacing == std::end(kTickSpacings)) return computeMonthTicks(from, to, maxTickCount);

    std::vector<ClockTick> ticks;
    const bool isSingleDay = floorToDay(from) == floorToDay(to);
    for (Time clockTime = from - from.time_since_epoch() % *spacing; clockTime <= to;
         clockTime += *spacing) {
        if (clockTime < from) continue;
        const std::chrono::year_month_day date = floorToDay(clockTime);
        const std::string dateText =
            std::format("{} {:%b}", static_cast<unsigned>(date.day()), date.month());
        // Unlike %T, formatTime() omits the trailing zeros of fractional seconds.
        std::string text = *spacing < 1min
                               ? formatTime(clockTime, TimeKind::Local).substr(kIsoDateLength + 1)
                               : std::format("{:%R}", clockTime);
        if (isSingleDay && ticks.empty()) text = std::format("{} {}", dateText, text);
        ticks.emplace_back(clockTime, clockTime == floorToDay(clockTime) ? dateText : text);
    }
    return ticks;
}

}  // namespace

int64_t countRowsInRanges(std::span<const RowRange> ranges) {
    return std::ranges::fold_left(std::views::transform(ranges, &RowRange::getRowCount), int64_t{0},
                                  std::plus());
}

std::vector<Tick> computeNumericTicks(AxisInterval interval, int maxTickCount) {
    const double minTickSpacing = interval.getLength() / std::max(maxTickCount, 1);
    if (!std::isnormal(minTickSpacing) || minTickSpacing < 0) return {};
    const double powerOfTen = std::pow(10.0, std::floor(std::log10(minTickSpacing)));
    double tickSpacing = 10 * powerOfTen;
    for (const double candidateSpacing : {5.0, 2.0, 1.0}) {
        if (candidateSpacing * powerOfTen >= minTickSpacing)
            tickSpacing = candidateSpacing * powerOfTen;
    }
    std::vector<Tick> ticks;
    const double firstTickIndex = std::ceil(interval.from / tickSpacing);
    for (int index = 0;
         index <= maxTickCount && (firstTickIndex + index) * tickSpacing <= interval.to; ++index) {
        const double value = (firstTickIndex + index) * tickSpacing;
        ticks.push_back({value, std::format("{:.10g}", value)});
    }
    return ticks;
}

AxisInterval Timeline::getInterval(const RowRange& rows) const {
    return {getAxisPosition(rows.first) - getRowSpacing() / 2,
            getAxisPosition(rows.last) + getRowSpacing() / 2};
}

AxisInterval Timeline::getPaddedInterval(const RowRange& rows) const {
    const AxisInterval rangeInterval = getInterval(rows);
    const double margin = std::max(rangeInterval.getLength(), 60 * getRowSpacing());
    return {std::max(rangeInterval.from - margin, getFullInterval().from),
            std::min(rangeInterval.to + margin, getFullInterval().to)};
}

int64_t Timeline::findRowAtOrAfter(double axisPosition) const {
    if (!series_->hasTimes())
        return static_cast<int64_t>(std::clamp<double>(std::ceil(axisPosition), 0, getRowCount()));
    const std::vector<Time>& times = series_->times;
    const auto toAxisPosition = [&](Time time) { return toSeconds(time - times[0]); };
    return std::ranges::lower_bound(times, axisPosition, {}, toAxisPosition) - times.begin();
}

int64_t Timeline::findNearestRow(double axisPosition) const {
    const int64_t nextRow = std::min(findRowAtOrAfter(axisPosition), getRowCount() - 1);
    const int64_t previousRow = std::max<int64_t>(nextRow - 1, 0);
    return axisPosition - getAxisPosition(previousRow) < getAxisPosition(nextRow) - axisPosition
               ? previousRow
               : nextRow;
}

std::vector<Tick> Timeline::computeTicks(AxisInterval visibleInterval, int maxTickCount) const {
    maxTickCount = std::max(maxTickCount, 2);
    if (!series_->hasTimes())
        return computeNumericTicks(
            visibleInterval,
            static_cast<int>(std::min<double>(maxTickCount, visibleInterval.getLength())));

    const Time start = series_->times[0];
    if (series_->timeKind == TimeKind::Elapsed) {
        const double offset = toSeconds(start.time_since_epoch());
        std::vector<Tick> ticks = computeNumericTicks(
            {visibleInterval.from + offset, visibleInterval.to + offset}, maxTickCount);
        for (Tick& tick : ticks) tick = {tick.axisPosition - offset, tick.text + " s"};
        return ticks;
    }
    const auto toClockTime = [&](double axisPosition) {
        const double clampedPosition =
            std::clamp(axisPosition, 0.0, getAxisPosition(getRowCount() - 1));
        return series_->toClockTime(start + std::chrono::round<Duration>(clampedPosition * 1s));
    };
    std::vector<Tick> ticks;
    for (ClockTick& tick : computeClockTicks(toClockTime(visibleInterval.from),
                                             toClockTime(visibleInterval.to), maxTickCount))
        ticks.push_back(
            {toSeconds(series_->toAxisTime(tick.clockTime) - start), std::move(tick.text)});
    return ticks;
}

std::string Timeline::formatRowTime(int64_t row) const {
    std::string text = series_->formatRowTime(row);
    if (!series_->hasTimes()) return "row " + text;
    if (series_->timeKind == TimeKind::Elapsed) return text + " s";
    text[kIsoDateLength] = ' ';
    const bool isWholeMinute = series_->times[row].time_since_epoch() % 1min == 0s;
    if (samplingInterval_ >= 1min && isWholeMinute) text.erase(kIsoMinuteLength, 3);  // ":00"
    return text;
}

std::string Timeline::formatRangeDuration(const RowRange& rows) const {
    return samplingInterval_ > 0s ? formatApproximateDuration(getInterval(rows).getLength())
                                  : formatCount(rows.getRowCount(), "row");
}

}  // namespace mscred
