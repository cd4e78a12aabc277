#include "core/workflows/pca_comparison.h"

#include "core/detector/events/events.h"

namespace mscred {

PcaComparison compareWithPca(const Series& series, const Detection& detection,
                             std::span<const RowRange> normalRows, const JobControl& job) {
    if (normalRows.empty()) {
        throw InputError(makeDiagnostic(
            "pca-without-normal-rows",
            "Cannot fit PCA: this data contains none of the model's training rows."));
    }
    const Model& model = *detection.model;
    PcaComparison comparison{computePcaStatistics(series, model, normalRows, job)};
    // Each statistic is divided by its control limit, so the threshold is 1.
    const std::vector<float> scores = comparison.statistics.computeScores();
    comparison.alarmRanges = findAlarmRanges(scores, 1, model.eventRules, detection);
    comparison.metrics = computeLabelMetrics(series, detection, comparison.alarmRanges);
    comparison.averagePrecision = computeLabelAveragePrecision(series, detection, scores);
    return comparison;
}

}  // namespace mscred
