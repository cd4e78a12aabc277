#include "core/io/hdf5/hdf5_column_reader.h"

#include <chrono>
#include <cstring>
#include <format>

#include "core/base/strings.h"
#include "core/io/cells/numbers.h"
#include "core/io/hdf5/netcdf_values.h"
#include "core/io/numpy/datetime64.h"
#include "core/io/text/text_encoding.h"
#include "core/timeseries/limits.h"

namespace mscred {
namespace {

using hdf5::Handle;

constexpr hsize_t kTileBytes = 8 << 20;

/// Returns the chunk extents, which are all 1 for a dataset that is not chunked.
std::vector<hsize_t> getChunkShape(hid_t dataset) {
    std::vector<hsize_t> chunk(hdf5::getShape(dataset).size(), 1);
    const Handle creationProperties(H5Dget_create_plist(dataset), "read a dataset's layout");
    if (H5Pget_layout(creationProperties) == H5D_CHUNKED)
        H5Pget_chunk(creationProperties, static_cast<int>(chunk.size()), chunk.data());
    return chunk;
}

void checkFiltersAvailable(hid_t dataset, const std::string& name) {
    const Handle creationProperties(H5Dget_create_plist(dataset), "read a dataset's layout");
    for (int i = 0; i < H5Pget_nfilters(creationProperties); ++i) {
        char filterName[64]{};
        const H5Z_filter_t filter = H5Pget_filter2(creationProperties, i, nullptr, nullptr, nullptr,
                                                   sizeof filterName, filterName, nullptr);
        if (H5Zfilter_avail(filter) > 0) continue;
        throw InputError(
            std::format("{} is compressed with the filter {} ({}), which is not installed. Install "
                        "that HDF5 plugin, or save the file with gzip compression.",
                        quoteText(name), quoteText(toUtf8(filterName)), filter));
    }
}

/// Rounds `requestedExtent` down to a positive multiple of `chunkExtent`, so that no chunk is
/// decompressed twice.
hsize_t roundToChunkMultiple(hsize_t requestedExtent, hsize_t chunkExtent) {
    chunkExtent = std::max<hsize_t>(chunkExtent, 1);
    return std::max<hsize_t>(requestedExtent / chunkExtent, 1) * chunkExtent;
}

void readHyperslab(hid_t dataset, hid_t type, std::span<const hsize_t> start,
                   std::span<const hsize_t> count, void* values, const std::string& name) {
    const std::string action = "read " + quoteText(name);
    const Handle fileSpace(H5Dget_space(dataset), action);
    hdf5::checkStatus(H5Sselect_hyperslab(fileSpace, H5S_SELECT_SET, start.data(), nullptr,
                                          count.data(), nullptr),
                      action);
    const Handle memorySpace(
        H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr), action);
    hdf5::checkStatus(H5Dread(dataset, type, memorySpace, fileSpace, H5P_DEFAULT, values), action);
}

/// Records the UTC offsets of the named zone in the `tz` attribute of a pandas index.
void recordZoneOffsets(hid_t dataset, RawColumn& column) {
    namespace chrono = std::chrono;
    const std::string zoneName = readStringAttribute(dataset, "tz");
    if (column.timeKind != TimeKind::Utc || zoneName.empty()) return;
    const chrono::time_zone* zone = nullptr;
    try {
        zone = chrono::locate_zone(zoneName);
    } catch (const std::runtime_error&) {
        return;  // A pickled zone: the times remain correct as UTC.
    }
    chrono::sys_info period{};
    for (int64_t row = 0; row < column.getRowCount(); ++row) {
        if (column.times[row] == kNoTime) continue;
        const auto time = chrono::floor<chrono::seconds>(column.times[row]);
        if (time < period.begin || time >= period.end) period = zone->get_info(time);
        column.recordUtcOffset(row, period.offset);
    }
}

/// Returns the tick duration if the dataset declares integer times since 1970, which are then read
/// without rounding. Also sets the time kind of `column`.
std::optional<Duration> detectTickDuration(hid_t dataset, RawColumn& column) {
    const std::string kind = readStringAttribute(dataset, "kind");  // pandas
    if (kind.starts_with("datetime64") || kind.starts_with("timedelta64")) {
        // "N." is a pickled None.
        const bool hasTimeZone =
            hdf5::hasAttribute(dataset, "tz") && readStringAttribute(dataset, "tz") != "N.";
        column.timeKind = kind.starts_with("timedelta") ? TimeKind::Elapsed
                          : hasTimeZone                 ? TimeKind::Utc
                                                        : TimeKind::Local;
        return parseDatetime64Unit(kind);
    }
    std::string_view units = column.unit;
    if (!consumePrefix(units, "nanoseconds since ")) return {};
    column.timeKind = units == "the start"   ? TimeKind::Elapsed
                      : units.ends_with('Z') ? TimeKind::Utc
                                             : TimeKind::Local;
    return units == "the start" || parseTime(units) == Time() ? std::optional(1ns) : std::nullopt;
}

/// Returns the in-memory datatype for `storedType`, or nullopt if it cannot be imported as a
/// column.
std::optional<Handle> chooseMemoryType(hid_t storedType) {
    if (H5Tget_class(storedType) == H5T_STRING)
        return Handle(H5Tcopy(storedType), "read an HDF5 datatype");
    if (H5Tget_class(storedType) == H5T_BITFIELD)
        return Handle(H5Tcopy(H5T_NATIVE_B8), "read an HDF5 datatype");
    if (isNumericType(storedType))
        return Handle(H5Tcopy(H5T_NATIVE_DOUBLE), "read an HDF5 datatype");
    return {};
}

/// Caches UTF-8 conversions, because encoding detection is slow and a state column repeats a few
/// strings.
using Utf8Cache = std::map<std::string, std::string>;

void appendStringElement(RawColumn& column, const std::string& element, Utf8Cache& utf8Cache) {
    const std::string_view text = trimWhitespace(element);
    if (column.getRowCount() == 0 && parseTimestamp(text))
        column.kind = RawColumn::Kind::Timestamps;
    if (column.kind == RawColumn::Kind::Timestamps) {
        column.appendTimestamp(text);
    } else if (const auto number = parseNumber(text, '.');
               text.empty() || (number && !number->hasThousandsSeparators)) {
        column.cells.push_back(number ? number->value : kMissingCell);
    } else if (column.isDictionaryFull()) {
        column.appendToken(text);  // The token is not stored, so it needs no conversion.
    } else {
        const auto [entry, isNew] = utf8Cache.try_emplace(element);
        if (isNew) entry->second = toUtf8(text);
        column.appendToken(entry->second);
    }
}

void appendElements(RawColumn& column, hid_t type, const char* element, size_t stride,
                    hsize_t elementCount) {
    const H5T_class_t typeClass = H5Tget_class(type);
    Utf8Cache utf8Cache;
    for (hsize_t i = 0; i < elementCount; ++i, element += stride) {
        if (typeClass == H5T_STRING) {
            appendStringElement(column, hdf5::extractString(type, element), utf8Cache);
        } else if (typeClass == H5T_BITFIELD) {
            column.cells.push_back(*element != 0 ? 1 : 0);
        } else if (typeClass == H5T_INTEGER) {
            std::memcpy(&column.times.emplace_back(), element, sizeof(Time));
        } else {
            std::memcpy(&column.cells.emplace_back(), element, sizeof(double));
        }
    }
}

}  // namespace

