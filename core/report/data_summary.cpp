#include "core/report/data_summary.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <set>

#include "core/report/timeline.h"

namespace mscred {

std::string describeDataSize(const Series& series, const DataQuality& quality) {
    std::string text = std::format("{} of {}", formatCount(series.getRowCount(), "row"),
                                   formatCount(std::ssize(series.sensors), "sensor"));
    if (quality.samplingInterval > Duration::zero())
        text += ", one every " + formatDuration(quality.samplingInterval);
    return text;
}

std::string describeTimeDefects(const Series& series, const DataQuality& quality) {
    if (!series.hasTimes()) return {};
    return std::format("{}, {}", formatCount(std::ssize(quality.gaps), "gap"),
                       formatCount(series.duplicateRowCount, "duplicate"));
}

std::string describeGap(const Series& series, const DataQuality& quality, const Gap& gap) {
    return std::format(
        "A gap of {} ends at {}.", formatApproximateDuration(toSeconds(gap.duration)),
        Timeline(series, quality.samplingInterval).formatRowTime(gap.firstRowAfterGap));
}

std::vector<LabelledValue> listDataProperties(const Series& series, const DataQuality& quality) {
    constexpr int kMaxListedGapCount = 5;
    std::vector<LabelledValue> properties{
        {"Table", std::format("{}, {}", formatCount(series.getRowCount(), "row"),
                              formatCount(std::ssize(series.sensors), "sensor"))}};
    if (series.hasTimes()) {
        properties.emplace_back("Time",
                                std::format("{} to {}", series.formatRowTime(0),
                                            series.formatRowTime(series.getRowCount() - 1)));
        properties.emplace_back("Step", formatDuration(quality.samplingInterval));
        properties.emplace_back("Gaps",
                                std::format("{}, and {} that can be filled", quality.gaps.size(),
                                            formatCount(quality.fillableGapCount, "short gap")));
        std::vector<Gap> gaps = quality.gaps;
        std::ranges::stable_sort(gaps, std::greater(), &Gap::duration);
        for (const Gap& gap : gaps | std::views::take(kMaxListedGapCount)) {
            const int64_t rowBeforeGap = gap.firstRowAfterGap - 1;
            properties.emplace_back("",
                                    std::format("{} from {} (row {})", formatDuration(gap.duration),
                                                series.formatRowTime(rowBeforeGap), rowBeforeGap));
        }
        properties.emplace_back("Duplicates", formatCount(series.duplicateRowCount, "row"));
    } else {
        properties.emplace_back("Time", "none; rows are numbered");
    }
    if (!series.labels.empty()) {
        properties.emplace_back("Labels",
                                formatCount(std::ranges::count(series.labels, 1), "anomalous row"));
    }
    return properties;
}

std::string formatQualityFlags(const SensorQuality& quality) {
    if (quality.missingFraction >= 1) return "no values";
    std::vector<std::string> flags;
    if (quality.isConstant || quality.isStuck)
        flags.emplace_back(quality.isConstant ? "constant" : "stuck");
    if (quality.missingFraction > 0)
        flags.push_back(formatPercentage(quality.missingFraction) + " missing");
    return joinTexts(flags);
}

std::vector<std::string> listMessages(std::span<const Diagnostic> notices) {
    return notices | std::views::transform(&Diagnostic::message) | std::ranges::to<std::vector>();
}

std::vector<std::string> mergeNotices(const Series& series,
                                      std::span<const Diagnostic> trainingNotices,
                                      const Detection* detection) {
    std::vector<std::string> messages = listMessages(series.notices);
    messages.append_range(listMessages(trainingNotices));
    if (detection != nullptr) messages.append_range(listMessages(detection->notices));

    std::vector<std::string> distinctMessages;
    std::set<std::string_view> seenMessages;
    for (const std::string& message : messages)
        if (seenMessages.insert(message).second) distinctMessages.push_back(message);
    return distinctMessages;
}

}  // namespace mscred
