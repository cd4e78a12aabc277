#include "core/report/label_metrics.h"

namespace mscred {

std::optional<DetectionMetrics> computeLabelMetrics(const Series& series,
                                                    const Detection& detection,
                                                    std::span<const RowRange> alarmRanges) {
    if (series.labels.empty()) return std::nullopt;
    const DetectionMetrics metrics =
        computeDetectionMetrics(series.labels, alarmRanges, detection.trainedRows, series.times);
    return metrics.rowCount > 0 ? std::optional(metrics) : std::nullopt;
}

double computeLabelAveragePrecision(const Series& series, const Detection& detection,
                                    std::span<const float> scores) {
    if (series.labels.empty()) return NAN;
    return computeAveragePrecision(series.labels, scores, detection.trainedRows);
}

}  // namespace mscred
