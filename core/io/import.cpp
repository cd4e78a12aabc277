#include "core/io/import.h"

#include <format>
#include <fstream>

#include "core/base/strings.h"
#include "core/io/hdf5/hdf5.h"
#include "core/io/hdf5/hdf5_table.h"
#include "core/io/numpy/npy_table.h"
#include "core/io/table/clock_changes.h"
#include "core/io/table/table_interpreter.h"
#include "core/io/text/text_encoding.h"
#include "core/io/text/text_reader.h"
#include "core/io/units_file.h"
#include "core/io/workbook/workbook.h"

namespace mscred {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kPreviewRowCount = 5000;
constexpr std::string_view kAllDatasets = "all";

enum class DataFormat { Text, Workbook, Hdf5, Npy };

DataFormat detectFileFormat(const fs::path& path) {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (error) throw InputError(error.message() + '.');
    if (!fs::is_regular_file(status))
        throw InputError(fs::is_directory(status) ? "The path is a directory; expected a file."
                                                  : "The path is a pipe or device; expected a "
                                                    "regular file. Save its data to a file first.");
    std::ifstream file(path, std::ios::binary);
    if (!file) throw InputError(std::generic_category().message(errno) + '.');
    std::string magicBytes(8, '\0');
    file.read(magicBytes.data(), std::ssize(magicBytes));

    if (magicBytes.starts_with("PK\3\4")) return DataFormat::Workbook;
    if (magicBytes.starts_with(kNpyMagic)) return DataFormat::Npy;
    if (hdf5::isHdf5File(path)) return DataFormat::Hdf5;
    if (magicBytes.starts_with("\xD0\xCF\x11\xE0"))
        throw InputError(
            "The file is a legacy .xls workbook or an encrypted workbook, which is not supported. "
            "Save it as .xlsx or CSV.");
    if (magicBytes.starts_with("PAR1"))
        throw InputError("Parquet files cannot be read. Save the table as CSV or HDF5.");
    // The signatures of gzip, xz, bzip2 and Zstandard.
    for (const std::string_view magic : {"\x1F\x8B", "\x{FD}7zXZ", "BZh9", "\x28\xB5\x2F\xFD"}) {
        if (magicBytes.starts_with(magic))
            throw InputError("The file is compressed. Decompress it first.");
    }
    return DataFormat::Text;
}

/// Calls `operation`, and prefixes the message of any InputError that it throws with `context`.
auto runWithErrorContext(const std::string& context, const auto& operation) {
    try {
        return operation();
    } catch (const InputError& error) {
        Diagnostic diagnostic = error.getDiagnostic();
        diagnostic.message.insert(0, context + ": ");
        throw InputError(std::move(diagnostic));
    }
}

class FileImporter {
public:
    FileImporter(fs::path path, const ReadRequest& request)
        : path_(std::move(path)), request_(request), options_(request.options) {}

    ImportPreview importFile() {
        Series series = runWithErrorContext(path_.string(), [&] { return readSeries(); });
        return {std::move(series), isComplete_};
    }

private:
    using TableLoader = std::function<RawTable(const std::string& name)>;

    Series readSeries() {
        switch (detectFileFormat(path_)) {
            case DataFormat::Npy: return convertToSeries(readNpyTable(path_, request_));
            case DataFormat::Hdf5:
                return readSelectedTables(
                    listHdf5Tables(path_, request_.job),
                    [&](const std::string& name) { return readHdf5Table(path_, name, request_); });
            case DataFormat::Workbook: return readWorkbook();
            case DataFormat::Text: break;
        }
        std::string encoding = options_.encoding;
        Series series =
            convertToSeries(readTextTable([&] { return openTextFile(path_, encoding); }, request_));
        applyUnitsFile(path_, series);
        series.resolvedOptions.encoding = encoding.empty() ? "UTF-8" : encoding;
        if (options_.encoding.empty() && !series.resolvedOptions.encoding.starts_with("UTF")) {
            series.notices.insert(
                series.notices.begin(),
                makeDiagnostic("encoding-detected", "The text encoding was detected as {encoding}.",
                               {{"encoding", encoding}}));
        }
        return series;
    }

    Series convertToSeries(RawTable table) {
        isComplete_ &= table.isComplete;
        return interpretTable(std::move(table), options_, request_.job);
    }

    Series readWorkbook() {
        Workbook workbook(path_);
        const std::vector<std::string> sheets = workbook.listSheetNames();
        std::vector<std::string> tables;
        std::vector<std::string> nonTableSheets;
        const bool isAutomaticSelection =
            sheets.size() > 1 && isOneOf(options_.dataset, {"", kAllDatasets});
        for (const std::string& name : sheets) {
            const bool isTable =
                !isAutomaticSelection || workbook.containsTable(name, request_.job);
            (isTable ? tables : nonTableSheets).push_back(name);
        }
        if (tables.empty()) std::swap(tables, nonTableSheets);
        Series series = readSelectedTables(
            tables, [&](const std::string& name) { return workbook.readSheet(name, request_); });
        if (!nonTableSheets.empty())
            series.notices.push_back(
                makeDiagnostic("sheets-skipped", "Skipped sheets that contain no table: {sheets}.",
                               {{"sheets", quoteList(nonTableSheets)}}));
        return series;
    }

