#pragma once

#include <filesystem>

#include "core/detector/training/trainer.h"
#include "core/io/series.h"

namespace mscred {

/// Trains a model on an imported series, as fitModel() describes, and records its origin. Unless
/// `checkpointPath` is empty, the checkpoint is kept there; the caller removes it once the model
/// has been saved.
TrainingResult trainModel(const Series& series, const TrainingRequest& request,
                          const JobControl& job = {},
                          const std::filesystem::path& checkpointPath = {});

}  // namespace mscred
