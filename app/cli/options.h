#pragma once

#include <CLI/CLI.hpp>

#include "core/workflows/model_workflows.h"

// The options that several commands share. Each function binds them to its last argument, which
// must outlive the parsing of `command`.

namespace mscred {

/// Adds an option or, if `name` has no dashes, a positional argument whose value is a file's path.
CLI::Option* addFileOption(CLI::App& command, const std::string& name, std::filesystem::path& path,
                           const std::string& help);

/// Adds the positional argument DATA (one or more files) and the import options.
void addDataOptions(CLI::App& command, DataSource& source);
void addImportOptions(CLI::App& command, ImportOptions& options);

/// Adds --replace, which every command that writes a file has.
void addReplaceFlag(CLI::App& command, ReplacePolicy& policy);

/// Adds --threads, which sets the thread limit of the process and, unless null, `threadCount`.
void addThreadsOption(CLI::App& command, int* threadCount = nullptr);
/// Adds --backend and --threads.
void addComputeOptions(CLI::App& command, ComputeOptions& compute);

void addAlarmOptions(CLI::App& command, AlarmOverrides& alarms);
/// Also adds the alarm options and the compute options.
void addTrainingOptions(CLI::App& command, TrainingPlan& plan);

/// Adds --expected, --terms and --pca.
void addAnalysisOptions(CLI::App& command, DetectionOutputs& outputs);

}  // namespace mscred
