#include "core/io/hdf5/hdf5_table.h"

#include <cmath>
#include <format>

#include "core/io/hdf5/hdf5_column_reader.h"
#include "core/io/hdf5/hdf5_members.h"
#include "core/io/hdf5/hdf5_subprocess.h"
#include "core/io/numpy/datetime64.h"
#include "core/io/text/text_encoding.h"
#include "core/timeseries/limits.h"

namespace mscred {
namespace {

using hdf5::Handle;
using Member = Hdf5Member;

class Hdf5TableReader {
public:
    Hdf5TableReader(const std::filesystem::path& path, const ReadRequest& request)
        : request_(request),
          file_(hdf5::openFile(path)),
          columnReader_(request, std::filesystem::file_size(path)) {}

    RawTable readTable(const std::string& path) {
        const std::string parent = findMetadataGroup(path);
        const Handle object = hdf5::openObject(file_, path);
        const Member member = classifyMember(object, path.substr(path.rfind('/') + 1));
        if (member.kind == Member::Kind::Other) {
            throw InputError(std::format(
                "{} is not a table; expected a numeric dataset with one or two dimensions.",
                quoteText(path)));
        }
        if (member.kind == Member::Kind::Matrix) {
            readMatrix(object, member.name, hdf5::openObject(file_, parent));
        } else if (member.kind != Member::Kind::Group) {
            if (member.isSensor())
                appendAnnotations(hdf5::openObject(file_, parent), member.length);
            appendColumns(columnReader_.readVector(object, member.name), member.name,
                          member.length);
        } else if (hdf5::hasAttribute(object, "pandas_type")) {
            readDataFrame(object);
        } else {
            readGroup(object, parent);
        }
        for (const std::string& name : ignoredLinkNames_) addIgnoredColumn(name);
        table_.isComplete = columnReader_.isComplete();
        table_.notices.append_range(columnReader_.getNotices());
        return std::move(table_);
    }

private:
    /// Returns the path of the group whose times, labels and names belong to the object at `path`:
    /// its parent, or, for a soft link without such siblings, the parent of the link's target.
    std::string findMetadataGroup(const std::string& path) const {
        const size_t slashIndex = path.rfind('/');
        const std::string name = path.substr(slashIndex + 1);
        std::string parent =
            slashIndex == std::string::npos || slashIndex == 0 ? "/" : path.substr(0, slashIndex);
        const Handle group = hdf5::openObject(file_, parent);
        if (isOneOf(name, {"", "."})) return parent;
        const Member member = describeLink(group, name);
        if (member.kind == Member::Kind::UnreadableLink)
            throw InputError(std::format("{} {}.", quoteText(toUtf8(name)), member.linkError));
        const std::optional<std::string> target = resolveSoftLink(group, parent, name);
        return target && !hasTableMetadata(listMembers(group)) ? findMetadataGroup(*target)
                                                               : parent;
    }

    /// Adds a notice for each link among `members` that is not read. Throws if an unreadable link
    /// has the name of the table's times, labels, names or units and no option excludes it.
    void reportLinks(std::span<const Member> members) {
        const ImportOptions& options = request_.options;
        const std::vector<std::string> ignoredNames = splitList(options.ignore);
        for (const Member& member : members) {
            const std::string name = toUtf8(member.name);
            for (const std::string& alias : member.aliases) {
                table_.notices.push_back(makeDiagnostic(
                    "link-merged",
                    "{alias} is a link to the same object as {dataset}, which is read once.",
                    {{"alias", quoteText(toUtf8(alias))}, {"dataset", quoteText(name)}}));
            }
            if (member.kind != Member::Kind::UnreadableLink) continue;
            const Member asTextVector{member.name, Member::Kind::Vector, true};
            const ColumnNameHint hint = classifyColumnName(name);
            const bool isRequired = hint == ColumnNameHint::Time ? options.timeColumn.empty()
                                    : hint == ColumnNameHint::Label
                                        ? options.labelColumn.empty()
                                        : asTextVector.isNameList() || asTextVector.isUnitList();
            if (std::ranges::contains(ignoredNames, name)) {
                ignoredLinkNames_.push_back(name);
            } else if (isRequired) {
                throw InputError(makeDiagnostic(
                    "unreadable-link",
                    "{link} {cause}. Copy its dataset into this file, or exclude it.",
                    {{"link", quoteText(name)},
                     {"cause", member.linkError},
                     {"option", "ignore"}}));
            } else {
                table_.notices.push_back(
                    makeDiagnostic("link-excluded", "{link} was excluded: it {cause}.",
                                   {{"link", quoteText(name)}, {"cause", member.linkError}}));
            }
        }
    }

