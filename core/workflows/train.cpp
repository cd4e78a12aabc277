#include "core/workflows/train.h"

#include "core/io/model/model_file.h"

namespace mscred {
namespace {

CheckpointStore makeCheckpointStore(const std::filesystem::path& path) {
    if (path.empty()) return {};
    return {.load = [path]() -> std::optional<Checkpoint> {
                std::error_code ignoredError;
                if (!std::filesystem::exists(path, ignoredError)) return std::nullopt;
                return loadCheckpoint(path);
            },
            .save = [path](const Checkpoint& checkpoint) { saveCheckpoint(checkpoint, path); }};
}

}  // namespace

TrainingResult trainModel(const Series& series, const TrainingRequest& request,
                          const JobControl& job, const std::filesystem::path& checkpointPath) {
    TrainingResult result = fitModel(series, request, job, makeCheckpointStore(checkpointPath));
    const std::vector<TrainedRange>& ranges = result.model.trainedRanges;
    result.model.origin = {series.fileNames, series.formatRowTime(ranges.front().rows.first),
                           series.formatRowTime(ranges.back().rows.last)};
    return result;
}

}  // namespace mscred
