#include "core/io/table/column_roles.h"

#include <format>
#include <set>

#include "core/base/strings.h"
#include "core/io/export.h"

namespace mscred {
namespace {

void assignUniqueNames(RawTable& table) {
    std::set<std::string> usedNames;
    std::vector<std::string> renamedColumns;
    for (RawColumn& column : table.columns) {
        column.name = removeFormulaEscape(trimWhitespace(column.name));
        column.hasName = !column.name.empty();
        usedNames.insert(column.name);
    }
    std::map<std::string, int> occurrenceCounts;
    for (size_t i = 0; i < table.columns.size(); ++i) {
        RawColumn& column = table.columns[i];
        const int number = static_cast<int>(i) + 1 - table.matrixColumnOffset;
        const std::string baseName =
            column.hasName ? column.name : std::format("column {}", number);
        int& occurrenceCount = occurrenceCounts[baseName];
        column.name = baseName;
        if (++occurrenceCount == 1 && (column.hasName || usedNames.insert(baseName).second))
            continue;
        for (occurrenceCount = std::max(occurrenceCount, 2);
             !usedNames.insert(column.name = std::format("{} ({})", baseName, occurrenceCount))
                  .second;)
            ++occurrenceCount;
        renamedColumns.push_back(column.name);
    }
    if (!renamedColumns.empty()) {
        table.notices.push_back(makeDiagnostic(
            "columns-renamed", "Columns with a duplicate name were renamed to {columns}.",
            {{"columns", quoteList(renamedColumns)}}));
    }
    if (std::ranges::none_of(table.columns, &RawColumn::hasName)) {
        table.notices.push_back(
            {"columns-numbered", "The file has no column names, so the columns are numbered."});
    }
}

}  // namespace

ColumnRoles::ColumnRoles(RawTable& table, const ImportOptions& options)
    : table_(table), roles_(table.columns.size()), forcedSensorMask_(table.columns.size()) {
    assignUniqueNames(table);
    for (const RawColumn& column : table.columns)
        nameHints_.push_back(classifyColumnName(column.name));
    for (const std::string& name : splitList(options.keep))
        forcedSensorMask_[requireColumn(name, "keep")] = true;
    for (const std::string& name : splitList(options.ignore)) {
        if (const std::optional<int> column = findColumn(name)) {
            excludeColumn(*column, "as requested");
        } else {
            unmatchedIgnoredNames_.push_back(name);
        }
    }
}

std::optional<int> ColumnRoles::findAssignableColumn(ColumnNameHint hint) const {
    for (int column = 0; column < getColumnCount(); ++column) {
        if (isAssignable(column) && nameHints_[column] == hint) return column;
    }
    return {};
}

std::optional<int> ColumnRoles::findColumn(std::string_view name) const {
    const auto match = findByName(table_.columns, name);
    if (match == table_.columns.end()) return {};
    return match - table_.columns.begin();
}

int ColumnRoles::requireColumn(std::string_view name, std::string_view option) const {
    if (const std::optional<int> column = findColumn(name)) return *column;
    std::vector<std::string> names(getColumnCount());
    std::ranges::transform(table_.columns, names.begin(), &RawColumn::name);
    throwInvalidOptionValue(option, std::format("The column {} does not exist; the columns are {}.",
                                                quoteText(name), quoteList(names)));
}

bool ColumnRoles::consumeIgnoredTag(std::string_view tag) {
    return std::erase_if(unmatchedIgnoredNames_, [&](const std::string& name) {
               return toLowerCase(name) == toLowerCase(tag);
           }) > 0;
}

void ColumnRoles::excludeColumn(int column, std::string_view reason) {
    roles_[column] = Role::Excluded;
    table_.notices.push_back(
        makeDiagnostic("column-excluded", "Column {column} was excluded, {reason}.",
                       {{"column", quoteText(table_.columns[column].name)}, {"reason", reason}}));
}

std::vector<SourceColumn> ColumnRoles::listSourceColumns() const {
    std::vector<SourceColumn> columns(getColumnCount());
    for (int i = 0; i < getColumnCount(); ++i)
        columns[i] = {table_.columns[i].name, roles_[i].value_or(Role::Sensor)};
    return columns;
}

}  // namespace mscred