bool isNumericType(hid_t type) {
    const H5T_class_t typeClass = H5Tget_class(type);
    return typeClass == H5T_INTEGER || typeClass == H5T_FLOAT || typeClass == H5T_ENUM ||
           typeClass == H5T_BITFIELD;
}

std::vector<std::string> readStringListAttribute(hid_t object, const std::string& name) {
    if (!hdf5::hasAttribute(object, name)) return {};
    const Handle attribute = hdf5::openAttribute(object, name);
    if (H5Tget_class(hdf5::getDatatype(attribute)) != H5T_STRING) return {};
    std::vector<std::string> texts = hdf5::readStrings(attribute, kMaxColumnCount);
    std::ranges::transform(texts, texts.begin(), toUtf8);
    return texts;
}

std::string readStringAttribute(hid_t object, const std::string& name) {
    const std::vector<std::string> texts = readStringListAttribute(object, name);
    return texts.size() == 1 ? texts.front() : "";
}

hsize_t Hdf5ColumnReader::validateDataset(hid_t dataset, const std::string& name, hsize_t rowCount,
                                          hsize_t columnCount) {
    checkTableSize(rowCount, columnCount);
    checkTableSize(rowCount, declaredColumnCount_ += columnCount);
    const auto elementBytes = static_cast<double>(H5Tget_size(hdf5::getDatatype(dataset)));
    double chunkBytes = elementBytes;
    for (const hsize_t extent : getChunkShape(dataset)) chunkBytes *= static_cast<double>(extent);
    declaredBytes_ += static_cast<double>(rowCount) *
                      std::max(elementBytes, static_cast<double>(columnCount * sizeof(double)));
    checkCompressionRatio(std::max(declaredBytes_, chunkBytes), fileBytes_);
    checkFiltersAvailable(dataset, name);
    if (rowCount > 0 && H5Dget_storage_size(dataset) == 0) {
        throw InputError(std::format("{} declares {}, but no data was written to it.",
                                     quoteText(name), formatCount(rowCount, "row")));
    }
    isComplete_ &= rowCount <= static_cast<hsize_t>(request_.maxRowCount);
    rowCount = std::min<hsize_t>(rowCount, request_.maxRowCount);
    checkFreeMemory(rowCount, columnCount);
    return rowCount;
}

