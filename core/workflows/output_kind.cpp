#include "core/workflows/output_kind.h"

#include <algorithm>
#include <format>
#include <fstream>
#include <utility>

#include "core/io/hdf5/hdf5.h"
#include "core/io/model/model_file.h"
#include "core/io/model/tensor_export.h"
#include "core/io/text/record_reader.h"
#include "core/io/units_file.h"
#include "core/report/exports.h"

namespace mscred {
namespace {

/// Returns the first `maxByteCount` bytes, or fewer if the file is shorter or unreadable.
std::string readFilePrefix(const std::filesystem::path& path, size_t maxByteCount) {
    std::string prefix(maxByteCount, '\0');
    std::ifstream stream(path, std::ios::binary);
    prefix.resize(stream.read(prefix.data(), std::ssize(prefix)).gcount());
    return prefix;
}

bool hasFilePrefix(const std::filesystem::path& path, std::string_view expected) {
    return readFilePrefix(path, expected.size()) == expected;
}

/// The whole first line must match, because a further column is a user's addition.
bool hasCsvHeader(const std::filesystem::path& path, std::string_view header) {
    return hasFilePrefix(path, std::string(header) + '\n') ||
           hasFilePrefix(path, std::string(header) + "\r\n");
}

/// The header must be that of serialiseExpectedCsv() for some sensor names.
bool isExpectedTable(const std::filesystem::path& path) {
    constexpr size_t kMaxHeaderByteCount = 1 << 22;
    if (!hasFilePrefix(path, kExpectedCsvPrologue)) return false;
    const std::string text = readFilePrefix(path, kMaxHeaderByteCount);
    RecordReader reader(std::string_view(text).substr(kExpectedCsvPrologue.size()), ',');
    std::vector<std::string_view> names;
    reader.readRecord(names);
    const size_t sensorCount = names.size() / 2;
    if (sensorCount == 0 || names.size() != 2 * sensorCount) return false;
    for (size_t sensor = 0; sensor < sensorCount; ++sensor) {
        if (names[sensorCount + sensor] != std::format("{}{}", names[sensor], kBandSuffix))
            return false;
    }
    return true;
}

/// Whether any record has text under `verdict` or `note`, or beyond the last column.
bool hasEventAnnotations(const std::filesystem::path& path) {
    const std::string text = readFilePrefix(path, std::filesystem::file_size(path));
    RecordReader reader(text, ',');
    std::vector<std::string_view> header;
    reader.readRecord(header);
    for (std::vector<std::string_view> fields; reader.readRecord(fields);) {
        for (size_t index = 0; index < fields.size(); ++index) {
            const bool isAnnotation =
                index >= header.size() || header[index] == "verdict" || header[index] == "note";
            if (isAnnotation && !fields[index].empty()) return true;
        }
    }
    return false;
}

bool hasSeriesFormat(const std::filesystem::path& path) {
    return hasFilePrefix(path, "time") || hasFilePrefix(path, "elapsed time (s)") ||
           (hdf5::isHdf5File(path) && !isModelFile(path) && !isCheckpointFile(path));
}

}  // namespace

std::optional<std::string> findKindMismatch(const std::filesystem::path& path, OutputKind kind) {
    const auto describeUnless = [](bool matches, std::string_view expected) {
        return matches ? std::nullopt
                       : std::optional(
                             std::format("the existing file is not {}, and may be data", expected));
    };
    switch (kind) {
        case OutputKind::Model: return describeUnless(isModelFile(path), "a model");
        case OutputKind::Checkpoint: return describeUnless(isCheckpointFile(path), "a checkpoint");
        case OutputKind::Scores:
            return describeUnless(
                hasCsvHeader(path, kScoresCsvHeader) || hasCsvHeader(path, kEarlierScoresCsvHeader),
                "a scores table");
        case OutputKind::Expected:
            return describeUnless(isExpectedTable(path), "a table of expected values");
        case OutputKind::Terms:
            return describeUnless(hasCsvHeader(path, kTermsCsvHeader), "a table of score terms");
        case OutputKind::Events: {
            const bool isEventTable =
                hasCsvHeader(path, kEventsCsvHeader) || hasCsvHeader(path, kEarlierEventsCsvHeader);
            if (isEventTable && hasEventAnnotations(path))
                return "the existing events table contains verdicts or notes";
            return describeUnless(isEventTable, "an events table");
        }
        case OutputKind::Report:
            return describeUnless(
                hasFilePrefix(path, std::format("{}{}", kHtmlPrologue, kReportTitle)),
                "an anomaly report");
        case OutputKind::Json:
            return describeUnless(hasFilePrefix(path, kJsonPrologue), "a JSON export of detect");
        case OutputKind::Tensors: return describeUnless(isTensorFile(path), "a tensor export");
        case OutputKind::Series:
            return describeUnless(hasSeriesFormat(path), "an earlier output of this command");
        case OutputKind::Units: return describeUnless(isUnitsFile(path), "a units file");
    }
    std::unreachable();
}

}  // namespace mscred
