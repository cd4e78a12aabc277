#include "core/io/table/merge.h"

#include <cmath>
#include <format>
#include <set>

#include "core/base/strings.h"
#include "core/io/cells/keywords.h"
#include "core/io/table/clock_changes.h"
#include "core/io/table/raw_table.h"
#include "core/io/table/row_order.h"
#include "core/io/time_parsing.h"
#include "core/timeseries/limits.h"
#include "core/timeseries/sampling_interval.h"
#include "core/timeseries/units.h"

namespace mscred {
namespace {

constexpr Duration kNoAlignment = 1ns;

/// Returns each distinct notice once. A notice that does not apply to all parts is prefixed with
/// the names of its parts.
std::vector<Diagnostic> mergeNotices(const std::vector<SeriesPart>& parts) {
    std::vector<Diagnostic> notices;
    std::map<std::string, std::vector<std::string>> partNamesByMessage;
    for (const SeriesPart& part : parts) {
        for (const Diagnostic& notice : part.series.notices) {
            if (partNamesByMessage[notice.message].empty()) notices.push_back(notice);
            partNamesByMessage[notice.message].push_back(part.name);
        }
    }
    for (Diagnostic& notice : notices) {
        const std::vector<std::string>& names = partNamesByMessage[notice.message];
        if (names.size() >= parts.size()) continue;
        notice.fields["parts"] = quoteList(names);
        notice.message.insert(0, quoteList(names) + ": ");
    }
    return notices;
}

/// Removes the empty `parts`, and returns a series with the metadata of the others but no rows.
Series mergeMetadata(std::vector<SeriesPart>& parts) {
    std::erase_if(parts, [](const SeriesPart& part) { return part.series.getRowCount() == 0; });
    if (parts.empty()) throw InputError("No row has a time.");
    const Series& firstSeries = parts.front().series;
    Series combined{.timeKind = firstSeries.timeKind,
                    .notices = mergeNotices(parts),
                    .resolvedOptions = firstSeries.resolvedOptions,
                    .sourceColumns = firstSeries.sourceColumns,
                    .unmatchedIgnoredNames = firstSeries.unmatchedIgnoredNames};
    for (const auto& [name, series, defaultSensorName] : parts) {
        if (!series.hasTimes())
            throw InputError(std::format(
                "{} has no times, so it cannot be joined with the other inputs.", quoteText(name)));
        if (series.timeKind != firstSeries.timeKind) {
            throw InputError(
                std::format("The times of {} and {} cannot be compared: they start at {} and {}.",
                            quoteText(parts.front().name), quoteText(name),
                            firstSeries.formatRowTime(0), series.formatRowTime(0)));
        }
        const std::vector<std::string>& unmatchedNames = series.unmatchedIgnoredNames;
        std::erase_if(combined.unmatchedIgnoredNames, [&](const std::string& ignoredName) {
            return !std::ranges::contains(unmatchedNames, ignoredName);
        });
        combined.duplicateRowCount += series.duplicateRowCount;
        combined.utcOffsets.append_range(series.utcOffsets);
        combined.traits.hasUnnamedMatrix |= series.traits.hasUnnamedMatrix;
        combined.traits.hasPercentCells |= series.traits.hasPercentCells;
    }
    return combined;
}

Time alignTime(Time time, Duration alignmentInterval) {
    return Time(computeCeilingGridIndex(time, alignmentInterval) * alignmentInterval);
}

/// Returns the sorted union of the parts' times, each rounded up to a multiple of
/// `alignmentInterval`.
std::vector<Time> computeTimeUnion(std::span<const SeriesPart> parts, Duration alignmentInterval) {
    std::vector<Time> times;
    if (parts.size() == 1) {
        for (const Time time : parts[0].series.times) {
            const Time alignedTime = alignTime(time, alignmentInterval);
            if (times.empty() || times.back() != alignedTime) times.push_back(alignedTime);
        }
    } else {
        const size_t splitIndex = parts.size() / 2;
        std::ranges::set_union(computeTimeUnion(parts.first(splitIndex), alignmentInterval),
                               computeTimeUnion(parts.subspan(splitIndex), alignmentInterval),
                               std::back_inserter(times));
    }
    return times;
}

/// Returns the parts' median sampling interval if the outer join's `cellCount` exceeds both
/// kMaxUnalignedCellCount and four times the number of values, and kNoAlignment otherwise.
/// Tags without common times need O(rows * tags^2) cells, so large tables are aligned here instead
/// of before training.
Duration chooseAlignmentInterval(const std::vector<SeriesPart>& parts, double cellCount) {
    constexpr double kMaxUnalignedCellCount = 16e6;
    double valueCount = 0;
    std::vector<Duration> samplingIntervals;
    for (const auto& [name, series, defaultSensorName] : parts) {
        valueCount += static_cast<double>(series.getRowCount() * series.sensors.size());
        if (series.getRowCount() > 1)
            samplingIntervals.push_back(estimateSamplingInterval(series.times));
    }
    return cellCount > kMaxUnalignedCellCount && cellCount > 4 * valueCount &&
                   !samplingIntervals.empty()
               ? computeQuantile(samplingIntervals, 0.5)
               : kNoAlignment;
}

void scatterRows(Series& merged, Series part, Duration alignmentInterval) {
    std::vector<int64_t> rows;
    rows.reserve(part.times.size());
    auto alignedTime = merged.times.begin();
    for (const Time time : part.times) {
        alignedTime =
            std::lower_bound(alignedTime, merged.times.end(), alignTime(time, alignmentInterval));
        rows.push_back(alignedTime - merged.times.begin());
    }
    for (Sensor& sensor : part.sensors) {
        std::vector<double> values(merged.times.size(), kMissingCell);
        for (size_t i = 0; i < rows.size(); ++i) {
            if (!std::isnan(sensor.values[i])) values[rows[i]] = sensor.values[i];
        }
        sensor.values = std::move(values);
        merged.sensors.push_back(std::move(sensor));
    }
    if (!part.labels.empty()) merged.labels.resize(merged.times.size());
    for (size_t i = 0; i < part.labels.size(); ++i) merged.labels[rows[i]] |= part.labels[i];
}

bool haveDisjointSensors(const std::vector<SeriesPart>& parts) {
    std::set<std::string> names;
    for (const SeriesPart& part : parts) {
        for (const Sensor& sensor : part.series.sensors) {
            if (!names.insert(makeNameKey(sensor.name)).second) return false;
        }
    }
    return true;
}

/// Renames each single sensor called "value" to its part's defaultSensorName, as needed for one
/// file or table per tag. One file per month has the same columns, but is recognised by its
/// disjoint time ranges and is not renamed.
void renameGenericValueColumns(std::vector<SeriesPart>& parts) {
    const auto hasSingleValueColumn = [](const SeriesPart& part) {
        const Series& series = part.series;
        return series.sensors.size() == 1 && !series.times.empty() &&
               classifyColumnName(series.sensors[0].name) == ColumnNameHint::Value;
    };
    const std::vector<Time>& firstTimes = parts[0].series.times;
    const auto overlapsFirstPart = [&](const SeriesPart& part) {
        const std::vector<Time>& times = part.series.times;
        const Duration overlap =
            std::min(times.back(), firstTimes.back()) - std::max(times[0], firstTimes[0]);
        return overlap >= std::min(times.back() - times[0], firstTimes.back() - firstTimes[0]) / 2;
    };
    if (std::ranges::all_of(parts, hasSingleValueColumn) &&
        std::none_of(parts.begin() + 1, parts.end(), overlapsFirstPart))
        return;
    for (SeriesPart& part : parts)
        if (hasSingleValueColumn(part)) part.series.sensors[0].name = part.defaultSensorName;
}

/// Reorders the sensors of `part` to match `firstPart`. Throws InputError if their names differ.
void alignSensorOrder(const SeriesPart& firstPart, SeriesPart& part) {
    const auto throwSensorMismatch = [](const SeriesPart& partWithSensor,
                                        const SeriesPart& partWithoutSensor, const Sensor& sensor) {
        throw InputError(
            std::format("{} has the sensor {} and {} does not, so they cannot be joined.",
                        quoteText(partWithSensor.name), quoteText(sensor.name),
                        quoteText(partWithoutSensor.name)));
    };
    const std::vector<std::optional<int>> matches =
        part.series.findSensors(firstPart.series.getSensorNames());
    std::vector<int> order;
    std::vector<bool> isMatched(part.series.sensors.size());
    for (const Sensor& sensor : firstPart.series.sensors) {
        const std::optional<int> match = matches[order.size()];
        if (!match || isMatched[*match]) return throwSensorMismatch(firstPart, part, sensor);
        isMatched[order.emplace_back(*match)] = true;
    }
    for (size_t i = 0; i < isMatched.size(); ++i) {
        if (!isMatched[i]) throwSensorMismatch(part, firstPart, part.series.sensors[i]);
    }
    std::vector<Sensor> sensors(order.size());
    for (size_t i = 0; i < order.size(); ++i) sensors[i] = std::move(part.series.sensors[order[i]]);
    part.series.sensors = std::move(sensors);
}

/// Converts the sensor at `sensorIndex` in all `parts` to the first unit that any of them gives it,
/// and returns that unit. Throws InputError for a unit that cannot be converted.
std::string convertToCommonUnit(std::vector<SeriesPart>& parts, size_t sensorIndex,
                                std::vector<Diagnostic>& notices) {
    const auto reference = std::ranges::find_if(parts, [&](const SeriesPart& part) {
        return !part.series.sensors[sensorIndex].unit.empty();
    });
    if (reference == parts.end()) return {};
    const std::string& unit = reference->series.sensors[sensorIndex].unit;
    for (SeriesPart& part : parts) {
        Sensor& sensor = part.series.sensors[sensorIndex];
        const std::optional<UnitConversion> conversion = findUnitConversion(sensor.unit, unit);
        if (!conversion) {
            throw InputError(std::format(
                "{} is in {} in {} but in {} in {}.", quoteText(sensor.name), quoteText(unit),
                quoteText(reference->name), quoteText(sensor.unit), quoteText(part.name)));
        }
        if (conversion->isIdentity()) continue;
        for (double& value : sensor.values) value = conversion->convertValue(value);
        notices.push_back(makeDiagnostic(
            "unit-converted", "{part}: {sensor} was converted from {source_unit} to {target_unit}.",
            {{"part", quoteText(part.name)},
             {"sensor", quoteText(sensor.name)},
             {"source_unit", quoteText(sensor.unit)},
             {"target_unit", quoteText(unit)}}));
    }
    return unit;
}

/// Concatenates one column of all parts. Each source is released after it is copied, so at most one
/// column is duplicated in memory.
auto concatenateColumn(std::vector<SeriesPart>& parts, size_t rowCount, const auto& getColumn) {
    std::remove_reference_t<decltype(getColumn(parts[0].series))> joined;
    joined.reserve(rowCount);
    for (SeriesPart& part : parts) {
        const auto column = std::move(getColumn(part.series));
        joined.append_range(column);
    }
    return joined;
}

}  // namespace

Series mergeSensors(std::vector<SeriesPart> parts, const ImportOptions& options,
                    const JobControl& job) {
    Duration alignmentInterval = parseDuration(options.align).value_or(kNoAlignment);
    if (parts.size() == 1 && alignmentInterval == kNoAlignment && parts[0].series.getRowCount() > 0)
        return std::move(parts[0].series);

    Series merged = mergeMetadata(parts);
    merged.clockChanges = unifyClockChanges(parts, {});
    size_t sensorCount = 0;
    for (const SeriesPart& part : parts) sensorCount += part.series.sensors.size();
    merged.times = computeTimeUnion(parts, alignmentInterval);
    if (options.align.empty()) {
        alignmentInterval =
            chooseAlignmentInterval(parts, static_cast<double>(merged.times.size() * sensorCount));
        if (alignmentInterval != kNoAlignment)
            merged.times = computeTimeUnion(parts, alignmentInterval);
    }
    if (alignmentInterval != kNoAlignment) {
        merged.resolvedOptions.align = formatDuration(alignmentInterval);
        merged.notices.push_back(
            makeDiagnostic("times-aligned",
                           "Aligned to an interval of {interval}: each row contains each sensor's "
                           "last value within that interval.",
                           {{"interval", formatDuration(alignmentInterval)}}));
    }
    checkTableSize(merged.times.size(), sensorCount);
    for (SeriesPart& part : parts) {
        job.throwIfCancelled();
        checkFreeMemory(merged.times.size(), part.series.sensors.size());
        scatterRows(merged, std::move(part.series), alignmentInterval);
    }
    return merged;
}

Series joinParts(std::vector<SeriesPart> parts, const ImportOptions& options,
                 const JobControl& job) {
    if (parts.size() == 1) return std::move(parts[0].series);
    renameGenericValueColumns(parts);
    if (haveDisjointSensors(parts)) return mergeSensors(std::move(parts), options, job);

    Series joined = mergeMetadata(parts);
    size_t rowCount = parts[0].series.getRowCount();
    for (SeriesPart& part : std::span(parts).subspan(1)) {
        alignSensorOrder(parts[0], part);
        rowCount += part.series.getRowCount();
    }
    joined.sensors.resize(parts[0].series.sensors.size());
    checkTableSize(rowCount, joined.sensors.size());
    for (size_t i = 0; i < joined.sensors.size(); ++i) {
        joined.sensors[i] = {parts[0].series.sensors[i].name,
                             convertToCommonUnit(parts, i, joined.notices)};
    }
    std::vector<Time> repeatedHours;
    if (options.clockChanges != "none") repeatedHours = findRepeatedHoursBetween(parts);
    for (const Time hour : repeatedHours) {
        joined.notices.push_back(
            makeDiagnostic("hour-repeated",
                           "The hour from {time} repeats between two parts (a daylight-saving "
                           "clock change); all rows are kept in order.",
                           {{"time", formatTime(hour, TimeKind::Local)}}));
    }
    joined.clockChanges = unifyClockChanges(parts, std::move(repeatedHours));
    std::ranges::stable_sort(parts, {},
                             [](const SeriesPart& part) { return part.series.times.front(); });

    const auto labelledPartCount = std::ranges::count_if(
        parts, [](const SeriesPart& part) { return !part.series.labels.empty(); });
    if (labelledPartCount == std::ssize(parts)) {
        joined.labels = concatenateColumn(parts, rowCount,
                                          [](Series& series) -> auto& { return series.labels; });
    } else if (labelledPartCount > 0) {
        joined.notices.push_back(
            {"labels-dropped", "Labels were dropped, because only some of the inputs have them."});
    }
    joined.times =
        concatenateColumn(parts, rowCount, [](Series& series) -> auto& { return series.times; });
    for (size_t i = 0; i < joined.sensors.size(); ++i) {
        job.throwIfCancelled();
        joined.sensors[i].values = concatenateColumn(
            parts, rowCount, [i](Series& series) -> auto& { return series.sensors[i].values; });
    }
    joined.notices.push_back(makeDiagnostic("parts-concatenated",
                                            "Concatenated {parts} in time order.",
                                            {{"parts", formatCount(std::ssize(parts), "part")}}));
    sortAndMergeRows(joined, options);
    return joined;
}

}  // namespace mscred
