#include "core/io/numpy/npy_table.h"

#include <charconv>
#include <format>
#include <fstream>

#include "core/base/strings.h"
#include "core/io/numpy/datetime64.h"
#include "core/io/text/text_encoding.h"
#include "core/timeseries/limits.h"

namespace mscred {
namespace {

[[noreturn]] void throwInvalidNpyHeader() {
    throw InputError("The .npy header is damaged, or describes something other than a table.");
}

struct NpyField {
    std::string name;
    char kind = 'f';
    size_t itemBytes = 0;
    bool isBigEndian = false;
    Duration tickDuration{};  ///< Non-zero only for datetime64.
};

/// Parses a NumPy dtype string such as '<f8' or '<M8[ns]'.
NpyField parseNpyField(std::string_view name, std::string_view type) {
    if (type.size() < 2) throwInvalidNpyHeader();
    NpyField field{toUtf8(name), type[1], parseLeadingNumber<size_t>(type.substr(2)),
                   type[0] == '>'};
    if (field.kind == 'M') field.tickDuration = parseDatetime64Unit(type).value_or(0s);
    const bool isInteger = isOneOf({&field.kind, 1}, {"i", "u", "b"}) &&
                           std::has_single_bit(field.itemBytes) && field.itemBytes <= 8;
    const bool isFloat =
        field.kind == 'f' && (field.itemBytes == 2 || field.itemBytes == 4 || field.itemBytes == 8);
    if (!isInteger && !isFloat && !(field.tickDuration > 0s && field.itemBytes == 8)) {
        throw InputError(
            std::format("The array has the dtype {}; only Boolean, integer, floating-point and "
                        "datetime64 are supported.",
                        quoteText(toUtf8(type))));
    }
    return field;
}

std::string_view findHeaderValue(std::string_view header, std::string_view key) {
    const size_t keyIndex = header.rfind(std::format("'{}':", key));
    if (keyIndex == std::string_view::npos) throwInvalidNpyHeader();
    return trimWhitespace(header.substr(keyIndex + key.size() + 3));
}

std::string_view consumePythonString(std::string_view& text) {
    const size_t end = text.starts_with('\'') || text.starts_with('"') ? text.find(text[0], 1)
                                                                       : std::string_view::npos;
    if (end == std::string_view::npos) throwInvalidNpyHeader();
    const std::string_view content = text.substr(1, end - 1);
    text.remove_prefix(end + 1);
    return content;
}

struct NpyHeader {
    std::vector<NpyField> fields;
    bool isStructured = false;
    bool isColumnMajor = false;
    std::vector<uint64_t> shape;
};

/// Parses a header such as {'descr': '<f8', 'fortran_order': False, 'shape': (400, 6), }.
NpyHeader parseNpyHeader(std::string_view text) {
    NpyHeader header{.isColumnMajor = findHeaderValue(text, "fortran_order").starts_with("True")};
    std::string_view types = findHeaderValue(text, "descr");
    header.isStructured = consumePrefix(types, "[");
    if (!header.isStructured)
        header.fields.push_back(parseNpyField("", consumePythonString(types)));
    while (header.isStructured && consumePrefix(types, "(")) {
        const std::string_view name = consumePythonString(types);
        consumePrefix(types, ", ");
        header.fields.push_back(parseNpyField(name, consumePythonString(types)));
        if (!consumePrefix(types, "), ") && !types.starts_with(")]")) throwInvalidNpyHeader();
    }

    std::string_view shape = findHeaderValue(text, "shape");
    if (!consumePrefix(shape, "(") || header.fields.empty()) throwInvalidNpyHeader();
    while (!shape.starts_with(')')) {
        const auto [end, error] =
            std::from_chars(shape.begin(), shape.end(), header.shape.emplace_back());
        if (error != std::errc()) throwInvalidNpyHeader();
        shape = {end, shape.end()};
        consumePrefix(shape, ",");
        shape = trimWhitespace(shape);
    }
    if (header.shape.empty() || header.shape.size() > (header.isStructured ? 1 : 2)) {
        throw InputError(
            std::format("The array has {}; expected one or two (one for a structured array).",
                        formatCount(std::ssize(header.shape), "dimension")));
    }
    header.shape.resize(2, 1);
    return header;
}

NpyHeader readNpyHeader(std::istream& file) {
    unsigned char preamble[12]{};
    file.read(reinterpret_cast<char*>(preamble), 10);
    if (preamble[6] > 1) file.read(reinterpret_cast<char*>(preamble) + 10, 2);
    if (preamble[11] != 0 || preamble[10] > 15) throwInvalidNpyHeader();
    std::string text(preamble[8] | preamble[9] << 8 | preamble[10] << 16, '\0');
    if (!file.read(text.data(), std::ssize(text))) throwInvalidNpyHeader();
    return parseNpyHeader(text);
}

double decodeFloat(uint64_t bits, size_t byteCount) {
    if (byteCount == 2) return std::bit_cast<_Float16>(static_cast<uint16_t>(bits));
    if (byteCount == 4) return std::bit_cast<float>(static_cast<uint32_t>(bits));
    return std::bit_cast<double>(bits);
}

void appendNpyValue(RawColumn& column, const NpyField& field, const char* bytes) {
    uint64_t bits = 0;
    for (size_t i = 0; i < field.itemBytes; ++i) {
        bits = bits << 8 |
               static_cast<unsigned char>(bytes[field.isBigEndian ? i : field.itemBytes - 1 - i]);
    }
    const size_t unusedBitCount = 64 - 8 * field.itemBytes;
    switch (field.kind) {
        case 'M':
            return column.times.push_back(
                convertDatetime64(static_cast<int64_t>(bits), field.tickDuration));
        case 'i':
            return column.cells.push_back(static_cast<double>(
                static_cast<int64_t>(bits << unusedBitCount) >> unusedBitCount));
        case 'f': return column.cells.push_back(decodeFloat(bits, field.itemBytes));
        default: return column.cells.push_back(static_cast<double>(bits));
    }
}

}  // namespace

RawTable readNpyTable(const std::filesystem::path& path, const ReadRequest& request) {
    std::ifstream file(path, std::ios::binary);
    NpyHeader header = readNpyHeader(file);
    const auto [firstExtent, secondExtent] = std::pair(header.shape[0], header.shape[1]);
    checkTableSize(std::max(firstExtent, secondExtent),
                   std::max<uint64_t>(std::min(firstExtent, secondExtent), header.fields.size()));
    if (firstExtent * secondExtent == 0) throw InputError("The array is empty.");

    RawTable table{.resolvedOptions = request.options};
    const bool isTransposed =
        !header.isStructured && isTransposedShape(firstExtent, secondExtent, request.options);
    if (isTransposed) table.markTransposed();
    const uint64_t totalRowCount = isTransposed ? secondExtent : firstExtent;
    const uint64_t columnCount = header.isStructured ? header.fields.size()
                                 : isTransposed      ? firstExtent
                                                     : secondExtent;
    checkTableSize(totalRowCount, columnCount);
    header.fields.resize(columnCount, NpyField(header.fields.front()));

    std::vector<size_t> offsets{0};
    for (const NpyField& field : header.fields) offsets.push_back(offsets.back() + field.itemBytes);
    const uint64_t dataOffset = file.tellg();
    if (const uint64_t availableBytes = std::filesystem::file_size(path) - dataOffset;
        availableBytes < totalRowCount * offsets.back()) {
        throw InputError(
            std::format("The file is truncated: it declares {} bytes of data but contains {}.",
                        totalRowCount * offsets.back(), availableBytes));
    }
    const uint64_t rowCount = std::min<uint64_t>(totalRowCount, request.maxRowCount);
    checkFreeMemory(rowCount, columnCount);
    table.isComplete = rowCount == totalRowCount;
    for (const NpyField& field : header.fields) {
        const auto kind =
            field.tickDuration > 0s ? RawColumn::Kind::DecodedTimes : RawColumn::Kind::Cells;
        table.columns.push_back({.name = field.name, .kind = kind, .timeKind = TimeKind::Local});
        table.columns.back().reserve(rowCount);
    }

    // The file either interleaves all columns row by row, or stores each column contiguously.
    const bool hasContiguousColumns = !header.isStructured && header.isColumnMajor != isTransposed;
    const uint64_t interleavedColumnCount = hasContiguousColumns ? 1 : columnCount;
    const size_t stride = offsets[interleavedColumnCount];
    const uint64_t maxTileRowCount = 1 + (1 << 19) / stride;
    std::string tile(maxTileRowCount * stride, '\0');
    for (uint64_t firstColumn = 0; firstColumn < columnCount;
         firstColumn += interleavedColumnCount) {
        file.seekg(static_cast<std::streamoff>(dataOffset + totalRowCount * offsets[firstColumn]));
        for (uint64_t firstRow = 0; firstRow < rowCount; firstRow += maxTileRowCount) {
            request.job.reportProgress(
                "Reading",
                static_cast<double>(firstColumn * rowCount + firstRow * interleavedColumnCount) /
                    static_cast<double>(rowCount * columnCount));
            const uint64_t tileRowCount = std::min(maxTileRowCount, rowCount - firstRow);
            if (!file.read(tile.data(), static_cast<std::streamsize>(tileRowCount * stride)))
                throw InputError("Reading failed before the end of the file.");
            for (uint64_t i = 0; i < interleavedColumnCount; ++i) {
                for (uint64_t row = 0; row < tileRowCount; ++row)
                    appendNpyValue(table.columns[firstColumn + i], header.fields[firstColumn + i],
                                   &tile[row * stride + offsets[i]]);
            }
        }
    }
    return table;
}

}  // namespace mscred
