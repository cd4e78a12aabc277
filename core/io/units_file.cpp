#include "core/io/units_file.h"

#include <format>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/io/export.h"

namespace mscred {
namespace {

constexpr std::string_view kUnitsFileFormat = "mscred-units";

struct UnitsFile {
    std::string csvPrefix;  ///< The header and the first row of the CSV file.
    std::map<std::string, std::string> unitBySensor;
};

std::optional<UnitsFile> readUnitsFile(const std::filesystem::path& path) {
    if (std::error_code error; !std::filesystem::is_regular_file(path, error)) return {};
    try {
        const auto json = nlohmann::json::parse(std::ifstream(path));
        if (json.at("format").get<std::string>() != kUnitsFileFormat) return {};
        return UnitsFile{json.at("csv_prefix").get<std::string>(),
                         json.at("units").get<std::map<std::string, std::string>>()};
    } catch (const nlohmann::json::exception&) {
        return {};
    }
}

std::string readCsvPrefix(const std::filesystem::path& csvPath) {
    std::ifstream file(csvPath, std::ios::binary);
    std::string header;
    std::string firstRow;
    std::getline(std::getline(file, header), firstRow);
    return header + '\n' + firstRow;
}

}  // namespace

std::filesystem::path getUnitsFilePath(const std::filesystem::path& csvPath) {
    std::error_code error;
    std::filesystem::path target = std::filesystem::weakly_canonical(csvPath, error);
    if (error) target = csvPath;
    return target += ".units.json";
}

bool needsUnitsFile(const Series& series, const std::filesystem::path& exportPath) {
    return !hasHdf5Extension(exportPath) &&
           std::ranges::any_of(series.sensors,
                               [](const Sensor& sensor) { return !sensor.unit.empty(); });
}

bool isUnitsFile(const std::filesystem::path& path) {
    return readUnitsFile(path).has_value();
}

std::string serialiseUnits(const Series& series, const std::filesystem::path& csvPath) {
    std::map<std::string, std::string> unitBySensor;
    for (const Sensor& sensor : series.sensors)
        if (!sensor.unit.empty()) unitBySensor.emplace(sensor.name, sensor.unit);
    const nlohmann::json json{{"format", kUnitsFileFormat},
                              {"csv_prefix", readCsvPrefix(csvPath)},
                              {"units", unitBySensor}};
    return json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

void applyUnitsFile(const std::filesystem::path& csvPath, Series& series) {
    const std::filesystem::path path = getUnitsFilePath(csvPath);
    if (std::error_code error; !std::filesystem::exists(path, error)) return;
    const std::optional<UnitsFile> units = readUnitsFile(path);
    if (!units) {
        throw InputError(std::format("{} is not a valid units file. Correct, rename or delete it.",
                                     path.string()));
    }
    std::string prefix(units->csvPrefix.size(), '\0');
    std::ifstream(csvPath, std::ios::binary).read(prefix.data(), std::ssize(prefix));
    if (prefix != units->csvPrefix) {
        series.notices.push_back(makeDiagnostic("units-file-outdated",
                                                "The units in {file} were not applied, because the "
                                                "first two lines of the CSV file have changed.",
                                                {{"file", path.filename().string()}}));
        return;
    }
    for (Sensor& sensor : series.sensors) {
        const auto entry = units->unitBySensor.find(sensor.name);
        if (entry != units->unitBySensor.end()) sensor.unit = entry->second;
    }
}

}  // namespace mscred
