#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/io/cells/keywords.h"
#include "core/io/series.h"
#include "core/io/table/raw_table.h"

namespace mscred {

/// Assigns unique names to the columns of a table, and records the role of each column.
class ColumnRoles {
public:
    using Role = SourceColumn::Role;

    ColumnRoles(RawTable& table, const ImportOptions& options);

    int getColumnCount() const { return static_cast<int>(roles_.size()); }
    ColumnNameHint getNameHint(int column) const { return nameHints_[column]; }

    /// Returns whether `column` has no role yet and is not listed in ImportOptions::keep.
    bool isAssignable(int column) const { return !roles_[column] && !forcedSensorMask_[column]; }
    bool hasRole(int column) const { return roles_[column].has_value(); }
    bool isForcedSensor(int column) const { return forcedSensorMask_[column]; }
    std::optional<int> findAssignableColumn(ColumnNameHint hint) const;

    /// Returns the index of the column `name`, which is the value of the import option `option`.
    /// Throws InputError if no column matches.
    int requireColumn(std::string_view name, std::string_view option) const;

    void assignRole(int column, Role role) { roles_[column] = role; }
    void excludeColumn(int column, std::string_view reason);

    /// Returns the names in ImportOptions::ignore that match no column; they may still match tags.
    const std::vector<std::string>& getUnmatchedIgnoredNames() const {
        return unmatchedIgnoredNames_;
    }
    /// Removes `tag` from the unmatched ignored names, and returns whether it was among them.
    bool consumeIgnoredTag(std::string_view tag);

    std::vector<SourceColumn> listSourceColumns() const;

private:
    std::optional<int> findColumn(std::string_view name) const;

    RawTable& table_;
    std::vector<ColumnNameHint> nameHints_;
    std::vector<std::optional<Role>> roles_;
    std::vector<bool> forcedSensorMask_;
    std::vector<std::string> unmatchedIgnoredNames_;
};

}  // namespace mscred
