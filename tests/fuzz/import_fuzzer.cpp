// An input consists of any number of "--option value" lines followed by the file content. Content
// that starts with '<' is a workbook's XML: sheet, styles and shared strings, separated by '~'.
#include <unistd.h>
#include <zip.h>

#include <cmath>
#include <fstream>

#include "core/base/strings.h"
#include "core/io/import.h"
#include "core/timeseries/quality.h"
#include "core/timeseries/resampler.h"

namespace mscred {
namespace {

std::string_view consumeUntil(std::string_view& text, char terminator) {
    const std::string_view part = text.substr(0, text.find(terminator));
    text.remove_prefix(std::min(part.size() + 1, text.size()));
    return part;
}

void writeWorkbook(const std::filesystem::path& path, std::string_view parts) {
    zip_t* archive = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
    const auto addEntry = [&](const char* name, std::string_view xml) {
        if (xml.empty()) return;
        const zip_int64_t index =
            zip_file_add(archive, name, zip_source_buffer(archive, xml.data(), xml.size(), 0), 0);
        zip_set_file_compression(archive, index, ZIP_CM_STORE, 0);
    };
    addEntry("xl/workbook.xml", "<sheet name='s' id='1'/>");
    addEntry("xl/_rels/workbook.xml.rels", "<r Id='1' Type='/worksheet' Target='s.xml'/>");
    for (const char* name : {"xl/s.xml", "xl/styles.xml", "xl/sharedStrings.xml"})
        addEntry(name, consumeUntil(parts, '~'));
    zip_close(archive);
}

/// Returns whether `series` satisfies the documented invariants of Series.
bool satisfiesInvariants(const Series& series) {
    const auto isValidSensor = [&](const Sensor& sensor) {
        return std::ssize(sensor.values) == series.getRowCount() &&
               std::ranges::count(series.sensors, sensor.name, &Sensor::name) == 1 &&
               std::ranges::none_of(sensor.values, [](double value) { return std::isinf(value); });
    };
    return series.getRowCount() > 0 && std::ranges::all_of(series.sensors, isValidSensor) &&
           std::ssize(series.times) == (series.hasTimes() ? series.getRowCount() : 0) &&
           std::ranges::adjacent_find(series.times, std::greater_equal()) == series.times.end() &&
           (series.labels.empty() || std::ssize(series.labels) == series.getRowCount());
}

void importInput(std::string_view input, const std::filesystem::path& path) {
    ImportOptions options;
    while (consumePrefix(input, "--")) {
        const std::string_view key = consumeUntil(input, ' ');
        setImportOption(options, key, consumeUntil(input, '\n'));
    }
    if (input.starts_with('<')) {
        writeWorkbook(path, input);
    } else {
        std::ofstream(path, std::ios::binary) << input;
    }
    const Series series = importSeries({path}, options);
    if (!satisfiesInvariants(series)) std::abort();
    series.formatRowTime(series.getRowCount() - 1);
    assessQuality(series);
    ThreadPool pool(1);
    Resampler(chooseResamplingConfig(series), series).finish(series, pool, {});
}

}  // namespace
}  // namespace mscred

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
    static const auto path =
        std::filesystem::temp_directory_path() / ("mscred-fuzz-" + std::to_string(getpid()));
    try {
        mscred::importInput({reinterpret_cast<const char*>(bytes), size}, path);
    } catch (const mscred::InputError&) {
        // Rejecting invalid input is correct behaviour.
    }
    std::filesystem::remove(path);
    return 0;
}