    void appendColumns(std::vector<RawColumn> columns, const std::string& name, hsize_t length) {
        if (table_.columns.empty()) referenceDataset_ = {toUtf8(name), length};
        if (length != referenceDataset_.second) {
            throw InputError(std::format("{} has {} where {} has {}.", quoteText(toUtf8(name)),
                                         formatCount(length, "sample"),
                                         quoteText(referenceDataset_.first),
                                         referenceDataset_.second));
        }
        std::ranges::move(columns, std::back_inserter(table_.columns));
    }

    void appendVector(hid_t group, const Member& member) {
        appendColumns(columnReader_.readVector(hdf5::openObject(group, member.name), member.name),
                      member.name, member.length);
    }

    /// Appends the time, label and index datasets of `group`. A time dataset must have `rowCount`
    /// elements; other datasets with a different length are treated as unrelated.
    void appendAnnotations(hid_t group, hsize_t rowCount) {
        const std::vector<Member> members = listMembers(group);
        reportLinks(members);
        for (const Member& member : members) {
            const bool isCandidate = member.length == rowCount ||
                                     (classifyColumnName(member.name) == ColumnNameHint::Time &&
                                      member.length > 1 && request_.options.timeColumn != "none");
            if (isCandidate &&
                (member.isAnnotation() || member.name == request_.options.timeColumn ||
                 member.name == request_.options.labelColumn))
                appendVector(group, member);
        }
    }

    void readGroup(hid_t group, const std::string& parent) {
        const std::vector<Member> members = listMembers(group);
        reportLinks(members);
        const auto sensor = std::ranges::find_if(
            members, [](const Member& member) { return member.isSensor() && member.length > 1; });
        if (sensor == members.end())
            throw InputError("The group contains no one-dimensional numeric dataset.");
        const auto isTime = [](const Member& member) {
            return member.isAnnotation() && classifyColumnName(member.name) == ColumnNameHint::Time;
        };
        const auto time = std::ranges::find_if(members, isTime);
        if (time != members.end()) {
            appendVector(group, *time);
        } else if (const Handle parentGroup = hdf5::openObject(file_, parent);
                   std::ranges::none_of(members, &Member::isAnnotation) &&
                   getObjectAddress(parentGroup) != getObjectAddress(group)) {
            appendAnnotations(parentGroup, sensor->length);
        }
        const std::vector<std::string> ignoredNames = splitList(request_.options.ignore);
        std::vector<std::string> unreadNames;
        for (auto member = members.begin(); member != members.end(); ++member) {
            if (member == time || member->kind == Member::Kind::Group ||
                member->kind == Member::Kind::UnreadableLink)
                continue;
            const bool isSampleVector = member->kind == Member::Kind::Vector &&
                                        member->length > 1 && !member->isNameList() &&
                                        !member->isUnitList();
            if (isSampleVector && std::ranges::contains(ignoredNames, member->name)) {
                // The dataset is not read, so its length is not checked.
                unreadNames.push_back(toUtf8(member->name));
            } else if (isSampleVector) {
                appendVector(group, *member);
            } else {
                table_.notices.push_back(
                    makeDiagnostic("dataset-excluded",
                                   "{dataset} was excluded, because it is not a one-dimensional "
                                   "dataset of samples.",
                                   {{"dataset", quoteText(toUtf8(member->name))}}));
            }
        }
        for (const std::string& name : unreadNames) addIgnoredColumn(name);
    }

    /// Adds an empty column, so that `name` in ImportOptions::ignore matches a column.
    void addIgnoredColumn(const std::string& name) {
        table_.columns.push_back(
            {.name = name, .cells = std::vector<double>(table_.getRowCount(), kMissingCell)});
    }

    /// Reads column names or units from one of the matrix's `attributes`, or else from the sibling
    /// dataset that `isSource` selects.
    static std::vector<std::string> readColumnMetadata(
        hid_t matrix, hid_t group, std::initializer_list<const char*> attributes,
        bool (Member::*isSource)() const) {
        for (const char* attribute : attributes) {
            std::vector<std::string> texts = readStringListAttribute(matrix, attribute);
            if (texts.size() == 1) texts = splitList(texts.front());
            if (!texts.empty()) return texts;
        }
        for (const Member& member : listMembers(group)) {
            if ((member.*isSource)()) return readNames(hdf5::openObject(group, member.name));
        }
        return {};
    }