std::vector<RawColumn> Hdf5ColumnReader::readVector(hid_t dataset, const std::string& name) {
    const Handle storedType = hdf5::getDatatype(dataset);
    std::vector<RawColumn> columns;
    std::vector<Handle> types;
    if (H5Tget_class(storedType) == H5T_COMPOUND) {
        for (int field = 0; field < H5Tget_nmembers(storedType); ++field) {
            const std::unique_ptr<char, decltype(&H5free_memory)> fieldName(
                H5Tget_member_name(storedType, field), H5free_memory);
            if (std::optional<Handle> type = chooseMemoryType(
                    Handle(H5Tget_member_type(storedType, field), "read an HDF5 datatype"))) {
                columns.push_back({fieldName.get()});
                types.push_back(std::move(*type));
            } else {
                notices_.push_back(makeDiagnostic(
                    "field-excluded",
                    "Field {field} was excluded, because it is neither numeric nor text.",
                    {{"field", quoteText(toUtf8(fieldName.get()))}}));
            }
        }
        return readFields(dataset, name, std::move(columns), types, true);
    }

    RawColumn& column =
        columns.emplace_back(RawColumn{name, readStringAttribute(dataset, "units")});
    if (column.unit.empty()) column.unit = readStringAttribute(dataset, "unit");
    const auto tickDuration = H5Tget_class(storedType) == H5T_INTEGER
                                  ? detectTickDuration(dataset, column)
                                  : std::nullopt;
    std::optional<Handle> type = tickDuration
                                     ? Handle(H5Tcopy(H5T_NATIVE_INT64), "read an HDF5 datatype")
                                     : chooseMemoryType(storedType);
    if (!type)
        throw InputError(std::format("{} contains neither numbers nor text.", quoteText(name)));
    if (tickDuration) column.kind = RawColumn::Kind::DecodedTimes;
    types.push_back(std::move(*type));
    columns = readFields(dataset, name, std::move(columns), types, false);
    if (tickDuration) {
        for (Time& time : columns[0].times)
            time = convertDatetime64(time.time_since_epoch().count(), *tickDuration);
        recordZoneOffsets(dataset, columns[0]);
    } else if (isNumericType(storedType)) {
        decodeNetcdfValues(dataset, name, request_.options, columns, notices_);
    }
    return columns;
}

