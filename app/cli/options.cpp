#include "app/cli/options.h"

#include <format>

#include "core/base/strings.h"
#include "core/base/thread_limit.h"
#include "core/detector/operating/operating_fit.h"
#include "core/io/time_parsing.h"

namespace mscred {
namespace {

template <typename T>
CLI::Option* addOptionalOption(CLI::App& command, const std::string& name, std::optional<T>& value,
                               const std::string& help) {
    return command.add_option_function<T>(
        name, [&value](T parsedValue) { value = parsedValue; }, help);
}

void addTextOption(CLI::App& command, const std::string& name,
                   const std::function<void(const std::string&)>& onValue,
                   const std::string& help) {
    command.add_option_function<std::string>(name, onValue, help);
}

CLI::Validator makeMinimumValidator(int minimum) {
    return CLI::Range(minimum, std::numeric_limits<int>::max()).description("");
}

Duration parseTimeStep(const std::string& text) {
    const Duration duration = parseDuration(text).value_or(Duration::zero());
    if (duration > Duration::zero()) return duration;
    throwInvalidOptionValue(
        "time-step",
        std::format("{} is not a positive duration such as 30s or 5min.", quoteText(text)));
}

/// A number without a unit counts time steps, like the other lengths of a model.
SettlingTime parseSettlingTime(const std::string& text) {
    constexpr size_t kMaxDigitCount = std::numeric_limits<int>::digits10;
    if (!text.empty() && text.size() <= kMaxDigitCount && std::ranges::all_of(text, isDigit))
        return parseLeadingNumber<int>(text);
    const std::optional<Duration> duration = parseDuration(text);
    if (duration && *duration >= Duration::zero() && std::ranges::any_of(text, isLetter))
        return *duration;
    throwInvalidOptionValue(
        "settling-time",
        std::format("{} is neither a duration such as 30min nor a number of time steps.",
                    quoteText(text)));
}

void addOperatingOptions(CLI::App& command, TrainingSettings& settings) {
    command
        .add_option_function<std::string>(
            "--running",
            [&settings](const std::string& text) {
                const Expression syntaxCheck(text);
                settings.runningCondition = text;
            },
            "Train on and score only the rows on which this holds, such as \"Speed > 100\"")
        ->type_name("EXPRESSION");
    addTextOption(
        command, "--settling-time",
        [&settings](const std::string& text) { settings.settlingTime = parseSettlingTime(text); },
        "Duration or number of time steps after each start that is not scored; by default "
        "estimated from the normal rows");
    command
        .add_option_function<std::vector<std::string>>(
            "--define",
            [&settings](const std::vector<std::string>& texts) {
                for (const std::string& text : texts)
                    settings.definitions.push_back(parseSensorDefinition(text));
            },
            "Add a calculated sensor, such as \"dT=A-B\"; may be repeated")
        ->type_name("NAME=EXPRESSION")
        ->allow_extra_args(false);
}

void addNetworkOptions(CLI::App& command, TrainingPlan& plan) {
    TrainingSettings& settings = plan.request.settings;
    command.option_defaults()->group("Network (the preset provides the defaults)");
    addOptionalOption(command, "--width", settings.width,
                      "Number of channels in the first encoder level");
    command
        .add_option("--scales", settings.scaleLengths,
                    "Length of each signature scale in time steps, such as 10,30,60")
        ->delimiter(',')
        ->allow_extra_args(false);
    addOptionalOption(command, "--steps", settings.sequenceLength,
                      "Number of frames in a window (the network's input sequence)");
    addOptionalOption(command, "--stride", settings.frameStride,
                      "Number of time steps between consecutive frames");
    addOptionalOption(command, "--batch", settings.batchSize,
                      "Batch size, in windows per optimiser iteration");
    addOptionalOption(command, "--epochs", settings.epochCount,
                      "Number of epochs; each ends with a validation");
    addOptionalOption(command, "--learning-rate", settings.learningRate,
                      "Learning rate of the Adam optimiser");
    command.add_option("--seed", settings.seed,
                       "Random seed of the initial weights and the window order");
    addFileOption(command, "--init-weights", plan.initialWeightsPath,
                  "Read the initial weights from this HDF5 file; --epochs 0 keeps them unchanged");
}

}  // namespace

CLI::Option* addFileOption(CLI::App& command, const std::string& name, std::filesystem::path& path,
                           const std::string& help) {
    return command.add_option(name, path, help)->type_name("FILE");
}

void addDataOptions(CLI::App& command, DataSource& source) {
    command
        .add_option("DATA", source.files,
                    "Delimited text, .xlsx, HDF5 or .npy; several files are joined in time")
        ->required()
        ->type_name("FILE");
    addImportOptions(command, source.options);
}

void addImportOptions(CLI::App& command, ImportOptions& options) {
    for (const ImportOptionDescriptor& descriptor : getImportOptionDescriptors()) {
        std::string values = joinTexts(descriptor.choices, "|");
        if (descriptor.allowsFreeText) values += values.empty() ? "TEXT" : "|...";
        command
            .add_option(std::format("--{}", descriptor.key), options.*descriptor.field,
                        std::string(descriptor.help))
            ->type_name(values)
            ->group("Import (detected from the file unless given)");
    }
}

void addReplaceFlag(CLI::App& command, ReplacePolicy& policy) {
    command.add_flag_callback(
        "--replace", [&policy] { policy = ReplacePolicy::AnyFile; },
        "Replace existing files that are not earlier outputs of the same kind");
}

void addThreadsOption(CLI::App& command, int* threadCount) {
    const auto applyLimit = [threadCount](int count) {
        setThreadLimit(count);
        if (threadCount != nullptr) *threadCount = count;
    };
    command
        .add_option_function<int>("--threads", applyLimit,
                                  "Maximum number of processor threads; 0 uses every core")
        ->check(CLI::Range(0, 1024).description(""));
}

void addComputeOptions(CLI::App& command, ComputeOptions& compute) {
    command.option_defaults()->group("Computing");
    command.add_option("--backend", compute.backend, "auto, or one of `mscred backends`");
    addThreadsOption(command, &compute.threadCount);
}

void addAlarmOptions(CLI::App& command, AlarmOverrides& alarms) {
    command.option_defaults()->group("Alarms");
    addTextOption(
        command, "--threshold",
        [&alarms](const std::string& text) { alarms.thresholdRule = parseThresholdRule(text); },
        "default, paper, a false-alarm rate such as rate:0.01, or a number");
    addOptionalOption(command, "--min-rows", alarms.minStepCount,
                      "Drop events shorter than this many time steps")
        ->check(makeMinimumValidator(1));
    addOptionalOption(command, "--merge-rows", alarms.mergeStepCount,
                      "Join alarms up to this many time steps apart")
        ->check(makeMinimumValidator(0));
}

void addTrainingOptions(CLI::App& command, TrainingPlan& plan) {
    TrainingSettings& settings = plan.request.settings;
    command.option_defaults()->group("Training");
    CLI::Option* trainRowsOption =
        addOptionalOption(command, "--train-rows", plan.normalRows.leadingRowCount,
                          "Train on this number of rows from the start of the data")
            ->check(makeMinimumValidator(1));
    command
        .add_option("--normal", plan.normalRows.rangeTexts,
                    "A range FIRST..LAST of normal operation, as zero-based row indices or "
                    "timestamps; may be repeated")
        ->allow_extra_args(false)
        ->excludes(trainRowsOption);
    addTextOption(
        command, "--sensors",
        [&](const std::string& list) { settings.sensorNames = splitList(list); },
        "Comma-separated names of the sensors to model; by default all");
    addTextOption(
        command, "--preset", [&](const std::string& name) { settings.preset = parsePreset(name); },
        "default, or paper for the published method");
    addTextOption(
        command, "--time-step",
        [&](const std::string& text) { settings.samplingInterval = parseTimeStep(text); },
        "Resample to this sampling interval, such as 30s or 5min");
    addOptionalOption(command, "--fill-limit", settings.fillLimit,
                      "Forward-fill up to this number of consecutive missing time steps")
        ->check(makeMinimumValidator(0));
    addOperatingOptions(command, settings);
    addNetworkOptions(command, plan);
    addAlarmOptions(command, plan.alarms);
    addComputeOptions(command, plan.request.compute);
}

void addAnalysisOptions(CLI::App& command, DetectionOutputs& outputs) {
    addFileOption(command, "--expected", outputs.expectedPath,
                  "Write each sensor's expected value and normal band to this CSV file");
    addFileOption(command, "--terms", outputs.termsPath,
                  "Write each row's distance score and residual score to this CSV file");
    command.add_flag("--pca", outputs.comparesWithPca,
                     "Compare with PCA's T-squared and Q, fitted on the training rows of the data");
}

}  // namespace mscred
