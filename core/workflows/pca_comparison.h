#pragma once

#include "core/evaluation/pca.h"
#include "core/report/label_metrics.h"

namespace mscred {

/// The PCA baseline on the series of a Detection, under the same event rules and metrics.
struct PcaComparison {
    PcaStatistics statistics;
    std::vector<RowRange> alarmRanges;
    std::optional<DetectionMetrics> metrics;  ///< As computeLabelMetrics() returns them.
    double averagePrecision = NAN;
};

/// Fits PCA on `normalRows` of `series`, over the sensors of the model of `detection`. Throws
/// InputError (code "pca-without-normal-rows" if `normalRows` is empty) and CancelledError.
PcaComparison compareWithPca(const Series& series, const Detection& detection,
                             std::span<const RowRange> normalRows, const JobControl& job = {});

}  // namespace mscred