    static std::vector<std::string> readNames(hid_t dataset) {
        std::vector<std::string> names;
        if (isNumericType(hdf5::getDatatype(dataset))) {
            for (const double name : hdf5::readNumbers<double>(dataset, kMaxColumnCount))
                names.push_back(std::format("{}", name));
        } else {
            for (const std::string& name : hdf5::readStrings(dataset, kMaxColumnCount))
                names.push_back(toUtf8(name));
        }
        return names;
    }

    void readMatrix(hid_t matrix, const std::string& name, hid_t group) {
        const std::vector<hsize_t> shape = hdf5::getShape(matrix);
        checkTableSize(std::max(shape[0], shape[1]), std::min(shape[0], shape[1]));
        const auto names = readColumnMetadata(
            matrix, group, {"columns", "column_names", "names", "sensors", "channels"},
            &Member::isNameList);
        const auto units = readColumnMetadata(matrix, group, {"units"}, &Member::isUnitList);
        hsize_t annotationLength = 0;
        for (const Member& member : listMembers(group)) {
            if (member.isAnnotation()) annotationLength = member.length;
        }
        const bool hasSensorsInColumns = names.size() == shape[1] || annotationLength == shape[0];
        const bool isOrientationKnown =
            request_.options.layout.empty() &&
            (hasSensorsInColumns || names.size() == shape[0] || annotationLength == shape[1]);
        const bool isTransposed = isOrientationKnown
                                      ? !hasSensorsInColumns
                                      : isTransposedShape(shape[0], shape[1], request_.options);
        if (isTransposed) table_.markTransposed();

        const hsize_t rowCount = shape[isTransposed ? 1 : 0];
        appendAnnotations(group, rowCount);
        // Only times precede the matrix, so that a label does not hide a time in its first column.
        const auto trailing =
            std::ranges::stable_partition(table_.columns, [](const RawColumn& column) {
                const ColumnNameHint hint = classifyColumnName(column.name);
                return hint != ColumnNameHint::Label && hint != ColumnNameHint::Index;
            });
        const auto trailingCount = std::ssize(trailing);
        table_.matrixColumnOffset = static_cast<int>(std::ssize(table_.columns) - trailingCount);
        std::vector<RawColumn> columns = columnReader_.readMatrix(matrix, name, isTransposed);
        if (!names.empty() && names.size() != columns.size()) {
            table_.notices.push_back(
                makeDiagnostic("names-not-used",
                               "The file's {names} do not match its {columns} and were not used.",
                               {{"names", formatCount(std::ssize(names), "name")},
                                {"columns", formatCount(std::ssize(columns), "column")}}));
        }
        for (size_t i = 0; i < columns.size(); ++i) {
            if (names.size() == columns.size()) columns[i].name = names[i];
            if (units.size() == columns.size()) columns[i].unit = units[i];
            if (units.size() == 1) columns[i].unit = units[0];
        }
        table_.traits.hasUnnamedMatrix = names.size() != columns.size();
        appendColumns(std::move(columns), name, rowCount);
        const auto firstTrailing = table_.columns.begin() + table_.matrixColumnOffset;
        std::rotate(firstTrailing, firstTrailing + trailingCount, table_.columns.end());
    }

