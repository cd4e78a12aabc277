#pragma once

#include "core/detector/detection.h"
#include "core/detector/detection_pipeline.h"

namespace mscred {

/// The default size of the batches in which a whole series is scored, in sensor values. It keeps a
/// GPU busy for a long time, and limits each temporary table to 128 MB.
inline constexpr int64_t kBatchValueCount = 1 << 24;

/// Feeds a whole series to a DetectionPipeline and collects the results. Throws InputError where
/// the data does not fit the model, BackendError and CancelledError.
Detection scoreSeries(const SeriesView& series, std::shared_ptr<const Model> model,
                      const DetectionOptions& options = {}, const JobControl& job = {},
                      int64_t batchValueCount = kBatchValueCount);

/// Runs only the stages that precede the network, and appends their notices to `notices`.
NetworkInput computeNetworkInput(const SeriesView& series, const Model& model,
                                 std::vector<Diagnostic>& notices, const JobControl& job = {});

}  // namespace mscred
