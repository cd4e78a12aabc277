#include "core/io/hdf5/hdf5_members.h"

#include <format>
#include <set>

#include "core/io/hdf5/hdf5_column_reader.h"
#include "core/io/text/text_encoding.h"
#include "core/timeseries/limits.h"

namespace mscred {
namespace {

using hdf5::Handle;

struct Link {
    H5L_type_t type = H5L_TYPE_HARD;
    std::string target;  ///< The path of a soft link, or the file name of an external link.
};

Link readLink(hid_t group, const std::string& name) {
    const std::string action = "open " + name;
    H5L_info_t info{};
    hdf5::checkStatus(H5Lget_info(group, name.c_str(), &info, H5P_DEFAULT), action);
    if (info.type != H5L_TYPE_SOFT && info.type != H5L_TYPE_EXTERNAL) return {info.type};
    std::string value(info.u.val_size, '\0');
    hdf5::checkStatus(H5Lget_val(group, name.c_str(), value.data(), value.size(), H5P_DEFAULT),
                      action);
    const char* target = value.c_str();
    if (info.type == H5L_TYPE_EXTERNAL) {
        hdf5::checkStatus(
            H5Lunpack_elink_val(value.data(), value.size(), nullptr, &target, nullptr), action);
    }
    return {info.type, target};
}

/// Keeps one name for each object. A metadata name is preferred, then a hard link, then the first.
std::vector<Hdf5Member> mergeAliases(std::vector<Hdf5Member> members) {
    const auto getPriority = [](const Hdf5Member& member) {
        return std::pair(member.isAnnotation() || member.isNameList() || member.isUnitList(),
                         !member.isSoftLink);
    };
    std::vector<Hdf5Member> merged;
    std::map<haddr_t, size_t> indexByAddress;
    for (Hdf5Member& member : members) {
        const auto [entry, isNew] = indexByAddress.try_emplace(member.address, merged.size());
        if (isNew || member.address == HADDR_UNDEF) {
            merged.push_back(std::move(member));
            continue;
        }
        Hdf5Member& kept = merged[entry->second];
        if (getPriority(member) > getPriority(kept)) {
            std::swap(kept, member);
            kept.aliases = std::move(member.aliases);
        }
        kept.aliases.push_back(member.name);
    }
    return merged;
}

class TableFinder {
public:
    void visitGroup(hid_t group, const std::string& path, int depth) {
        const haddr_t address = getObjectAddress(group);  // Hard links may form a loop.
        if (depth > 32 || !visitedAddresses_.insert(address).second) return;
        const std::string groupPath = path.empty() ? "/" : path;
        if (hdf5::hasAttribute(group, "pandas_type"))
            return candidates_.push_back({groupPath, {address}});

        const std::vector<Hdf5Member> members = listMembers(group);
        const bool hasMetadata = hasTableMetadata(members);
        Candidate vectorGroup{groupPath, {}, hasMetadata};
        for (const Hdf5Member& member : members) {
            if (!member.isSensor() || member.length <= 1) continue;
            vectorGroup.addresses.insert(member.address);
            vectorGroup.usesSoftLink |= member.isSoftLink;
        }
        if (!vectorGroup.addresses.empty()) candidates_.push_back(std::move(vectorGroup));
        for (const Hdf5Member& member : members) {
            using enum Hdf5Member::Kind;
            const std::string childPath = path + '/' + member.name;
            if (member.kind == Group && !member.isSoftLink)
                visitGroup(hdf5::openObject(group, member.name), childPath, depth + 1);
            if (member.kind == Matrix || member.kind == Compound)
                candidates_.push_back({childPath,
                                       {member.address},
                                       hasMetadata && member.kind == Matrix,
                                       member.isSoftLink});
            if (member.kind == UnreadableLink && firstLinkError_.empty())
                firstLinkError_ =
                    std::format("{} {}", quoteText(toUtf8(childPath)), member.linkError);
        }
    }

    /// Of several paths to the same datasets, returns those with sibling metadata, or else one.
    std::vector<std::string> listTablePaths() const {
        if (candidates_.empty() && !firstLinkError_.empty())
            throw InputError(std::format("The file contains no table, and {}.", firstLinkError_));
        const auto getPriority = [](const Candidate& candidate) {
            return std::pair(candidate.hasMetadata, !candidate.usesSoftLink);
        };
        std::map<std::set<haddr_t>, const Candidate*> preferred;
        for (const Candidate& candidate : candidates_) {
            const Candidate*& best = preferred[candidate.addresses];
            if (best == nullptr || getPriority(candidate) > getPriority(*best)) best = &candidate;
        }
        std::vector<std::string> paths;
        for (const Candidate& candidate : candidates_) {
            if (candidate.hasMetadata || preferred[candidate.addresses] == &candidate)
                paths.push_back(candidate.path);
        }
        return paths;
    }

private:
    struct Candidate {
        std::string path;
        std::set<haddr_t> addresses;  ///< Of the objects that contain the sensors' values.
        bool hasMetadata = false;
        bool usesSoftLink = false;
    };