    /// Reads a pandas DataFrame in the fixed format, which stores the columns of each dtype in a
    /// separate block.
    void readDataFrame(hid_t group) {
        if (readStringAttribute(group, "pandas_type") != "frame" ||
            !hdf5::hasChild(group, "axis0") || !hdf5::hasChild(group, "axis1")) {
            throw InputError(
                "Only a pandas DataFrame with a single-level index and format=\"fixed\" can be "
                "read. Save it that way, or as CSV.");
        }
        const Handle index = hdf5::openObject(group, "axis1");
        if (classifyMember(index, "").kind != Member::Kind::Vector)
            throw InputError("The DataFrame's index is not a one-dimensional dataset.");
        std::string indexName = readStringAttribute(index, "name");
        if (indexName.empty() || indexName == "N.") indexName = "index";  // "N." is a pickled None.
        appendColumns(columnReader_.readVector(index, indexName), indexName,
                      hdf5::getElementCount(index, kMaxRowCount));

        std::map<std::string, RawColumn> columnsByName;
        for (int block = 0; hdf5::hasChild(group, std::format("block{}_items", block)); ++block) {
            const std::string name = std::format("block{}_values", block);
            const std::vector<std::string> columnNames =
                readNames(hdf5::openObject(group, std::format("block{}_items", block)));
            const Handle values = hdf5::openObject(group, name);
            const std::vector<hsize_t> shape = hdf5::getShape(values);
            if (shape.size() != 2 || !isNumericType(hdf5::getDatatype(values)))
                continue;  // A block of pickled Python objects.
            if (shape != std::vector<hsize_t>{referenceDataset_.second, columnNames.size()})
                throw InputError(std::format(
                    "The shape of {} does not match the DataFrame's index and column names.",
                    name));
            std::vector<RawColumn> columns = columnReader_.readMatrix(values, name, false);
            const std::string type = readStringAttribute(values, "value_type");
            for (size_t i = 0; i < columnNames.size(); ++i) {
                if (type.starts_with("datetime64"))
                    convertToTimes(columns[i], parseDatetime64Unit(type).value_or(1ns),
                                   hdf5::hasAttribute(values, "tz"));
                columns[i].name = columnNames[i];
                columnsByName.emplace(columnNames[i], std::move(columns[i]));
            }
        }
        for (const std::string& name : readNames(hdf5::openObject(group, "axis0"))) {
            if (auto column = columnsByName.extract(name)) {
                table_.columns.push_back(std::move(column.mapped()));
            } else {
                table_.notices.push_back(makeDiagnostic(
                    "column-excluded",
                    "Column {column} was excluded, because it contains Python objects.",
                    {{"column", quoteText(name)}}));
            }
        }
    }

    /// Converts datetime64 ticks that were read as doubles, whose precision is about 1 us.
    static void convertToTimes(RawColumn& column, Duration tickDuration, bool hasTimeZone) {
        column.kind = RawColumn::Kind::DecodedTimes;
        column.timeKind = hasTimeZone ? TimeKind::Utc : TimeKind::Local;
        for (const double tickCount : std::exchange(column.cells, {})) {
            const double microseconds = tickCount * tickDuration / 1us;
            column.times.push_back(std::abs(microseconds) < 1e17
                                       ? convertDatetime64(std::llround(microseconds), 1us)
                                       : kNoTime);
        }
    }

    const ReadRequest& request_;
    Handle file_;
    Hdf5ColumnReader columnReader_;
    RawTable table_{.resolvedOptions = request_.options};
    /// The name and length of the first dataset; all others must have that length.
    std::pair<std::string, hsize_t> referenceDataset_;
    std::vector<std::string> ignoredLinkNames_;
};

void transferColumn(hdf5::PipeArchive& archive, RawColumn& column) {
    // The structured binding fails to compile if RawColumn gains a field. `tokenIndices` is needed
    // only during parsing and is not transferred.
    auto& [name, unit, hasName, kind, cells, tokens, tokenIndices, dates, times, timeKind,
           firstTimestamp, firstInvalidTimestamp, firstUtcOffsetMismatch, hasTimeOfDay,
           hasUtcOffset, isHourMissing, offsetRuns] = column;
    archive.transfer(name, unit, hasName, kind, cells, tokens, dates, times, timeKind, hasTimeOfDay,
                     hasUtcOffset, isHourMissing, offsetRuns);
    for (auto* example : {&firstTimestamp, &firstInvalidTimestamp, &firstUtcOffsetMismatch})
        archive.transferEach(
            *example, [&](RawColumn::CellExample& cell) { archive.transfer(cell.row, cell.text); });
}

}  // namespace

std::vector<std::string> listHdf5Tables(const std::filesystem::path& path, const JobControl& job) {
    std::vector<std::string> tables;
    hdf5::readInSubprocess(
        path, job, [&](const JobControl&) { tables = findTables(hdf5::openFile(path)); },
        [&](hdf5::PipeArchive& archive) { archive.transfer(tables); });
    return tables;
}

RawTable readHdf5Table(const std::filesystem::path& path, const std::string& name,
                       const ReadRequest& request) {
    RawTable table{.resolvedOptions = request.options};
    const auto readFile = [&](const JobControl& job) {
        const ReadRequest childRequest{request.options, job, request.maxRowCount};
        table = Hdf5TableReader(path, childRequest).readTable(name);
    };
    hdf5::readInSubprocess(path, request.job, readFile, [&](hdf5::PipeArchive& archive) {
        archive.transfer(table.notices, table.resolvedOptions.layout, table.isComplete,
                         table.matrixColumnOffset, table.traits);
        archive.transferEach(table.columns,
                             [&](RawColumn& column) { transferColumn(archive, column); });
    });
    return table;
}

}  // namespace mscred
