#include "core/io/model/weights_file.h"

#include <format>
#include <ranges>

#include "core/base/strings.h"
#include "core/io/hdf5/hdf5_subprocess.h"
#include "core/io/model/checksummed_file.h"
#include "core/io/model/hdf5_fields.h"
#include "core/io/model/model_file.h"
#include "core/io/model/model_layout.h"

namespace mscred {
namespace {

/// The fields of the group `settings` that determine the network and its input frames.
struct NetworkSettings {
    Preset preset = Preset::Default;
    NetworkConfig network;
    std::vector<int> scaleLengths;
    int frameStride = 0;
};

NetworkSettings readNetworkSettings(hid_t root) {
    FieldReader group(root, "settings");
    NetworkSettings stored;
    std::string presetName;
    group.visitText("preset", presetName);
    stored.preset = parsePreset(presetName);
    group.visitNumber("width", stored.network.width);
    group.visitNumber("steps", stored.network.sequenceLength);
    group.visitFlag("selu_output", stored.network.hasSeluOutput);
    group.visitNumber("stride", stored.frameStride);
    group.visitList("scales", stored.scaleLengths);
    stored.network.scaleCount = std::ssize(stored.scaleLengths);
    FieldReader::requireValid(
        stored.network.scaleCount >= 1 && stored.network.scaleCount <= kMaxScaleCount, "scales");
    return stored;
}

ModelShape resolveModelShape(const TrainingSettings& settings) {
    return resolveDetectorConfig(settings, 1, 0).shape;
}

void requireMatchingSetting(bool matches, std::string_view optionKey, std::string_view description,
                            std::string_view storedValue) {
    if (matches) return;
    throw InputError(
        makeDiagnostic("weights-mismatch", "They were trained with another {setting}: {value}.",
                       {{"setting", description}, {"option", optionKey}, {"value", storedValue}}));
}

/// Copies `stored` to `settings`, because weights are valid only for the frames on which they were
/// trained.
void mergeSettings(const NetworkSettings& stored, TrainingSettings& settings) {
    requireMatchingSetting(settings.preset == Preset::Default || settings.preset == stored.preset,
                           "preset", "preset", getPresetName(stored.preset));
    settings.preset = stored.preset;

    const auto mergeNumber = [](std::string_view optionKey, std::string_view description, int value,
                                std::optional<int>& setting) {
        requireMatchingSetting(setting.value_or(value) == value, optionKey, description,
                               std::to_string(value));
        setting = value;
    };
    mergeNumber("width", "width", stored.network.width, settings.width);
    mergeNumber("steps", "number of frames in a window", stored.network.sequenceLength,
                settings.sequenceLength);
    mergeNumber("stride", "frame stride", stored.frameStride, settings.frameStride);

    const auto lengthTexts = std::views::transform(
        stored.scaleLengths, [](int length) { return std::to_string(length); });
    requireMatchingSetting(
        settings.scaleLengths.empty() || settings.scaleLengths == stored.scaleLengths, "scales",
        "list of scales", joinTexts(lengthTexts, ","));
    settings.scaleLengths = stored.scaleLengths;

    if (stored.network.hasSeluOutput != resolveModelShape(settings).network.hasSeluOutput)
        throw InputError("They were trained with another output layer than their preset has.");
}

/// The Python package has no limit on the width, so the size of the file bounds the allocation.
StoredNetwork readWeightsImage(std::string_view image) {
    constexpr int kMaxCountableWidth = 1 << 16;  // Above it, a channel count could overflow.
    const hdf5::Handle file = openFileImage(image);
    const NetworkSettings stored = readNetworkSettings(file);
    const NetworkConfig& network = stored.network;
    FieldReader::requireValid(network.width >= 1 && network.width <= kMaxCountableWidth &&
                                  countParameters(network) <= std::ssize(image),
                              "width");
    SignatureSpec signature{resolveModelShape({.preset = stored.preset}).signature.kind,
                            network.scaleCount};
    std::ranges::copy(stored.scaleLengths, signature.scaleLengths);
    return {{network, signature, stored.frameStride}, readWeightsGroup(file, network)};
}

}  // namespace

std::vector<float> loadWeights(const std::filesystem::path& path, TrainingSettings& settings) {
    std::vector<float> weights;
    const auto readFile = [&](const JobControl&) {
        const hdf5::Handle file = hdf5::openFile(path);
        if (hdf5::hasChild(file, "settings")) mergeSettings(readNetworkSettings(file), settings);
        weights = readWeightsGroup(file, resolveModelShape(settings).network);
    };
    try {
        hdf5::readInSubprocess(path, {}, readFile, [&](hdf5::PipeArchive& archive) {
            archive.transfer(weights, settings.preset, settings.width, settings.sequenceLength,
                             settings.frameStride, settings.scaleLengths);
        });
    } catch (const InputError& error) {
        throw prefixErrorMessage(std::format("Cannot take weights from {}. ", path.string()),
                                 error);
    }
    return weights;
}

StoredNetwork deserialiseNetwork(std::string_view image, std::string_view fileName) {
    if (isModelImage(image)) {
        Model model = deserialiseModel(image, fileName);
        return {model.config.shape, std::move(model.parameters)};
    }
    try {
        return readWeightsImage(image);
    } catch (const InputError& error) {
        throw prefixErrorMessage(std::format("Cannot load {}. ", fileName), error);
    }
}

}  // namespace mscred