std::vector<RawColumn> Hdf5ColumnReader::readFields(hid_t dataset, const std::string& name,
                                                    std::vector<RawColumn> columns,
                                                    const std::vector<Handle>& types,
                                                    bool isCompound) {
    if (columns.empty()) throw InputError(std::format("{} has no numeric field.", quoteText(name)));
    const std::vector<hsize_t> shape = hdf5::getShape(dataset);
    // All other axes have extent 1.
    const size_t axis = std::ranges::max_element(shape) - shape.begin();
    const hsize_t rowCount =
        validateDataset(dataset, name, hdf5::getElementCount(dataset, INT64_MAX), columns.size());

    std::vector<size_t> offsets{0};
    for (const Handle& type : types) offsets.push_back(offsets.back() + H5Tget_size(type));
    const size_t stride = offsets.back();
    const Handle recordType(isCompound ? H5Tcreate(H5T_COMPOUND, stride) : H5Tcopy(types[0]),
                            "read an HDF5 datatype");
    for (size_t i = 0; i < columns.size(); ++i) {
        if (isCompound)
            hdf5::checkStatus(H5Tinsert(recordType, columns[i].name.c_str(), offsets[i], types[i]),
                              "read an HDF5 datatype");
        columns[i].name = toUtf8(columns[i].name);
        columns[i].reserve(rowCount);
    }

    const hsize_t tileRowCount =
        std::min(rowCount, roundToChunkMultiple(kTileBytes / stride, getChunkShape(dataset)[axis]));
    std::vector<char> tile(tileRowCount * stride);
    std::vector<hsize_t> start(shape.size(), 0);
    std::vector<hsize_t> count(shape.size(), 1);
    for (hsize_t& row = start[axis]; row < rowCount; row += tileRowCount) {
        request_.job.reportProgress("Reading " + name,
                                    static_cast<double>(row) / static_cast<double>(rowCount));
        count[axis] = std::min(tileRowCount, rowCount - row);
        readHyperslab(dataset, recordType, start, count, tile.data(), name);
        for (size_t i = 0; i < columns.size(); ++i)
            appendElements(columns[i], types[i], &tile[offsets[i]], stride, count[axis]);
    }
    return columns;
}

std::vector<RawColumn> Hdf5ColumnReader::readMatrix(hid_t dataset, const std::string& name,
                                                    bool isTransposed) {
    std::vector<hsize_t> shape = hdf5::getShape(dataset);
    const std::vector<hsize_t> chunk = getChunkShape(dataset);
    const int rowAxis = isTransposed ? 1 : 0;
    const int columnAxis = 1 - rowAxis;
    shape[rowAxis] = validateDataset(dataset, name, shape[rowAxis], shape[columnAxis]);
    std::vector<RawColumn> columns(shape[columnAxis]);
    for (RawColumn& column : columns) column.cells.resize(shape[rowAxis]);

    // A tile is small enough to transpose in the cache.
    constexpr hsize_t kTileValueCount = kTileBytes / sizeof(double) / 16;
    const hsize_t tileWidth = std::min(
        shape[1], roundToChunkMultiple(kTileValueCount / std::max<hsize_t>(chunk[0], 1), chunk[1]));
    const hsize_t tileHeight =
        std::min(shape[0],
                 roundToChunkMultiple(kTileValueCount / std::max<hsize_t>(tileWidth, 1), chunk[0]));
    // PyTables stores Boolean values as bitfields.
    const bool isBitfield = H5Tget_class(hdf5::getDatatype(dataset)) == H5T_BITFIELD;
    std::vector<double> tile(tileHeight * tileWidth);
    for (hsize_t rowOffset = 0; rowOffset < shape[0] && tileWidth > 0; rowOffset += tileHeight) {
        for (hsize_t columnOffset = 0; columnOffset < shape[1]; columnOffset += tileWidth) {
            request_.job.reportProgress(
                "Reading", static_cast<double>(rowOffset) / static_cast<double>(shape[0]));
            const hsize_t start[]{rowOffset, columnOffset};
            const hsize_t count[]{std::min(tileHeight, shape[0] - rowOffset),
                                  std::min(tileWidth, shape[1] - columnOffset)};
            readHyperslab(dataset, isBitfield ? H5T_NATIVE_B64 : H5T_NATIVE_DOUBLE, start, count,
                          tile.data(), name);
            const hsize_t strides[]{count[1], 1};
            for (hsize_t column = 0; column < count[columnAxis]; ++column) {
                double* cells = &columns[start[columnAxis] + column].cells[start[rowAxis]];
                for (hsize_t row = 0; row < count[rowAxis]; ++row) {
                    const double cell = tile[row * strides[rowAxis] + column * strides[columnAxis]];
                    cells[row] =
                        isBitfield ? static_cast<double>(std::bit_cast<uint64_t>(cell)) : cell;
                }
            }
        }
    }
    decodeNetcdfValues(dataset, name, request_.options, columns, notices_);
    return columns;
}

}  // namespace mscred
