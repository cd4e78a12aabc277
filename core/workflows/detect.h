#pragma once

#include "core/detector/batch_detection.h"
#include "core/io/series.h"

namespace mscred {

/// Scores an imported series with a model of any format. Throws as scoreSeries() does.
Detection detectAnomalies(const Series& series, std::shared_ptr<const Model> model,
                          const DetectionOptions& options = {}, const JobControl& job = {});

}  // namespace mscred
