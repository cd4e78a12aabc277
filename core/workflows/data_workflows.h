#pragma once

#include "core/evaluation/plant_simulator.h"
#include "core/workflows/output_set.h"
#include "core/workflows/workflow_context.h"

// The use cases that load, convert and simulate data files. Each one that writes validates its
// outputs before the computation, and commits them through one OutputSet.

namespace mscred {

struct DataSource {
    std::vector<std::filesystem::path> files;
    ImportOptions options;
};

/// Imports the files and reports the import's notices.
Series loadSeries(const DataSource& source, const WorkflowContext& context);

/// A CSV file is committed together with its units file (see core/io/units_file.h).
void convertToFile(const DataSource& source, const std::filesystem::path& outputPath,
                   ReplacePolicy policy, const WorkflowContext& context);

/// Reports each simulated fault as a notice.
void generateToFile(const SimulationOptions& options, const std::filesystem::path& outputPath,
                    ReplacePolicy policy, const WorkflowContext& context);

}  // namespace mscred
