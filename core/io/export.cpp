#include "core/io/export.h"

#include <charconv>
#include <cmath>

#include "core/base/strings.h"
#include "core/io/hdf5/hdf5_table.h"
#include "core/io/row_writer.h"
#include "core/io/text/record_reader.h"

namespace mscred {
namespace {

bool isSpreadsheetFormula(std::string_view text) {
    const size_t firstIndex = text.find_first_not_of("' ");
    return firstIndex != std::string_view::npos &&
           std::string_view("=+-@\t\r").contains(text[firstIndex]);
}

void appendShortestRoundTrip(std::string& line, auto value) {
    if (std::isnan(value)) return;
    char digits[32];
    // Without chars_format::fixed, to_chars writes 100000 as 1e+05.
    const bool useFixedNotation = std::abs(value) >= 1e-4 && std::abs(value) < 1e15;
    line.append(digits,
                useFixedNotation
                    ? std::to_chars(digits, std::end(digits), value, std::chars_format::fixed).ptr
                    : std::to_chars(digits, std::end(digits), value).ptr);
}

void writeSeriesCsv(const Series& series, AtomicFile& file, const JobControl& job) {
    const bool hasLabels = !series.labels.empty();
    std::string header = series.timeKind == TimeKind::Elapsed ? "elapsed time (s)" : "time";
    for (const Sensor& sensor : series.sensors) header += ',' + formatCsvField(sensor.name);
    file.writeBytes(header + (hasLabels ? ",label\n" : "\n"));
    writeRows(file, series.getRowCount(), job, [&](std::string& text, int64_t row) {
        text += series.formatRowTime(row);
        for (const Sensor& sensor : series.sensors) {
            text += ',';
            appendCsvNumber(text, sensor.values[row]);
        }
        if (hasLabels) text += series.labels[row] != 0 ? ",1" : ",0";
        text += '\n';
    });
}

}  // namespace

std::string formatCsvField(std::string_view text) {
    std::string field;
    // Semicolons and tabs also require quotes, because some spreadsheets treat them as delimiters.
    appendEscapedField(field, (isSpreadsheetFormula(text) ? "'" : "") + std::string(text), ",;\t");
    return field;
}

std::string removeFormulaEscape(std::string_view text) {
    if (isSpreadsheetFormula(text)) consumePrefix(text, "'");
    return std::string(text);
}

void appendCsvNumber(std::string& line, double value) {
    appendShortestRoundTrip(line, value);
}

void appendCsvNumber(std::string& line, float value) {
    appendShortestRoundTrip(line, value);
}

bool hasHdf5Extension(const std::filesystem::path& path) {
    return isOneOf(normaliseKeyword(path.extension().string()), {".h5", ".hdf5", ".hdf"});
}

void serialiseSeries(const Series& series, const std::filesystem::path& path, AtomicFile& file,
                     const JobControl& job) {
    const std::string extension = normaliseKeyword(path.extension().string());
    if (isOneOf(extension, {".xlsx", ".xls", ".npy", ".parquet", ".json", ".gz", ".zip"})) {
        throw InputError("Cannot write " + path.string() +
                         ": the supported output formats are CSV and HDF5 (.h5).");
    }
    if (hasHdf5Extension(path)) {
        file.writeBytes(serialiseSeriesToHdf5(series, job));
    } else {
        writeSeriesCsv(series, file, job);
    }
}

void exportSeries(const Series& series, const std::filesystem::path& path, const JobControl& job) {
    AtomicFile file(path);
    serialiseSeries(series, path, file, job);
    file.commitWrites();
}

}  // namespace mscred
