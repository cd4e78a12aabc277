#include "core/io/table/table_interpreter.h"

#include <cmath>
#include <format>
#include <ranges>

#include "core/base/strings.h"
#include "core/base/thread_pool.h"
#include "core/io/table/long_layout.h"
#include "core/io/table/row_order.h"
#include "core/io/table/sensor_values.h"

namespace mscred {
namespace {

std::vector<uint8_t> extractLabels(RawTable& table, ColumnRoles& roles,
                                   const ImportOptions& options) {
    std::vector<uint8_t> labels;
    table.resolvedOptions.labelColumn = "none";
    const bool isExplicit = !isOneOf(options.labelColumn, {"", "none"});
    const int requestedColumn =
        isExplicit ? roles.requireColumn(options.labelColumn, "label-column") : -1;
    for (int column = 0; column < roles.getColumnCount(); ++column) {
        const ColumnNameHint hint = roles.getNameHint(column);
        const bool isAnnotation =
            roles.isAssignable(column) &&
            (hint == ColumnNameHint::Label || hint == ColumnNameHint::OtherAnnotation);
        if (column != requestedColumn && !isAnnotation) continue;
        const RawColumn& source = table.columns[column];
        std::optional<std::vector<uint8_t>> parsedLabels = parseLabels(source);
        if (column == requestedColumn && !parsedLabels) {
            throw InputError(
                std::format("Column {} contains no valid labels; expected values such as 0 and 1, "
                            "or Normal and Attack.",
                            quoteText(source.name)));
        }
        const bool isLabelColumn =
            column == requestedColumn ||
            (options.labelColumn.empty() && hint == ColumnNameHint::Label && labels.empty());
        if (isLabelColumn && parsedLabels) {
            labels = std::move(*parsedLabels);
            roles.assignRole(column, SourceColumn::Role::Label);
            table.resolvedOptions.labelColumn = source.name;
            table.notices.push_back(
                makeDiagnostic("label-column-detected",
                               "Column {column} labels known anomalies and is not modelled.",
                               {{"column", quoteText(source.name)}}));
        } else {
            roles.excludeColumn(column, "because it is an annotation");
        }
    }
    return labels;
}

bool isBlankColumn(const RawColumn& column) {
    return column.tokens.empty() && !column.hasNumbers();
}

bool isRowCounter(const RawColumn& column, bool hasIndexName) {
    const auto isInteger = [](double cell) { return cell == std::floor(cell); };
    if (!std::ranges::all_of(column.cells, isInteger)) return false;
    const DifferenceStatistics statistics = computeDifferenceStatistics(column.cells);
    const auto differenceCount = static_cast<double>(column.getRowCount() - 1);
    if (hasIndexName)
        return static_cast<double>(std::max(statistics.increaseCount, statistics.decreaseCount)) >=
               0.9 * differenceCount;
    return differenceCount >= 50 && std::abs(statistics.medianDifference) == 1 &&
           static_cast<double>(statistics.uniformDifferenceCount) >= 0.99 * differenceCount;
}

void excludeEmptyAndIndexColumns(RawTable& table, ColumnRoles& roles) {
    // A named time, label or index column does not imply that the sensor columns have names.
    const bool hasAnyName =
        std::ranges::any_of(std::views::iota(0, roles.getColumnCount()), [&](int index) {
            return table.columns[index].hasName && !roles.hasRole(index) &&
                   roles.getNameHint(index) != ColumnNameHint::Index;
        });
    for (int index = 0; index < roles.getColumnCount(); ++index) {
        if (!roles.isAssignable(index)) continue;
        const RawColumn& column = table.columns[index];
        const bool hasIndexName =
            roles.getNameHint(index) == ColumnNameHint::Index || (hasAnyName && !column.hasName);
        if ((!column.hasName || roles.getNameHint(index) == ColumnNameHint::Comment) &&
            isBlankColumn(column)) {
            roles.excludeColumn(index, "because it is empty");
        } else if (roles.getColumnCount() > 1 && isRowCounter(column, hasIndexName)) {
            roles.excludeColumn(index, "because it is an index or counter");
        }
    }
}

/// Sets values with bad quality to missing. A quality column applies to the preceding column, or to
/// the value column of the long layout.
void applyQualityColumns(RawTable& table, ColumnRoles& roles) {
    const std::optional<int> longValueColumn = roles.findAssignableColumn(ColumnNameHint::Value);
    for (int index = 0; index < roles.getColumnCount(); ++index) {
        const bool followsUnassignedColumn = index > 0 && !roles.hasRole(index - 1);
        if (!roles.isAssignable(index) || !(followsUnassignedColumn || longValueColumn)) continue;
        const bool appliesToValueColumn =
            longValueColumn && roles.getNameHint(index) == ColumnNameHint::Quality &&
            !(followsUnassignedColumn && roles.getNameHint(index - 1) == ColumnNameHint::Value);
        if (!appliesToValueColumn && !followsUnassignedColumn) continue;
        RawColumn& values = table.columns[appliesToValueColumn ? *longValueColumn : index - 1];
        const std::string name = normaliseKeyword(table.columns[index].name);
        const std::optional<std::vector<bool>> badQualityMask =
            parseBadQualityMask(table.columns[index], name.contains("quality"));
        // A single status column at the end of a wide table could refer to any sensor, so it is not
        // applied.
        const bool isTrailingStatus = !longValueColumn &&
                                      roles.getNameHint(index) == ColumnNameHint::Quality &&
                                      index + 1 == roles.getColumnCount() && index > 2;
        if (!badQualityMask || isTrailingStatus || !isNumericColumn(values)) continue;
        for (int64_t row = 0; row < values.getRowCount(); ++row) {
            if ((*badQualityMask)[row]) values.cells[row] = kMissingCell;
        }
        roles.excludeColumn(
            index, std::format("but it flags {} of {} as bad quality; these were read as missing",
                               formatCount(std::ranges::count(*badQualityMask, true), "cell"),
                               quoteText(values.name)));
    }
}

struct ResolvedColumn {
    bool isSensor = false;
    std::vector<Diagnostic> notices;
};

std::vector<ResolvedColumn> resolveColumns(RawTable& table, const ColumnRoles& roles,
                                           const ImportOptions& options) {
    std::vector<ResolvedColumn> resolvedColumns(roles.getColumnCount());
    ThreadPool pool(table.getRowCount() * roles.getColumnCount() > 1'000'000 ? 0 : 1);
    pool.runTasks(roles.getColumnCount(), [&](int64_t index, int) {
        const int column = static_cast<int>(index);
        if (roles.hasRole(column)) return;
        resolvedColumns[column].isSensor =
            resolveTokens(table.columns[column], roles.isForcedSensor(column), options,
                          resolvedColumns[column].notices);
    });
    return resolvedColumns;
}

/// Returns one part for each time column, containing the sensors to the right of that column.
std::vector<SeriesPart> splitByTimeColumn(RawTable& table, ColumnRoles& roles,
                                          std::vector<TimeColumn> timeColumns,
                                          std::vector<uint8_t> labels,
                                          const ImportOptions& options) {
    if (table.resolvedOptions.layout.empty()) table.resolvedOptions.layout = "wide";
    const std::vector<ResolvedColumn> resolvedColumns = resolveColumns(table, roles, options);
    std::vector<SeriesPart> parts(timeColumns.size());
    for (size_t part = 0, index = 0; index < table.columns.size(); ++index) {
        const int position = static_cast<int>(index);
        if (part + 1 < timeColumns.size() && position >= timeColumns[part + 1].columnIndex) ++part;
        if (roles.hasRole(position)) continue;
        RawColumn& column = table.columns[index];
        table.notices.append_range(resolvedColumns[index].notices);
        if (!resolvedColumns[index].isSensor) {
            roles.excludeColumn(position, std::format("because it contains text such as {}",
                                                      quoteText(column.tokens.front())));
            continue;
        }
        if (!column.hasNumbers()) {
            table.notices.push_back(makeDiagnostic("sensor-without-values",
                                                   "{sensor} has no values.",
                                                   {{"sensor", quoteText(column.name)}}));
        }
        parts[part].series.sensors.push_back({column.name, column.unit, std::move(column.cells)});
    }
    for (size_t part = 0; part < parts.size(); ++part) {
        parts[part].name = table.columns[timeColumns[part].columnIndex].name;
        parts[part].series.timeKind = timeColumns[part].kind;
        parts[part].series.times = std::move(timeColumns[part].times);
    }
    parts.front().series.labels = std::move(labels);
    std::erase_if(parts, [](const SeriesPart& part) { return part.series.sensors.empty(); });
    return parts;
}

void reportRowsWithoutTime(RawTable& table, const TimeColumn& timeColumn,
                           const ImportOptions& options) {
    const int64_t missingTimeCount = std::ranges::count(timeColumn.times, kNoTime);
    if (missingTimeCount == 0) return;
    const std::string firstLocation = table.formatRowLocation(
        std::ranges::find(timeColumn.times, kNoTime) - timeColumn.times.begin());
    const auto rowCount = std::ssize(timeColumn.times);
    if (missingTimeCount == rowCount ||
        (missingTimeCount > 10 && 20 * missingTimeCount > rowCount && options.badRows != "drop")) {
        const Diagnostic cause = makeDiagnostic(
            "times-missing", "{location} has no time; the time is missing in {count} of {rows}.",
            {{"location", firstLocation},
             {"count", missingTimeCount},
             {"rows", formatCount(rowCount, "row")}});
        if (missingTimeCount == rowCount) throwTimeColumnError(cause.message);
        throwAmbiguousInput(cause, "bad-rows", {{"drop", "drop those rows"}});
    }
    table.notices.push_back(makeDiagnostic(
        "rows-without-time", "{location} has no time; dropped {rows} without a time.",
        {{"location", firstLocation}, {"rows", formatCount(missingTimeCount, "row")}}));
}

}  // namespace

Series interpretTable(RawTable table, const ImportOptions& options, const JobControl& job) {
    if (table.getRowCount() == 0) throw InputError("The table has no data rows.");
    ColumnRoles roles(table, options);
    std::vector<TimeColumn> timeColumns = extractTimeColumns(table, roles, options);
    if (timeColumns.size() == 1) reportRowsWithoutTime(table, timeColumns.front(), options);
    job.throwIfCancelled();
    std::vector<uint8_t> labels = extractLabels(table, roles, options);
    excludeEmptyAndIndexColumns(table, roles);
    applyQualityColumns(table, roles);

    const std::optional<int> tagColumn =
        timeColumns.size() == 1 ? findTagColumn(table, roles, timeColumns.front(), options)
                                : std::nullopt;
    std::vector<SeriesPart> parts =
        tagColumn
            ? splitByTag(table, roles, *tagColumn, timeColumns.front(), labels, options)
            : splitByTimeColumn(table, roles, std::move(timeColumns), std::move(labels), options);
    if (parts.empty()) {
        throw InputError("No column contains sensor values. " +
                         (table.notices.empty() ? "" : table.notices.back().message));
    }
    std::vector<SourceColumn> sourceColumns = roles.listSourceColumns();
    table.columns.clear();

    for (SeriesPart& part : parts) {
        job.throwIfCancelled();
        orderRows(part.series, options);
    }
    Series series = mergeSensors(std::move(parts), options, job);
    series.notices.insert_range(series.notices.begin(), table.notices);
    series.traits = table.traits;
    series.utcOffsets = std::move(table.utcOffsets);
    series.unmatchedIgnoredNames = roles.getUnmatchedIgnoredNames();
    series.sourceColumns = std::move(sourceColumns);
    table.resolvedOptions.rowOrder = series.resolvedOptions.rowOrder;
    table.resolvedOptions.align = series.resolvedOptions.align;
    series.resolvedOptions = std::move(table.resolvedOptions);
    return series;
}

}  // namespace mscred