    std::vector<Candidate> candidates_;
    std::set<haddr_t> visitedAddresses_;
    std::string firstLinkError_;
};

}  // namespace

haddr_t getObjectAddress(hid_t object) {
    H5O_info_t info{};
    hdf5::checkStatus(H5Oget_info2(object, &info, H5O_INFO_BASIC), "list a group");
    return info.addr;
}

Hdf5Member classifyMember(hid_t object, std::string name) {
    using Kind = Hdf5Member::Kind;
    if (H5Iget_type(object) != H5I_DATASET)
        return {std::move(name), H5Iget_type(object) == H5I_GROUP ? Kind::Group : Kind::Other};
    const Handle type = hdf5::getDatatype(object);
    const std::vector<hsize_t> shape = hdf5::getShape(object);
    Hdf5Member member{std::move(name), Kind::Other, H5Tget_class(type) == H5T_STRING};
    if (shape.empty() || shape.size() > 2) return member;
    // netCDF-4 stores a dimension that has no coordinate values as an unwritten dataset.
    if (readStringAttribute(object, "NAME").starts_with("This is a netCDF dimension but not"))
        return member;
    // MATLAB stores vectors with the shape [1, n] or [n, 1].
    const bool isVector =
        shape.size() == 1 || ((shape[0] == 1 || shape[1] == 1) && member.name != "data");
    member.length = isVector ? shape[0] * (shape.size() == 2 ? shape[1] : 1) : shape[0];
    if (H5Tget_class(type) == H5T_COMPOUND) {
        if (isVector) member.kind = Kind::Compound;
    } else if (isNumericType(type) || (isVector && member.isText)) {
        member.kind = isVector ? Kind::Vector : Kind::Matrix;
    }
    return member;
}

Hdf5Member describeLink(hid_t group, const std::string& name) {
    const Link link = readLink(group, name);
    const std::string target = quoteText(toUtf8(link.target));
    Hdf5Member member{name, Hdf5Member::Kind::UnreadableLink};
    if (link.type != H5L_TYPE_HARD && link.type != H5L_TYPE_SOFT) {
        member.linkError =
            std::format("is an external link to {}, and other files are not read", target);
        return member;
    }
    try {
        const Handle object = hdf5::openObject(group, name);
        member = classifyMember(object, name);
        member.address = getObjectAddress(object);
    } catch (const InputError&) {
        if (link.type == H5L_TYPE_HARD) throw;
        member.linkError =
            std::format("is a soft link to {}, which is absent, cyclic or in another file", target);
    }
    member.isSoftLink = link.type == H5L_TYPE_SOFT;
    return member;
}

std::optional<std::string> resolveSoftLink(hid_t group, const std::string& groupPath,
                                           const std::string& name) {
    const Link link = readLink(group, name);
    if (link.type != H5L_TYPE_SOFT) return {};
    return (std::filesystem::path(groupPath) / link.target).string();
}

bool hasTableMetadata(std::span<const Hdf5Member> members) {
    return std::ranges::any_of(members, [](const Hdf5Member& member) {
        return member.isAnnotation() || member.isNameList();
    });
}

std::vector<Hdf5Member> listMembers(hid_t group) {
    const Handle creationProperties(H5Gget_create_plist(group), "list a group");
    unsigned creationOrderFlags = 0;
    H5Pget_link_creation_order(creationProperties, &creationOrderFlags);
    std::vector<std::string> names;
    const auto collectName = [](hid_t, const char* name, const H5L_info_t*, void* userData) {
        auto& collectedNames = *static_cast<std::vector<std::string>*>(userData);
        collectedNames.emplace_back(name);
        return herr_t{std::ssize(collectedNames) > kMaxColumnCount ? 1 : 0};
    };
    hdf5::checkStatus(
        H5Literate(group, creationOrderFlags != 0 ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME, H5_ITER_INC,
                   nullptr, collectName, &names),
        "list a group");
    checkTableSize(1, names.size());
    std::vector<Hdf5Member> members;
    members.reserve(names.size());
    for (const std::string& name : names) members.push_back(describeLink(group, name));
    return mergeAliases(std::move(members));
}

std::vector<std::string> findTables(hid_t file) {
    TableFinder finder;
    finder.visitGroup(hdf5::openObject(file, "/"), "", 0);
    return finder.listTablePaths();
}

}  // namespace mscred
