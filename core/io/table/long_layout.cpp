#include "core/io/table/long_layout.h"

#include <cmath>
#include <format>
#include <unordered_map>

#include "core/base/strings.h"
#include "core/io/table/sensor_values.h"
#include "core/timeseries/limits.h"

namespace mscred {
namespace {

std::string formatCell(const RawColumn& column, double cell) {
    if (decodeTokenIndex(cell) < column.tokens.size()) return column.tokens[decodeTokenIndex(cell)];
    return std::isnan(cell) ? "" : std::format("{}", cell);
}

/// Returns whether the times repeat across tags or restart for each tag, as they do in the long
/// layout.
bool hasRecurringTimes(const TimeColumn& timeColumn, const RawColumn& tags) {
    int64_t repeatCount = 0;
    int64_t increaseCount = 0;
    int64_t decreaseCount = 0;
    for (size_t row = 1; row < timeColumn.times.size(); ++row) {
        const bool isDifferentTag =
            decodeTokenIndex(tags.cells[row]) != decodeTokenIndex(tags.cells[row - 1]);
        repeatCount += timeColumn.times[row] == timeColumn.times[row - 1] && isDifferentTag ? 1 : 0;
        increaseCount += timeColumn.times[row] > timeColumn.times[row - 1] ? 1 : 0;
        decreaseCount += timeColumn.times[row] < timeColumn.times[row - 1] ? 1 : 0;
    }
    if (4 * repeatCount > std::ssize(timeColumn.times)) return true;
    return std::min(increaseCount, decreaseCount) > 0 &&
           std::ranges::count(timeColumn.times, timeColumn.times.front()) > 1 &&
           timeColumn.times[0] != timeColumn.times[1];
}

std::vector<int> findValueColumns(const RawTable& table, const ColumnRoles& roles, int tagColumn,
                                  const ImportOptions& options) {
    if (!options.valueColumn.empty())
        return {roles.requireColumn(options.valueColumn, "value-column")};
    if (const std::optional<int> namedColumn = roles.findAssignableColumn(ColumnNameHint::Value))
        return {*namedColumn};
    std::vector<int> columns;
    for (int column = 0; column < roles.getColumnCount(); ++column) {
        if (column != tagColumn && !roles.hasRole(column) && isNumericColumn(table.columns[column]))
            columns.push_back(column);
    }
    return columns;
}

struct TagGroup {
    std::string name;
    std::vector<int64_t> rows;
};

/// Groups the row indices by tag. Tags are case-insensitive, as in a process historian.
std::vector<TagGroup> groupRowsByTag(RawTable& table, const RawColumn& tags) {
    if (tags.isDictionaryFull()) checkTableSize(1, kMaxColumnCount + 1);
    std::vector<TagGroup> groups;
    std::unordered_map<uint64_t, size_t> groupIndexByCell;
    std::unordered_map<std::string, size_t> groupIndexByName;
    for (int64_t row = 0; row < tags.getRowCount(); ++row) {
        const auto [entry, isNew] =
            groupIndexByCell.try_emplace(std::bit_cast<uint64_t>(tags.cells[row]), groups.size());
        if (isNew) {
            const std::string name = formatCell(tags, tags.cells[row]);
            entry->second =
                groupIndexByName.try_emplace(toLowerCase(name), groups.size()).first->second;
            if (entry->second == groups.size()) groups.push_back({name});
            checkTableSize(1, groups.size());
            if (const std::string& canonicalName = groups[entry->second].name;
                canonicalName != name) {
                table.notices.push_back(makeDiagnostic(
                    "tags-merged",
                    "Tag {tag} was merged with {canonical_tag}, which differs only in letter case.",
                    {{"tag", quoteText(name)}, {"canonical_tag", quoteText(canonicalName)}}));
            }
        }
        groups[entry->second].rows.push_back(row);
    }
    std::erase_if(groups, [&](const TagGroup& group) {
        if (!group.name.empty()) return false;
        table.notices.push_back(
            makeDiagnostic("rows-without-tag", "Dropped {rows} without a tag.",
                           {{"rows", formatCount(std::ssize(group.rows), "row")}}));
        return true;
    });
    return groups;
}

/// Copies `rows` of `column`, with a dictionary of only the tokens that occur in those rows.
RawColumn extractRows(const RawColumn& column, std::span<const int64_t> rows) {
    RawColumn part;
    part.reserve(rows.size());
    for (const int64_t row : rows) {
        const double cell = column.cells[row];
        if (decodeTokenIndex(cell) < column.tokens.size()) {
            part.appendToken(column.tokens[decodeTokenIndex(cell)]);
        } else {
            part.cells.push_back(cell);
        }
    }
    return part;
}

}  // namespace

std::optional<int> findTagColumn(const RawTable& table, const ColumnRoles& roles,
                                 const TimeColumn& timeColumn, const ImportOptions& options) {
    if (!options.tagColumn.empty()) return roles.requireColumn(options.tagColumn, "tag-column");
    const bool isLongLayoutRequested = options.layout == "long" || !options.valueColumn.empty();
    if (!isLongLayoutRequested && (!options.layout.empty() || timeColumn.kind == TimeKind::None))
        return {};

    const std::optional<int> namedColumn = roles.findAssignableColumn(ColumnNameHint::Tag);
    if (namedColumn && (isLongLayoutRequested || roles.findAssignableColumn(ColumnNameHint::Value)))
        return namedColumn;
    for (int column = 0; column < roles.getColumnCount(); ++column) {
        const RawColumn& tags = table.columns[column];
        if (!roles.isAssignable(column) || tags.tokens.size() < 2 || isNumericColumn(tags))
            continue;
        if (isLongLayoutRequested) return column;
        const bool hasTokenInEveryRow = std::ranges::all_of(
            tags.cells, [&](double cell) { return decodeTokenIndex(cell) < tags.tokens.size(); });
        if (!hasTokenInEveryRow || 2 * std::ssize(tags.tokens) > tags.getRowCount() ||
            roles.getNameHint(column) == ColumnNameHint::Unit)
            continue;
        if (hasRecurringTimes(timeColumn, tags)) return column;
        if (column != namedColumn && !roles.findAssignableColumn(ColumnNameHint::Value)) continue;
        throwAmbiguousInput(
            makeDiagnostic(
                "ambiguous-layout",
                "Column {column} may contain the sensor name of each row, such as {examples}.",
                {{"column", quoteText(tags.name)}, {"examples", quoteList(tags.tokens)}}),
            "layout", {{"long", "one sensor for each name"}, {"wide", "exclude the column"}});
    }
    if (isLongLayoutRequested)
        throw InputError(makeDiagnostic("tag-column-missing", "No tag column was found.",
                                        {{"option", "tag-column"}}));
    return {};
}

std::vector<SeriesPart> splitByTag(RawTable& table, ColumnRoles& roles, int tagColumn,
                                   const TimeColumn& timeColumn, const std::vector<uint8_t>& labels,
                                   const ImportOptions& options) {
    const RawColumn& tags = table.columns[tagColumn];
    const std::vector<int> valueColumns = findValueColumns(table, roles, tagColumn, options);
    const auto isCellColumn = [&](int column) {
        return table.columns[column].kind == RawColumn::Kind::Cells;
    };
    if (timeColumn.kind == TimeKind::None || valueColumns.empty() || !isCellColumn(tagColumn) ||
        !isCellColumn(valueColumns[0])) {
        throw InputError("The long layout requires a time, a tag and a value column.");
    }
    roles.assignRole(tagColumn, SourceColumn::Role::Tag);
    for (const int column : valueColumns) roles.assignRole(column, SourceColumn::Role::Value);
    const std::optional<int> unitColumn = roles.findAssignableColumn(ColumnNameHint::Unit);
    for (int column = 0; column < roles.getColumnCount(); ++column) {
        if (!roles.hasRole(column))
            roles.excludeColumn(column, column == unitColumn
                                            ? "but its values are used as units"
                                            : "because it is not the time, tag or value column");
    }
    table.resolvedOptions.layout = "long";
    table.resolvedOptions.tagColumn = tags.name;
    if (valueColumns.size() == 1)
        table.resolvedOptions.valueColumn = table.columns[valueColumns[0]].name;

    const std::vector<TagGroup> groups = groupRowsByTag(table, tags);
    checkTableSize(1, groups.size() * valueColumns.size());
    if (groups.empty())
        throw InputError(std::format("Column {} contains no tags.", quoteText(tags.name)));
    table.notices.push_back(makeDiagnostic(
        "rows-grouped", "Rows were grouped into {tags} by column {column}.",
        {{"tags", formatCount(std::ssize(groups), "tag")}, {"column", quoteText(tags.name)}}));

    std::vector<SeriesPart> parts;
    for (const auto& [tag, rows] : groups) {
        Series series{.timeKind = timeColumn.kind};
        const bool isIgnored = roles.consumeIgnoredTag(tag);
        for (const int column : valueColumns) {
            RawColumn values = extractRows(table.columns[column], rows);
            values.name = valueColumns.size() == 1 ? tag : tag + ' ' + table.columns[column].name;
            if (isIgnored || !resolveTokens(values, false, options, table.notices)) {
                table.notices.push_back(makeDiagnostic(
                    "tag-excluded", "Tag {tag} was excluded, {reason}.",
                    {{"tag", quoteText(values.name)},
                     {"reason", isIgnored ? "as requested" : "because it contains text"}}));
                continue;
            }
            const RawColumn* units = unitColumn ? &table.columns[*unitColumn] : nullptr;
            series.sensors.push_back({values.name,
                                      units != nullptr ? formatCell(*units, units->cells[rows[0]])
                                                       : table.columns[column].unit,
                                      std::move(values.cells)});
        }
        for (const int64_t row : rows) {
            series.times.push_back(timeColumn.times[row]);
            if (!labels.empty()) series.labels.push_back(labels[row]);
        }
        if (!series.sensors.empty()) parts.push_back({tag, std::move(series)});
    }
    return parts;
}

}  // namespace mscred
