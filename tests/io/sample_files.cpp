#include "tests/io/sample_files.h"

#include <zip.h>
#include <QRegularExpression>
#include <QTemporaryDir>
#include <cmath>
#include <format>
#include <fstream>
#include <ranges>
#include "core/base/strings.h"

namespace mscred::testing {

Time getSampleTime(int row) {
    return std::chrono::sys_days(2025y / 2 / 17) + 23h + 55min + row * 1min;
}

double getSampleSpeed(int row) {
    return 1480.5 + 0.25 * (row * row % 7);
}

double getSampleLoad(int row) {
    return -2.125 + 0.5 * (row * 3 % 5);
}

std::string diffAgainstSample(const Series& series, bool expectTimes, bool expectNames) {
    if (series.getRowCount() != kSampleRowCount || series.sensors.size() != 2 ||
        series.hasTimes() != expectTimes) {
        return std::format("{} rows, {} sensors; {}", series.getRowCount(), series.sensors.size(),
                           joinNotices(series));
    }
    if (expectNames && (series.findSensor("speed") != 0 || series.findSensor("load") != 1)) {
        return joinTexts(series.getSensorNames());
    }
    for (int row = 0; row < kSampleRowCount; ++row) {
        const double speed = series.sensors[0].values[row];
        const double load = series.sensors[1].values[row];
        if (speed != getSampleSpeed(row) || load != getSampleLoad(row) ||
            (expectTimes && series.times[row] != getSampleTime(row))) {
            return std::format("row {}: {} {} {}", row, series.formatRowTime(row), speed, load);
        }
    }
    return {};
}

std::string formatSampleLines(std::string_view pattern, int firstRow, int endRow) {
    // std::format has no named arguments, so each name is replaced by its argument index.
    QString indexedPattern = QString::fromUtf8(pattern);
    for (int index = 0; const QString name : {"iso", "day", "hour", "hour12", "meridiem", "minute",
                                              "unix", "serial", "row", "speed", "load"})
        indexedPattern.replace(QRegularExpression("(?<=\\{)" + name + "\\b"),
                               QString::number(index++));
    std::string text;
    const auto appendLine = [&](const auto&... arguments) {
        text += std::vformat(indexedPattern.toStdString(), std::make_format_args(arguments...));
    };
    for (int row = firstRow; row != endRow; row += firstRow < endRow ? 1 : -1) {
        const Time time = getSampleTime(row);
        const bool isBeforeMidnight = row < 5;
        appendLine(formatTime(time, TimeKind::Local), isBeforeMidnight ? 17 : 18,
                   isBeforeMidnight ? 23 : 0, isBeforeMidnight ? 11 : 12,
                   isBeforeMidnight ? "PM" : "AM", (55 + row) % 60, time.time_since_epoch() / 1s,
                   toSeconds(time.time_since_epoch()) / 86'400 + 25'569, row, getSampleSpeed(row),
                   getSampleLoad(row));
    }
    return text;
}

std::filesystem::path writeTemporaryFile(std::string_view bytes, std::string_view extension) {
    static const QTemporaryDir temporaryDirectory;
    static int fileCount = 0;
    std::string path =
        std::format("{}/{}{}", temporaryDirectory.path().toStdString(), ++fileCount, extension);
    std::ofstream(path, std::ios::binary) << bytes;
    return path;
}

std::filesystem::path getFixturePath(std::string_view name) {
    return std::filesystem::path(MSCRED_SOURCE_DIR "/tests/io/fixtures") / name;
}

ImportOptions parseOptionString(const QString& text) {
    ImportOptions options;
    for (const QString& pair : text.split(' ', Qt::SkipEmptyParts)) {
        setImportOption(options, pair.section('=', 0, 0).toStdString(),
                        pair.section('=', 1).toStdString());
    }
    return options;
}

Series importText(std::string_view text, const QString& options) {
    return importSeries({writeTemporaryFile(text)}, parseOptionString(options));
}

std::filesystem::path writeModifiedWorkbook(const std::map<std::string, std::string>& xmlByEntry) {
    std::filesystem::path path = writeTemporaryFile("", ".xlsx");
    std::filesystem::copy_file(getFixturePath("report.xlsx"), path,
                               std::filesystem::copy_options::overwrite_existing);
    zip_t* archive = zip_open(path.c_str(), 0, nullptr);
    for (const auto& [entry, xml] : xmlByEntry) {
        zip_file_add(archive, entry.c_str(), zip_source_buffer(archive, xml.data(), xml.size(), 0),
                     ZIP_FL_OVERWRITE);
    }
    zip_close(archive);
    return path;
}

std::string formatChoices(const Diagnostic& error) {
    std::string lines;
    for (const auto& [value, description] : listOptionChoices(error))
        lines += std::format("{}={} ({})\n", error.fields.at("option"), value, description);
    return lines;
}

std::string joinNotices(const Series& series) {
    return joinTexts(series.notices | std::views::transform(&Diagnostic::message), "\n");
}

bool areValuesEqual(std::span<const double> actual, const std::vector<double>& expected) {
    return std::ranges::equal(actual, expected, [](double x, double y) {
        return x == y || (std::isnan(x) && std::isnan(y));
    });
}

}  // namespace mscred::testing
