#include "core/project/project_file.h"

#include <algorithm>
#include <format>
#include <fstream>
#include <functional>
#include <nlohmann/json.hpp>
#include <sstream>

#include "core/base/atomic_file.h"
#include "core/base/errors.h"
#include "core/io/model/model_file.h"
#include "core/project/encoding.h"

namespace mscred {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr std::string_view kProjectMagic = "MSCRED-PROJECT ";

constexpr std::pair<const char*, std::optional<int> TrainingSettings::*> kIntegerSettings[] = {
    {"fill_limit", &TrainingSettings::fillLimit}, {"width", &TrainingSettings::width},
    {"steps", &TrainingSettings::sequenceLength}, {"stride", &TrainingSettings::frameStride},
    {"batch", &TrainingSettings::batchSize},      {"epochs", &TrainingSettings::epochCount}};

/// The first line of the file, which describes the JSON `body` that follows it.
std::string formatHeader(int format, std::string_view body) {
    return std::format("{}{} {} {}", kProjectMagic, format, body.size(), computeSha256(body));
}

/// A path need not be valid UTF-8, and that must not prevent saving.
std::string formatJson(const Json& json) {
    return json.dump(4, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json serialiseArray(const auto& items, const auto& serialiseItem) {
    Json array = Json::array();
    for (const auto& item : items) array.push_back(serialiseItem(item));
    return array;
}

auto parseArray(const Json& array, const auto& parseItem) {
    std::vector<decltype(parseItem(array))> items;
    for (const Json& item : array) items.push_back(parseItem(item));
    return items;
}

Json serialiseRange(const RowRange& rows) {
    return Json::array({rows.first, rows.last});
}

RowRange parseRange(const Json& json) {
    return {json.at(0).get<int64_t>(), json.at(1).get<int64_t>()};
}

Duration parseNanoseconds(const Json& nanoseconds) {
    return Duration(nanoseconds.get<int64_t>());
}

Json serialiseSettings(const TrainingSettings& settings) {
    Json json{{"preset", getPresetName(settings.preset)},
              {"scales", settings.scaleLengths},
              {"seed", settings.seed}};
    for (const auto& [key, field] : kIntegerSettings) {
        if (const auto value = settings.*field) json[key] = *value;
    }
    if (settings.samplingInterval) json["time_step_ns"] = settings.samplingInterval->count();
    if (settings.learningRate) json["learning_rate"] = *settings.learningRate;
    if (!settings.runningCondition.empty()) json["running"] = settings.runningCondition;
    if (settings.settlingTime) {
        if (const Duration* duration = std::get_if<Duration>(&*settings.settlingTime))
            json["settling_time_ns"] = duration->count();
        else
            json["settling_steps"] = std::get<int>(*settings.settlingTime);
    }
    for (const auto& [name, expression] : settings.definitions)
        json["definitions"].push_back({{"name", name}, {"expression", expression}});
    return json;
}

TrainingSettings parseSettings(const Json& json) {
    TrainingSettings settings{.preset = parsePreset(json.at("preset").get<std::string>())};
    json.at("scales").get_to(settings.scaleLengths);
    json.at("seed").get_to(settings.seed);
    const auto parseOptional = [&]<typename Value>(const char* key, std::optional<Value>& field) {
        if (json.contains(key)) field = json.at(key).get<Value>();
    };
    for (const auto& [key, field] : kIntegerSettings) parseOptional(key, settings.*field);
    if (json.contains("time_step_ns"))
        settings.samplingInterval = parseNanoseconds(json.at("time_step_ns"));
    parseOptional("learning_rate", settings.learningRate);
    settings.runningCondition = json.value("running", "");
    if (json.contains("settling_time_ns"))
        settings.settlingTime = parseNanoseconds(json.at("settling_time_ns"));
    if (json.contains("settling_steps"))
        settings.settlingTime = json.at("settling_steps").get<int>();
    settings.definitions =
        parseArray(json.value("definitions", Json::array()), [](const Json& item) {
            return SensorDefinition{item.at("name").get<std::string>(),
                                    item.at("expression").get<std::string>()};
        });
    return settings;
}

Json serialiseOptions(const ImportOptions& options) {
    Json json = Json::object();
    for (const auto& [key, value] : serialiseImportOptions(options)) json[std::string(key)] = value;
    return json;
}

Json serialiseAnnotation(const EventAnnotation& annotation) {
    return {{"rows", serialiseRange(annotation.rows)},
            {"verdict", getDispositionName(annotation.disposition)},
            {"note", annotation.note},
            {"relative_peak", std::isfinite(annotation.relativePeak) ? annotation.relativePeak : 0},
            {"leading_sensors", annotation.leadingSensors}};
}

EventAnnotation parseAnnotation(const Json& json) {
    const auto disposition = json.at("verdict").get<std::string>();
    const auto* name = std::ranges::find(kDispositionNames, disposition);
    if (name == kDispositionNames.end())
        throw InputError(std::format("it contains the unknown verdict \"{}\"", disposition));
    return {parseRange(json.at("rows")),
            static_cast<EventDisposition>(name - kDispositionNames.begin()),
            json.at("note").get<std::string>(), json.at("relative_peak").get<float>(),
            json.at("leading_sensors").get<std::vector<std::string>>()};
}

Json serialiseLayout(const WorkspaceLayout& layout) {
    return {{"panels", encodeBase64(layout.panelState)},
            {"plots", encodeBase64(layout.plotState)},
            {"from", layout.visibleFrom},
            {"to", layout.visibleTo},
            {"cursor", layout.cursorRow},
            {"logarithmic", layout.isLogarithmic},
            {"scale_errors", layout.showsScaleErrors}};
}

WorkspaceLayout parseLayout(const Json& json) {
    return {decodeBase64(json.at("panels").get<std::string>()),
            decodeBase64(json.at("plots").get<std::string>()),
            json.at("from").get<double>(),
            json.at("to").get<double>(),
            json.at("cursor").get<int64_t>(),
            json.at("logarithmic").get<bool>(),
            json.at("scale_errors").get<bool>()};
}

Json serialiseState(const ProjectState& state) {
    Json json{{"settings", serialiseSettings(state.settings)},
              {"normal", serialiseArray(state.trainingRanges.normal, serialiseRange)},
              {"normal_is_suggested", state.trainingRanges.isSuggested},
              {"excluded", serialiseArray(state.trainingRanges.excluded, serialiseRange)},
              {"left_out", state.excludedSensors},
              {"training_notices",
               serialiseArray(state.trainingNotices, std::mem_fn(&Diagnostic::message))},
              {"threshold", formatThresholdRule(state.thresholdRule)},
              {"compare_pca", state.comparePca},
              {"judgements", serialiseArray(state.annotations, serialiseAnnotation)}};
    if (state.model) json["model"] = encodeBase64(serialiseModel(*state.model));
    return json;
}

/// A project stores only the message of a notice.
Diagnostic parseNotice(const Json& message) {
    return {"stored-notice", message.get<std::string>()};
}

ProjectState parseState(const Json& json) {
    ProjectState state{.settings = parseSettings(json.at("settings")),
                       .trainingRanges = {parseArray(json.at("normal"), parseRange),
                                          parseArray(json.at("excluded"), parseRange),
                                          json.at("normal_is_suggested").get<bool>()},
                       .excludedSensors = json.at("left_out").get<std::set<std::string>>(),
                       .trainingNotices = parseArray(json.at("training_notices"), parseNotice),
                       .thresholdRule = parseThresholdRule(json.at("threshold").get<std::string>()),
                       .comparePca = json.at("compare_pca").get<bool>(),
                       .annotations = parseArray(json.at("judgements"), parseAnnotation)};
    if (json.contains("model")) {
        const std::string image = decodeBase64(json.at("model").get_ref<const std::string&>());
        state.model = std::make_shared<Model>(deserialiseModel(image, "its model"));
    }
    return state;
}

Json serialiseProject(const Project& project, const fs::path& projectDirectory) {
    Json json = serialiseState(project.state);
    json["files"] = serialiseArray(project.files, [&](const DataFile& file) {
        return Json{{"path", file.path.string()},
                    {"relative_path", fs::proximate(file.path, projectDirectory).string()},
                    {"bytes", file.byteCount},
                    {"xxh3", file.contentHash}};
    });
    json["import"] = serialiseOptions(project.importOptions);
    json["row_times_ns"] = serialiseArray(project.rowTimestamps, [](const auto& entry) {
        return Json::array({entry.first, entry.second.clockTime.time_since_epoch().count(),
                            entry.second.repeatOffset.count()});
    });
    json["layout"] = project.layout ? serialiseLayout(*project.layout) : Json::object();
    if (project.autosaveSource) json["autosave_source"] = project.autosaveSource->string();
    return json;
}

Project parseProject(const Json& json, const fs::path& projectDirectory) {
    Project project{.state = parseState(json)};
    project.files = parseArray(json.at("files"), [&](const Json& file) {
        const auto resolvePath = [&](const char* key) {
            return projectDirectory / file.at(key).get<std::string>();
        };
        const fs::path relative = fs::weakly_canonical(resolvePath("relative_path"));
        return DataFile{fs::exists(relative) ? relative : resolvePath("path"),
                        file.at("bytes").get<uint64_t>(), file.at("xxh3").get<std::string>()};
    });
    if (project.files.empty()) throw InputError("it names no data file");
    for (const auto& [key, value] : json.at("import").items())
        setImportOption(project.importOptions, key, value.get<std::string>());
    for (const Json& entry : json.at("row_times_ns")) {
        project.rowTimestamps[entry.at(0).get<int64_t>()] = {Time(parseNanoseconds(entry.at(1))),
                                                             parseNanoseconds(entry.at(2))};
    }
    if (!json.at("layout").empty()) project.layout = parseLayout(json.at("layout"));
    if (json.contains("autosave_source"))
        project.autosaveSource = json.at("autosave_source").get<std::string>();
    return project;
}

/// Adds the fields of format 2, with the values that mean "unknown".
void migrateFromFormat1(Json& json) {
    for (Json& annotation : json.at("judgements")) {
        annotation["relative_peak"] = 0;
        annotation["leading_sensors"] = Json::array();
    }
    for (Json& timestamp : json.at("row_times_ns")) timestamp.push_back(0);
}

bool readMagic(std::istream& stream) {
    std::string magic(kProjectMagic.size(), '\0');
    return stream.read(magic.data(), std::ssize(magic)) && magic == kProjectMagic;
}

/// Returns the format number and the JSON, after verifying its length and checksum.
std::pair<int, Json> readVerifiedJson(const fs::path& path) {
    std::ifstream stream(path, std::ios::binary);
    if (!stream) throw InputError(std::generic_category().message(errno));
    if (!readMagic(stream)) throw InputError("it is not an MSCRED Workbench project");
    std::string headerFields;
    std::getline(stream, headerFields);
    int format = 0;
    size_t expectedByteCount = 0;
    std::istringstream(headerFields) >> format >> expectedByteCount;
    if (format > kProjectFormat) {
        throw InputError(
            std::format("it has format {}, and this release reads up to format {}, so it needs a "
                        "newer MSCRED Workbench",
                        format, kProjectFormat));
    }
    const std::string body(std::istreambuf_iterator<char>(stream), {});
    if (body.empty() || body.size() < expectedByteCount) throw InputError("it is truncated");
    if (format < 1 || std::string(kProjectMagic) + headerFields != formatHeader(format, body))
        throw InputError("it is damaged: its checksum does not match");
    return {format, Json::parse(body)};
}

}  // namespace

void saveProject(const Project& project, const fs::path& path) {
    const std::string body =
        formatJson(serialiseProject(project, fs::absolute(path).parent_path()));
    writeFileAtomically(path, formatHeader(kProjectFormat, body) + '\n' + body);
}

Project loadProject(const fs::path& path) {
    try {
        auto [format, json] = readVerifiedJson(path);
        if (format == 1) migrateFromFormat1(json);
        Project project = parseProject(json, fs::absolute(path).parent_path());
        project.format = format;
        return project;
    } catch (const InputError& error) {
        throw prefixErrorMessage(std::format("Cannot open {}: ", path.string()), error);
    } catch (const Json::exception& error) {
        throw InputError(
            std::format("Cannot open {}: its JSON is invalid: {}", path.string(), error.what()));
    }
}

bool isProjectFile(const fs::path& path) {
    if (path.extension() == ".mscred") return true;
    if (!fs::is_regular_file(path)) return false;
    std::ifstream stream(path, std::ios::binary);
    return readMagic(stream);
}

std::string computeTrainingDigest(std::span<const DataFile> files,
                                  const ImportOptions& importOptions,
                                  const TrainingSettings& settings) {
    const Json inputs =
        Json::array({serialiseArray(files, [](const DataFile& file) { return file.contentHash; }),
                     serialiseOptions(importOptions), serialiseSettings(settings),
                     serialiseArray(settings.normalRows, serialiseRange), settings.sensorNames});
    return computeSha256(formatJson(inputs)).substr(0, 16);
}

}  // namespace mscred
