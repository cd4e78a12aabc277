#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/strings.h"
#include "core/io/cells/keywords.h"
#include "core/io/hdf5/hdf5.h"

namespace mscred {

/// A child of an HDF5 group, classified by its shape and datatype.
struct Hdf5Member {
    enum class Kind { Group, Vector, Matrix, Compound, UnreadableLink, Other };

    std::string name;
    Kind kind = Kind::Other;
    bool isText = false;
    hsize_t length = 0;
    haddr_t address = HADDR_UNDEF;  ///< Equal for all links to one object.
    bool isSoftLink = false;
    std::string linkError;             ///< For Kind::UnreadableLink: a clause that gives the cause.
    std::vector<std::string> aliases;  ///< The group's other names for the same object.

    bool isNameList() const {
        return kind == Kind::Vector && isText &&
               isOneOf(normaliseKeyword(name),
                       {"columns", "columnnames", "names", "sensors", "sensornames", "channels",
                        "channelnames", "tags", "header", "features"});
    }
    bool isUnitList() const {
        return kind == Kind::Vector && isText && classifyColumnName(name) == ColumnNameHint::Unit;
    }
    bool isAnnotation() const {
        const ColumnNameHint hint = classifyColumnName(name);
        return kind == Kind::Vector &&
               (hint == ColumnNameHint::Time || hint == ColumnNameHint::PossibleTime ||
                hint == ColumnNameHint::Label || hint == ColumnNameHint::Index);
    }
    bool isSensor() const { return kind == Kind::Vector && !isText && !isAnnotation(); }
};

haddr_t getObjectAddress(hid_t object);

Hdf5Member classifyMember(hid_t object, std::string name);

/// Describes what the link `name` in `group` refers to. Links to other files are not followed.
Hdf5Member describeLink(hid_t group, const std::string& name);

/// Returns the absolute path that `name` in `group`, whose path is `groupPath`, refers to, or
/// nothing if `name` is not a soft link.
std::optional<std::string> resolveSoftLink(hid_t group, const std::string& groupPath,
                                           const std::string& name);

/// Returns whether any of `members` contains the times, labels or column names of its siblings.
bool hasTableMetadata(std::span<const Hdf5Member> members);

/// Returns the children of `group` in creation order if the file records it, and otherwise by
/// name. An object with several links occurs once.
std::vector<Hdf5Member> listMembers(hid_t group);

/// Returns the paths of all groups and datasets in `file` that can be imported as tables.
std::vector<std::string> findTables(hid_t file);

}  // namespace mscred