    std::vector<std::string> selectTables(const std::vector<std::string>& candidates) const {
        const std::string& requestedDataset = options_.dataset;
        if (std::ranges::contains(candidates, requestedDataset)) return {requestedDataset};
        if (!splitList(requestedDataset).empty() && requestedDataset != kAllDatasets)
            return splitList(requestedDataset);
        if (candidates.empty())
            throw InputError(
                "The file contains no table; expected a numeric dataset with one or two "
                "dimensions.");
        if (candidates.size() == 1 || requestedDataset == kAllDatasets) return candidates;
        std::vector<OptionChoice> choices;
        for (size_t i = 0; i < std::min<size_t>(candidates.size(), 40); ++i)
            choices.push_back({candidates[i], ""});
        choices.push_back({std::string(kAllDatasets), "concatenate them in time order"});
        throwAmbiguousInput(
            makeDiagnostic("several-tables", "The file contains {tables}.",
                           {{"tables", formatCount(std::ssize(candidates), "table")}}),
            "dataset", choices);
    }

    Series readSelectedTables(const std::vector<std::string>& candidates,
                              const TableLoader& loadTable) {
        const std::vector<std::string> names = selectTables(candidates);
        std::vector<SeriesPart> parts;
        for (const std::string& name : names) {
            Series series = runWithErrorContext(quoteText(toUtf8(name)),
                                                [&] { return convertToSeries(loadTable(name)); });
            parts.push_back(
                {toUtf8(name), std::move(series), toUtf8(name.substr(name.rfind('/') + 1))});
        }
        Series series = joinParts(std::move(parts), options_, request_.job);
        series.resolvedOptions.dataset =
            names.size() == 1 ? toUtf8(names.front()) : options_.dataset;
        return series;
    }

    fs::path path_;
    const ReadRequest& request_;
    const ImportOptions& options_;
    bool isComplete_ = true;
};

ImportPreview importFiles(const std::vector<fs::path>& files, const ImportOptions& requestedOptions,
                          const JobControl& job, int64_t maxRowCount) {
    if (files.empty()) throw InputError("No data file was specified.");
    // The round trip validates each value.
    const ImportOptions options = parseImportOptions(serialiseImportOptions(requestedOptions));
    std::vector<SeriesPart> parts;
    bool isComplete = true;
    for (const fs::path& file : files) {
        const JobControl fileJob{job.stopToken, [&](std::string_view activity, double fraction) {
                                     job.reportProgress(
                                         activity, (static_cast<double>(parts.size()) + fraction) /
                                                       static_cast<double>(files.size()));
                                 }};
        const ReadRequest request{options, fileJob, maxRowCount};
        ImportPreview part = FileImporter(file, request).importFile();
        isComplete &= part.isComplete;
        parts.push_back(
            {file.filename().string(), std::move(part.series), toUtf8(file.stem().string())});
    }
    Series series = joinParts(std::move(parts), options, job);
    // In the long layout, the ignored tag may first occur after the rows that a preview reads.
    if (!series.unmatchedIgnoredNames.empty() &&
        (isComplete || series.resolvedOptions.layout != "long")) {
        throwInvalidOptionValue(
            "ignore",
            std::format("{}: {} cannot be excluded, because it does not exist; the sensors are {}.",
                        files.front().string(), quoteText(series.unmatchedIgnoredNames.front()),
                        quoteList(series.getSensorNames())));
    }
    if (options.clockChanges != "none") removeSkippedDstHours(series);
    for (const fs::path& file : files) series.fileNames.push_back(toUtf8(file.filename().string()));
    return {std::move(series), isComplete};
}

}  // namespace

Series importSeries(const std::vector<fs::path>& files, const ImportOptions& options,
                    const JobControl& job) {
    return importFiles(files, options, job, std::numeric_limits<int64_t>::max()).series;
}

ImportPreview previewImport(const fs::path& file, const ImportOptions& options,
                            const JobControl& job) {
    return importFiles({file}, options, job, kPreviewRowCount);
}

std::vector<std::string> readPreviewLines(const fs::path& file, const ImportOptions& options,
                                          int maxLineCount) {
    std::string text;
    std::string encoding = options.encoding;
    try {
        if (detectFileFormat(file) == DataFormat::Text)
            openTextFile(file, encoding)->readChunk(text);
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch)
        // The import reports this error; the text decoded so far is still returned.
    }
    std::vector<std::string> lines;
    for (std::string_view remainingText = text;
         !remainingText.empty() && std::ssize(lines) < maxLineCount;) {
        remainingText.remove_prefix(
            lines.emplace_back(remainingText.substr(0, remainingText.find_first_of("\r\n")))
                .size());
        consumePrefix(remainingText, "\r");
        consumePrefix(remainingText, "\n");
    }
    return lines;
}

std::vector<std::string> listDatasets(const fs::path& file, const JobControl& job) {
    try {
        const DataFormat format = detectFileFormat(file);
        if (format == DataFormat::Hdf5) return listHdf5Tables(file, job);
        if (format == DataFormat::Workbook) return Workbook(file).listSheetNames();
    } catch (const InputError&) {
        return {};  // The import reports this error.
    }
    return {};
}

}  // namespace mscred
